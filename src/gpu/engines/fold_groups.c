#include "core/key_parts.h"
#include "gpu/engines/engines.h"
#include "gpu/kernels/groups/jobs.h"
#include "gpu/kernels/protocol.h"
#include "gpu/runtime/launcher.h"

enum {
  SPARE_BYTES = 1024, // for static shared memory and padding
  MOST_BUCKETS = 16384,
  FEWEST_BUCKETS = 2048,
  FOLDING_THREADS = 512, // twice as many fold by atomics, with half as many items
  FOLDED_ITEMS = 16,
  PARTITION_ITEMS = 8,          // a piece is short, and all keys of its first round take the slow way into the table
  ROUND_BYTES = 128,            // that a lane holds at once
  LEAST_SHARE_BYTES = 64 << 10, // of the rows, for each multiprocessor
  SHORTEST_STRETCH = 1 << 13,
  ROWS_FOR_A_GROUP = 8, // without partitions, a block gives up if it cannot shorten its stretch that much
  COPYING_WAVES = 8,

  MOVING_THREADS = 1024,
  MOVED_ITEMS = 16,
  MOVED_BYTES = 128, // that a thread holds at once
  FINEST_STABLE = 1024,
  FINEST = MOST_PARTITIONS,
  AMPLE_PARTITIONS = 256,
};

enum { FOLD_KERNEL, KEEP_KERNEL };
enum { SURVEY_KERNEL, PARTITION_KERNEL };

// Whether the values may be folded by atomics, in any order.
static bool is_atomic(const fold_groups_job *job) {
  const impel_type *value = job->values->type;
  const function_kind op = job->op->kind;
  return (op == FUNCTION_PLUS || op == FUNCTION_MIN || op == FUNCTION_MAX) && type_is_integer(value) &&
         (value->size == sizeof(uint32_t) || value->size == sizeof(uint64_t));
}

// The share of each of about `blocks` blocks, in whole rounds.
static int64_t stretch_for(int64_t length, int64_t blocks, int round) {
  return round_up(smaller(divide_up(length, blocks), LONGEST_STRETCH), round);
}

// ---- Folding

typedef struct folder {
  program kernels;
  function hash;
  launch_shape shape;
  int round, groups, cells; // of a block
} folder;

// A block's table takes all its shared memory.
static void bind_table(folder *fold, const fold_groups_job *job, int bytes, int owners) {
  const impel_type *key = job->keys->type, *value = job->values->type;
  const bool sums_floats = job->op->kind == FUNCTION_PLUS && value->kind == IMPEL_KIND_FLOAT;
  const bool code_is_key = type_is_integer(key) && key->kind != IMPEL_KIND_BOOL;
  const int cell_bytes = owners * (int)((sums_floats ? sizeof(double) : value->size) + !job->neutral);
  const int key_bytes = (int)hashed_bytes(key), word = sizeof(uint32_t);
  const int group_bytes = (key_bytes > word ? 2 : 1) * word + (code_is_key ? 0 : word);
  int buckets = MOST_BUCKETS;
  while (buckets > FEWEST_BUCKETS && buckets * word + buckets / 4 * (group_bytes + cell_bytes) > bytes) buckets /= 2;
  bytes -= buckets * word;
  fold->groups = (int)smaller(bytes / (group_bytes + cell_bytes), buckets - buckets / 4);
  fold->cells = job->neutral ? (bytes - fold->groups * group_bytes) / cell_bytes : fold->groups;
  bind_constant(&fold->kernels, "KEY_BYTES", key_bytes);
  bind_constant(&fold->kernels, "CODE_IS_KEY", code_is_key);
  bind_constant(&fold->kernels, "GROUPS", fold->groups);
  bind_constant(&fold->kernels, "BUCKETS", buckets);
  bind_constant(&fold->kernels, "CELLS", fold->cells);
}

// The program has begun, with what it reads.
static bool load_folder(launcher *run, folder *fold, const fold_groups_job *job, int items) {
  const impel_type *key = job->keys->type, *value = job->values->type;
  const int threads = is_atomic(job) ? 2 * FOLDING_THREADS : FOLDING_THREADS;
  const int shared_bytes = run->gpu->max_shared_bytes - SPARE_BYTES / 2;
  while (items > 1 && items * (int)(value->size + sizeof(uint32_t)) > ROUND_BYTES) items /= 2;
  fold->hash = (function){FUNCTION_HASH, .arity = 1, .result = type_of_kind(IMPEL_KIND_UINT64), .parameters = {key}};
  fold->shape = (launch_shape){.threads = threads, .shared_bytes = (size_t)shared_bytes};
  fold->round = threads * items;

  program *kernels = &fold->kernels;
  bind_view(kernels, "OutKeys", job->out_keys);
  bind_view(kernels, "OutValues", job->out_values);
  bind_function(kernels, "Hash", &fold->hash);
  bind_function(kernels, "Op", job->op);
  bind_value(kernels, "Neutral", value, job->neutral);
  bind_result(run, kernels, job->count);
  bind_constant(kernels, "THREADS", threads);
  bind_constant(kernels, "MOST_ITEMS", items);
  bind_constant(kernels, "SHARED_BYTES", shared_bytes);
  bind_constant(kernels, "IS_ATOMIC", is_atomic(job));
  bind_constant(kernels, "EQUAL_KEYS_DIFFER", !type_is_exact(key));
  bind_table(fold, job, shared_bytes - SPARE_BYTES / 2, is_atomic(job) ? 1 : threads / WARP);
  return launcher_load(run, kernels);
}

