#include "gpu/engines/engines.h"
#include "gpu/engines/parts/exact_sums.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

static bool reduce_segments(launcher *run, const reduce_segments_job *job) {
  enum { CUT, REDUCE };
  static const kernel_file file = {"reduce_segments.cu", {"impel_cut_segments", "impel_reduce_segments"}};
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
  const tile_needs needs = {FAMILY_REDUCE_SEGMENTS,
                            {job->in},
                            .has_bit = true,
                            .overlap = SEGMENT_LEAD,
                            .carry_bytes = size_with_count(type, sizeof(uint32_t))};
  tiled_parameters parameters = {.length = job->in->length, .segments = job->offsets->length - 1};
  launch_shape grid;
  if (!prepare_tiles(run, &kernels, &needs, parameters.length + parameters.segments, &parameters, &grid)) return false;
  if (grid.blocks > 1) {
    const int64_t cuts = grid.blocks + 1;
    const launch_shape cutting = {.blocks = divide_up(cuts, grid.threads / WARP), .threads = grid.threads};
    parameters.cuts = launcher_scratch(run, (size_t)cuts * sizeof(segment_cut));
    if (!parameters.cuts || !launch(run, &kernels, CUT, cutting, &parameters)) return false;
  }
  return launch(run, &kernels, REDUCE, grid, &parameters);
}

bool gpu_reduce_segments(struct work *work, const reduce_segments_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, reduce_segments(&run, job));
}
