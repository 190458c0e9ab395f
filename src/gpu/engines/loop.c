#include "core/loop_plan.h"
#include "gpu/engines/engines.h"
#include "gpu/engines/parts/aliasing.h"
#include "gpu/runtime/launcher.h"
#include "gpu/runtime/recording.h"

#include <limits.h>

enum {
  THREAD_BITS = 8,
  THREADS = 1 << THREAD_BITS,
  RESIDENT_BLOCKS = 8,
  USUAL_STEPS = 32,
  UNROLLED_STEPS = 4,
  BATCH_STEPS = 8,
  WAVES = 4,       // of resident blocks, so that long iterations spread evenly
  BRIEF_WAVES = 2, // for a body without loops, where starting a block costs more than an uneven end
  MOST_FOLDED_BLOCKS = 1 << 14,
};

// Up to `most` bits of threads for an inner axis. It takes fewer where many would be idle.
static int thread_bits_for(int64_t extent, int most) {
  int bits = 0;
  while (bits < most && 1 << bits < extent) bits++;
  while (1 << bits > WARP && divide_up(extent, 1 << bits) << bits > extent + extent / 8) bits--;
  return bits;
}

// Returns the number of blocks.
static int64_t cut_box(const launcher *run, const loop_plan *plan, int waves, loop_parameters *box) {
  const int last = plan->axis_count - 1;
  int bits_left = THREAD_BITS;
  int64_t across = 1;
  for (int k = last; k >= 0; k--) {
    box->begin[k] = plan->begin[k];
    box->extent[k] = plan->extent[k];
    if (k == 0) break;
    box->thread_bits[k] = thread_bits_for(plan->extent[k], bits_left);
    box->lead[k] = k == last && plan->extent[k] >= THREADS ? (int)((uint64_t)plan->begin[k] % WARP) : 0;
    const int64_t blocks = divide_up(plan->extent[k] + box->lead[k], 1 << box->thread_bits[k]);
    box->blocks[k] = (unsigned)blocks;
    bits_left -= box->thread_bits[k];
    across *= blocks;
  }
  box->thread_bits[0] = bits_left;

  // Until the GPU is full, each iteration gets a thread of its own, since a body may take long.
  const int64_t layers = divide_up(plan->extent[0], 1 << bits_left);
  const int64_t full = (int64_t)RESIDENT_BLOCKS * run->gpu->multiprocessors;
  const int64_t most_blocks = plan->reduction_count > 0 ? MOST_FOLDED_BLOCKS : INT32_MAX;
  int64_t steps = 1;
  while (steps < layers && steps < 1 << 30 &&
         across * divide_up(layers, steps) > (steps < USUAL_STEPS ? waves * full : most_blocks))
    steps *= 2;
  box->steps = (int)steps;
  return across * divide_up(layers, steps);
}

// Returns their number.
static int find_gathered_lists(const loop_plan *plan, appended_list lists[MOST_GATHERED_LISTS]) {
  int count = 0;
  for (int k = 0; k < plan->source->listed_count && count < MOST_GATHERED_LISTS; k++) {
    const impel_listed *entry = &plan->source->listed[k];
    if (entry->role != impel_listed_as_appended) continue;
    const impel_appended *own = (const void *)((const char *)plan->body->captures + entry->offset);
    lists[count++] = (appended_list){own->room.memory.data, own->counter.memory.data, own->room.length,
                                     (int)(own->room.memory.element >> CHAR_BIT)};
  }
  return count;
}

static void bind_reductions(launcher *run, program *kernels, const loop_job *job) {
  static const char *const ops[] = {"Op0", "Op1", "Op2", "Op3"};
  static const char *const offsets[] = {"OFFSET0", "OFFSET1", "OFFSET2", "OFFSET3"};
  const loop_plan *plan = job->plan;
  const impel_type *type = plan->body->result;
  for (int k = 0; k < IMPEL_MAX_REDUCTIONS; k++) {
    bind_function(kernels, ops[k], plan->ops[k]);
    bind_constant(kernels, offsets[k], plan->ops[k] ? (int)type->fields[k].offset : 0);
  }
  bind_value(kernels, "Init", type, plan->init);
  bind_value(kernels, "Neutral", type, plan->neutral);
  bind_result(run, kernels, job->totals);
}

