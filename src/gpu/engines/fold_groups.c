#include "core/key_parts.h"
#include "gpu/engines/engines.h"
#include "gpu/kernels/parameters.h"
#include "gpu/runtime/launcher.h"

enum {
  SPARE_BYTES = 1024, // for static shared memory and padding
  MOST_SLOTS = 16384,
  FEWEST_SLOTS = 2048,
  ROUND_BYTES = 128, // that a lane holds at once
  SHORTEST_STRETCH = 1 << 14,
  ROWS_FOR_AN_OUTPUT = 4, // a block gives up if it cannot shorten its stretch that much
  COPYING_WAVES = 8,
};

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

// Binds the sizes of a block's table, which takes all its shared memory, and returns how many groups it holds.
static int bind_table(program *kernels, const fold_groups_job *job, int bytes, int owners) {
  const impel_type *type = job->values->type;
  const bool sums_floats = job->op->kind == FUNCTION_PLUS && type->kind == IMPEL_KIND_FLOAT;
  const int cell_bytes = owners * (int)((sums_floats ? sizeof(double) : type->size) + !job->neutral);
  const int key_bytes = (int)hashed_bytes(job->keys->type), word = sizeof(uint32_t);
  const int group_bytes = (key_bytes > word ? 2 : 1) * word + word;
  int slots = MOST_SLOTS;
  while (slots > FEWEST_SLOTS && slots * word + slots / 2 * (group_bytes + cell_bytes) > bytes) slots /= 2;
  bytes -= slots * word;
  const int groups = (int)least(bytes / (group_bytes + cell_bytes), slots - slots / 4);
  const int cells = (bytes - groups * group_bytes) / cell_bytes;
  bind_constant(kernels, "KEY_BYTES", key_bytes);
  bind_constant(kernels, "GROUPS", groups);
  bind_constant(kernels, "SLOTS", slots);
  bind_constant(kernels, "CELLS", job->neutral ? cells : groups);
  return groups;
}

static bool fold_groups(launcher *run, const fold_groups_job *job) {
  static const kernel_file file = {"fold_groups.cu", {"impel_fold_groups", "impel_join_groups"}};
  const impel_type *key = job->keys->type, *value = job->values->type;
  const bool adds_atomically = job->op->kind == FUNCTION_PLUS && type_is_integer(value) &&
                               (value->size == sizeof(uint32_t) || value->size == sizeof(uint64_t));
  const int threads = adds_atomically ? 1024 : 512;
  const int shared_bytes = run->gpu->max_shared_bytes - SPARE_BYTES / 2;
  int items = adds_atomically ? 8 : 16;
  while (items > 1 && (size_t)items * (value->size + sizeof(uint32_t)) > ROUND_BYTES) items /= 2;

  const function hash = {FUNCTION_HASH, .arity = 1, .result = type_of_kind(IMPEL_KIND_UINT64), .parameters = {key}};
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "OutKeys", job->out_keys);
  bind_view(&kernels, "OutValues", job->out_values);
  bind_view(&kernels, "Keys", job->keys);
  bind_view(&kernels, "Values", job->values);
  bind_function(&kernels, "Hash", &hash);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Neutral", value, job->neutral);
  bind_result(run, &kernels, job->count);
  bind_constant(&kernels, "THREADS", threads);
  bind_constant(&kernels, "MOST_ITEMS", items);
  bind_constant(&kernels, "SHARED_BYTES", shared_bytes);
  bind_constant(&kernels, "ADDS_ATOMICALLY", adds_atomically);
  bind_constant(&kernels, "EQUAL_KEYS_DIFFER", !type_is_exact(key));
  const int groups = bind_table(&kernels, job, shared_bytes - SPARE_BYTES / 2, adds_atomically ? 1 : threads / WARP);

  // A block counts its positions in 32 bits.
  const int64_t length = job->keys->length, round = (int64_t)threads * items;
  const int64_t wanted = least(divide_up(length, SHORTEST_STRETCH), run->gpu->multiprocessors) + length / INT32_MAX;
  grouping_parameters parameters = {length, divide_up(divide_up(length, wanted), round) * round,
                                    .room = job->out_keys->length};
  parameters.blocks = (int)divide_up(length, parameters.stretch);
  parameters.budget = (int)least(least(parameters.stretch, length) / ROWS_FOR_AN_OUTPUT + 1, 2 * (int64_t)groups);
  const size_t rows = (size_t)parameters.blocks * (size_t)parameters.budget;
  const launch_shape folding = {parameters.blocks, threads, .shared_bytes = (size_t)shared_bytes};
  const launch_shape joining = {parameters.blocks * (parameters.room < length ? 1 : COPYING_WAVES), threads,
                                .signals = true};
  return (parameters.keys = launcher_scratch(run, rows * key->size)) &&
         (parameters.values = launcher_scratch(run, rows * value->size)) &&
         (parameters.counts = launcher_scratch(run, (size_t)parameters.blocks * sizeof *parameters.counts)) &&
         launcher_load(run, &kernels) && launch(run, &kernels, 0, folding, &parameters) &&
         launch(run, &kernels, 1, joining, &parameters);
}

bool gpu_fold_groups(struct work *work, const fold_groups_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, fold_groups(&run, job));
}
