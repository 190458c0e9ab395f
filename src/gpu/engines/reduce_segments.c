#include "gpu/engines/engines.h"
#include "gpu/engines/parts/exact_sums.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

// So many on a multiprocessor keep the second-level cache busy, and only hits in the first can then save time.
enum { GATHERING_BLOCKS = 4 };

static bool reduce_segments(launcher *run, const reduce_segments_job *job) {
  enum { CUT, REDUCE, JOIN };
  static const kernel_file file = {"reduce_segments.cu",
                                   {"impel_cut_segments", "impel_reduce_segments", "impel_join_segments"}};
  if (job->op->kind == FUNCTION_EXACT_PLUS) return launch_exact_segments(run, job);
  if (is_large(job->in)) return large_reduce_segments(run, job);
  const impel_type *type = job->in->type;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "In", job->in);
  bind_view(&kernels, "Offsets", job->offsets);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", type, job->init);
  bind_value(&kernels, "Empty", type, job->empty);
  bind_result(run, &kernels, job->are_valid);
  const tile_needs needs = {has_gather(job->in) ? FAMILY_GATHERED_SEGMENTS : FAMILY_REDUCE_SEGMENTS,
                            {job->in},
                            .has_bit = true,
                            .overlap = SEGMENT_LEAD,
                            .carry_bytes = size_with_count(type, sizeof(uint32_t))};
  tiled_parameters parameters = {.length = job->in->length, .segments = job->offsets->length - 1};
  launch_shape grid;
  if (!prepare_tiles(run, &kernels, &needs, parameters.length + parameters.segments, &parameters, &grid)) return false;
  if (needs.family == FAMILY_GATHERED_SEGMENTS && !launcher_limit_shared(run, &kernels, REDUCE, grid, GATHERING_BLOCKS))
    return false;
  const int64_t tiles = parameters.tiles = grid.blocks;
  if (tiles == 1 && !job->are_valid) return launch(run, &kernels, REDUCE, grid, &parameters);

  const launch_shape joining = {divide_up(tiles, grid.threads), grid.threads, .signals = true};
  grid.signals = tiles == 1;
  parameters.remains = launcher_scratch(run, (size_t)tiles * 2 * needs.carry_bytes);
  if (!parameters.remains || !launch_cut(run, &kernels, CUT, grid.threads, job->are_valid != NULL, &parameters) ||
      !launch(run, &kernels, REDUCE, grid, &parameters))
    return false;
  return tiles == 1 || launch(run, &kernels, JOIN, joining, &parameters);
}

bool gpu_reduce_segments(struct work *work, const reduce_segments_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, reduce_segments(&run, job));
}