static bool load_loop(launcher *run, program *kernels, const loop_job *job, int lists, const loop_pointers *promised) {
  static const kernel_file file = {"grids/loop.cu", {"impel_loop"}};
  static const char *const places[] = {"PLACE0", "PLACE1", "PLACE2", "PLACE3", "PLACE4", "PLACE5", "PLACE6", "PLACE7"};
  const function *body = job->plan->body;
  program_begin(kernels, &file);
  bind_function(kernels, "Body", body);
  bind_constant(kernels, "AXES", body->arity);
  bind_constant(kernels, "IS_RAGGED", job->ends != NULL);
  bind_constant(kernels, "LISTS", lists);
  bind_constant(kernels, "THREADS", THREADS);
  bind_constant(kernels, "UNROLLED", promised->have_one_proof && body->arity < 3 ? BATCH_STEPS : UNROLLED_STEPS);
  bind_constant(kernels, "BATCH", BATCH_STEPS);
  // With room for only these, the compiler spends registers on early loads. Checks between the loads would forbid that.
  const bool loads_early = promised->promise == PROMISE_ALIGNED ? promised->is_light : promised->have_one_proof;
  bind_constant(kernels, "FEWEST_BLOCKS", loads_early ? RESIDENT_BLOCKS / 2 : 0);
  bind_constant(kernels, "CAPTURED_WORDS", (int)divide_up((int64_t)body->user->captures->size, sizeof(void *)));
  bind_constant(kernels, "PROMISE", (int)promised->promise);
  bind_constant(kernels, "POINTERS", promised->count);
  for (int k = 0; k < MOST_POINTERS; k++)
    bind_constant(kernels, places[k], (int)(promised->offsets[k] / sizeof(void *)));
  bind_reductions(run, kernels, job);
  return launcher_load(run, kernels);
}

static bool run_loop(launcher *run, const loop_job *job) {
  const loop_plan *plan = job->plan;
  static const loop_pointers none;
  const loop_pointers found = job->ends ? none : pointers_of_loop(plan->body, run->work);
  loop_parameters parameters = {0};
  const int lists = find_gathered_lists(plan, parameters.lists);
  launch_shape grid = {.threads = THREADS, .shared_bytes = sizeof(gathered_pushes) * THREADS * lists, .signals = true};
  if (job->ends) {
    parameters.ends = (const void *)job->ends->data;
    parameters.extent[0] = job->ends->length;
    grid.blocks =
        clamp(divide_up(job->pairs, THREADS), 1, (int64_t)WAVES * RESIDENT_BLOCKS * run->gpu->multiprocessors);
  } else {
    grid.blocks = cut_box(run, plan, found.promise == PROMISE_APART ? BRIEF_WAVES : WAVES, &parameters);
  }
  if (grid.blocks >= INT32_MAX)
    return fail(run->work->why, IMPEL_ERROR_LIMIT, "the inner axes of the loop have too many indices for a GPU.");

  parameters.block_count = (unsigned)grid.blocks;
  if (job->totals && grid.blocks > 1 && !launcher_reserve_board(run, ++grid.blocks, job->totals->type->size))
    return false;

  // A record serves other arrays too, whether they keep the promise or not.
  const bool is_kept = keep_promise(&found);
  program kernels;
  if (run->rehearsal && gpu_is_recording() && !load_loop(run, &kernels, job, lists, is_kept ? &none : &found))
    return false;
  void *arguments[2 + MOST_POINTERS] = {&kernels.arguments, &parameters};
  for (int k = 0; k < MOST_POINTERS; k++) arguments[2 + k] = (void *)&found.addresses[k];
  return load_loop(run, &kernels, job, lists, is_kept ? &found : &none) &&
         launch_with(run, &kernels, 0, grid, arguments);
}

bool gpu_loop(struct work *work, const loop_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, run_loop(&run, job));
}
