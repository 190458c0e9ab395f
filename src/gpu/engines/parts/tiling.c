#include "gpu/engines/parts/tiling.h"

enum {
  CHUNK_BYTES = 16,
  MAX_ITEMS_WITH_HEADS = 63, // a thread holds its heads in one word
  SPARE_BIT_BYTES = 8,
  CUTTING_BLOCKS = 8, // for each multiprocessor
};

bool has_gather(const view *range) {
  bool found = range->kind == VIEW_PERMUTE && !view_is_laid_out(range);
  for (int k = 0; k < range->child_count; k++) found |= has_gather(range->children[k]);
  return found;
}

static size_t parked_size(const view *range) { return range && !is_large(range) ? range->type->size : 0; }

// The fewest elements that make whole chunks in both arrays, unless so many would take too many registers.
static int step_for(size_t first, size_t second) {
  int step = 1;
  while ((step * first % CHUNK_BYTES != 0 || step * second % CHUNK_BYTES != 0) &&
         2 * (size_t)step * (first > second ? first : second) <= MAX_SMALL_BYTES)
    step *= 2;
  return step;
}

// An odd number of steps for each thread. A short input takes one tile, or else enough to occupy the GPU.
static int items_for(const launcher *run, tuning shape, int most_items, int step, int64_t length) {
  const int most_steps = most_items < step ? 1 : (most_items / step - 1) | 1;
  const int64_t in_one_tile = divide_up(length, (int64_t)shape.threads * step) | 1;
  const int64_t spread = divide_up(in_one_tile, (int64_t)shape.blocks * run->gpu->multiprocessors) | 1;
  const int64_t steps = in_one_tile <= most_steps ? in_one_tile : spread;
  return step * (int)(steps < most_steps ? steps : most_steps);
}

bool prepare_tiles(launcher *run, program *kernels, const tile_needs *needs, int64_t steps, tiled_parameters *job,
                   launch_shape *grid) {
  const size_t first = parked_size(needs->parked[0]), second = parked_size(needs->parked[1]);
  const size_t element_bytes = first + second + needs->list_bytes;
  const tuning shape = tuning_for(run->gpu->compute_capability, needs->family, element_bytes);
  const int step = step_for(first, second);
  int most_items = is_large(needs->parked[0]) || is_large(needs->parked[1])
                       ? 1
                       : shape.thread_bytes / (int)(element_bytes > 0 ? element_bytes : sizeof(uint32_t));
  if (needs->family != FAMILY_SCAN && needs->family != FAMILY_SELECT && most_items > MAX_ITEMS_WITH_HEADS)
    most_items = MAX_ITEMS_WITH_HEADS;
  job->items = items_for(run, shape, most_items, step, steps + needs->overlap);
  // A select that parks nothing decides on a byte of flags at a time.
  if (needs->family == FAMILY_SELECT && element_bytes == 0 && job->items > CHAR_BIT)
    job->items = (int)round_up(job->items, CHAR_BIT);
  job->ahead = element_bytes > 0 ? shape.ahead_kilobytes / (int)element_bytes << 10 : 0;

  const size_t slots = (size_t)shape.threads * (size_t)job->items;
  *grid = (launch_shape){
      .blocks = divide_up(steps, (int64_t)slots - needs->overlap),
      .threads = shape.threads,
      .shared_bytes = slots * element_bytes + (needs->has_bit ? slots / CHAR_BIT + SPARE_BIT_BYTES : 0),
      .signals = true,
  };
  job->all_fit = grid->blocks <= run->gpu->multiprocessors;
  bind_constant(kernels, "THREADS", shape.threads);
  bind_constant(kernels, "STEP", step);
  return launcher_load(run, kernels) && launcher_reserve_board(run, grid->blocks, needs->carry_bytes);
}

bool launch_tiles(launcher *run, program *kernels, const tile_needs *needs, tiled_parameters job) {
  launch_shape grid;
  return prepare_tiles(run, kernels, needs, job.length, &job, &grid) && launch(run, kernels, 0, grid, &job);
}

bool launch_cut(launcher *run, program *kernels, int kernel, int threads, bool checks, tiled_parameters *job) {
  job->cuts = launcher_scratch(run, (size_t)(job->tiles + 1) * sizeof(segment_cut) + sizeof *job->are_valid);
  if (!job->cuts) return false;
  job->are_valid = checks ? (void *)(job->cuts + job->tiles + 1) : NULL;
  const int64_t rounds = divide_up(job->segments + 1, (int64_t)CUT_AT_ONCE * threads);
  const launch_shape grid = {.blocks = smaller(rounds, CUTTING_BLOCKS * (int64_t)run->gpu->multiprocessors),
                             .threads = threads};
  return launch(run, kernels, kernel, grid, job);
}