static bool launch_folder(launcher *run, folder *fold, int64_t blocks, const folding_parameters *parameters,
                          bool is_last) {
  launch_shape shape = fold->shape;
  shape.blocks = blocks;
  shape.signals = is_last;
  return launcher_reserve_board(run, blocks, sizeof(int64_t)) &&
         launch(run, &fold->kernels, FOLD_KERNEL, shape, parameters);
}

static bool load_for_stretches(launcher *run, folder *fold, const fold_groups_job *job) {
  static const kernel_file file = {"groups/fold_groups.cu", {"impel_fold_groups", "impel_keep_rows"}};
  program_begin(&fold->kernels, &file);
  bind_view(&fold->kernels, "Keys", job->keys);
  bind_view(&fold->kernels, "Values", job->values);
  return load_folder(run, fold, job, is_atomic(job) ? FOLDED_ITEMS / 2 : FOLDED_ITEMS);
}

static bool fold_stretches(launcher *run, folder *fold, folding_parameters parameters, bool is_last) {
  const int64_t length = parameters.length;
  const int64_t blocks = smaller(divide_up(length, SHORTEST_STRETCH), run->gpu->multiprocessors);
  parameters.stretch = stretch_for(length, blocks, fold->round);
  parameters.capacity = (int)smaller(smaller(parameters.stretch, length) / ROWS_FOR_A_GROUP, fold->groups);
  return launch_folder(run, fold, divide_up(length, parameters.stretch), &parameters, is_last);
}

// ---- Partitions

typedef struct partitioner {
  program kernels;
  launch_shape shape;
  int tile, finest;
  bool is_stable;
} partitioner;

static size_t moved_bytes(const fold_groups_job *job) { return partitioned_row_bytes(job->keys, job->values); }

// Null if they need not move.
static const view *moved_values(const fold_groups_job *job) {
  return moved_bytes(job) > job->keys->type->size ? view_before_widening(job->values) : NULL;
}

static void begin_with_moved_rows(program *kernels, const kernel_file *file, const fold_groups_job *job) {
  program_begin(kernels, file);
  bind_type(kernels, "Key", job->keys->type);
  bind_type(kernels, "MovedValue", moved_values(job) ? moved_values(job)->type : NULL);
}

// The counts take at most half of the shared memory, and a tile takes the rest. Long tiles make long runs to write.
static bool load_partitioner(launcher *run, partitioner *part, const fold_groups_job *job, const function *hash) {
  static const kernel_file file = {"groups/partition_groups.cu", {"impel_survey_groups", "impel_partition_groups"}};
  const impel_type *position = type_of_kind(job->keys->length <= UINT32_MAX ? IMPEL_KIND_UINT32 : IMPEL_KIND_UINT64);
  const int bytes = run->gpu->max_shared_bytes - SPARE_BYTES, row_bytes = (int)moved_bytes(job);
  int threads = MOVING_THREADS;
  while (threads * row_bytes > bytes / 2) threads /= 2;
  part->is_stable = !is_atomic(job) || !type_is_exact(job->keys->type);
  const int partition_bytes =
      (int)(position->size + (part->is_stable ? threads / WARP * sizeof(uint16_t) : sizeof(uint32_t)));
  part->finest = part->is_stable ? FINEST_STABLE : FINEST;
  while (part->finest * partition_bytes > bytes / 2) part->finest /= 2;
  const int fitting = (bytes - part->finest * partition_bytes) / (threads * row_bytes);
  const int items = (int)smaller(fitting, clamp(MOVED_BYTES / row_bytes, 1, MOVED_ITEMS));
  const int shared_bytes = part->finest * partition_bytes + items * threads * row_bytes;
  part->shape = (launch_shape){.threads = threads, .shared_bytes = (size_t)shared_bytes};
  part->tile = threads * items;

  program *kernels = &part->kernels;
  begin_with_moved_rows(kernels, &file, job);
  bind_view(kernels, "Keys", job->keys);
  bind_view(kernels, "Values", moved_values(job));
  bind_function(kernels, "Hash", hash);
  bind_type(kernels, "Position", position);
  bind_constant(kernels, "THREADS", threads);
  bind_constant(kernels, "ITEMS", items);
  bind_constant(kernels, "PARTITIONS", part->finest);
  bind_constant(kernels, "SHARED_BYTES", shared_bytes);
  bind_constant(kernels, "IS_STABLE", part->is_stable);
  return launcher_load(run, kernels);
}

// There is at least one partition for each multiprocessor, or nearly so.
static void bound_partitions(partition_parameters *job, const gpu *device, int finest) {
  job->fewest = 2;
  while (job->fewest < finest && job->fewest * 3 / 2 < device->multiprocessors) job->fewest *= 2;
  job->ample = job->fewest;
  while (job->ample < smaller(finest, AMPLE_PARTITIONS) && job->length / job->ample > SHORTEST_SLICE) job->ample *= 2;
  job->most = job->ample;
  while (job->most < finest && (int64_t)job->most * job->fitting < job->room / 8 * 7) job->most *= 2;
}

// `stretches` is null, or the folder to try first. It runs only once all programs are loaded.
static bool fold_partitions(launcher *run, const fold_groups_job *job, folding_parameters folding, folder *stretches) {
  static const kernel_file file = {"groups/fold_partitions.cu", {"impel_fold_groups"}};
  const int64_t length = folding.length, bytes = length * (int64_t)moved_bytes(job);
  const view moved = {VIEW_STORED, 0, type_of_kind(IMPEL_KIND_UINT8), bytes, .data = job->partitions, .step = 1};
  folder fold;
  partitioner part;
  begin_with_moved_rows(&fold.kernels, &file, job);
  bind_view(&fold.kernels, "Moved", &moved);
  bind_view(&fold.kernels, "Constants", moved_values(job) ? NULL : job->values);
  if (!load_folder(run, &fold, job, PARTITION_ITEMS) || !load_partitioner(run, &part, job, &fold.hash)) return false;
  if (stretches && !fold_stretches(run, stretches, folding, false)) return false;

  // Partitions leave a fifth of a table free, for chance and for the error of the estimate.
  partition_parameters moving = {length,
                                 stretch_for(length, run->gpu->multiprocessors, part.tile),
                                 smaller(folding.room, length / 3),
                                 .roomy = is_atomic(job) ? fold.groups / 4 : fold.cells / 9,
                                 .fitting = fold.groups * 4 / 5,
                                 .has_tried = stretches != NULL,
                                 .plan = folding.plan,
                                 .rows = moved.data};
  folding.capacity = fold.groups;
  bound_partitions(&moving, run->gpu, part.finest);
  const int64_t blocks = part.shape.blocks = divide_up(length, moving.stretch);
  const int64_t pieces =
      moving.most + length / LONGEST_STRETCH + larger(moving.most, smaller(length / SHORTEST_SLICE, MOST_SLICES));
  const size_t count_bytes = part.is_stable ? (size_t)(blocks * moving.most) * sizeof *moving.block_counts : 0;
  return (folding.bounds = moving.bounds = launcher_scratch(run, (size_t)(2 * pieces) * sizeof *moving.bounds)) &&
         (moving.block_counts = launcher_scratch(run, count_bytes)) &&
         launch(run, &part.kernels, SURVEY_KERNEL, (launch_shape){blocks, .threads = part.shape.threads}, &moving) &&
         launch(run, &part.kernels, PARTITION_KERNEL, part.shape, &moving) &&
         launch_folder(run, &fold, pieces, &folding, !stretches);
}

// Outputs as long as the input come from a caller that cannot try one way after another.
static bool fold_groups(launcher *run, const fold_groups_job *job) {
  const folding_parameters folding = {job->keys->length, .room = job->out_keys->length,
                                      .plan = launcher_scratch(run, sizeof(grouping_plan))};
  const bool tries_all = folding.room >= folding.length;
  if (!folding.plan || (job->partitions && !launcher_zero(run, folding.plan, sizeof(grouping_plan)))) return false;
  if (job->partitions && !tries_all) return fold_partitions(run, job, folding, NULL);
  folder fold;
  if (!load_for_stretches(run, &fold, job) ||
      !(job->partitions ? fold_partitions(run, job, folding, &fold) : fold_stretches(run, &fold, folding, !tries_all)))
    return false;
  const int64_t blocks =
      smaller(divide_up(folding.length, fold.round), (int64_t)COPYING_WAVES * run->gpu->multiprocessors);
  return !tries_all ||
         launch(run, &fold.kernels, KEEP_KERNEL, (launch_shape){blocks, .threads = fold.shape.threads}, &folding);
}

int64_t gpu_least_folded_bytes(int device) { return (int64_t)gpu_at(device)->multiprocessors * LEAST_SHARE_BYTES; }

bool gpu_fold_groups(struct work *work, const fold_groups_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, fold_groups(&run, job));
}
