#include "gpu/engines/parts/exact_sums.h"

#include "core/unrounded.h"
#include "gpu/engines/parts/rounds.h"

static void bind_terms(program *kernels, const view *in, const void *init) {
  bind_view(kernels, "In", in);
  bind_value(kernels, "Init", type_of_kind(IMPEL_KIND_DOUBLE), init);
}

bool launch_exact_sum(launcher *run, const reduce_job *job) {
  static const kernel_file file = {"exact_sum.cu", {"impel_exact_sum"}};
  const bool rounds = job->result->type != unrounded_type();
  program kernels;
  program_begin(&kernels, &file);
  bind_terms(&kernels, job->in, job->init);
  bind_view(&kernels, "Limit", job->in->limit);
  bind_result(run, &kernels, rounds ? job->result : NULL);
  bind_constant(&kernels, "BLOCKS",
                tuning_for(run->gpu->compute_capability, FAMILY_EXACT_SUM, job->in->type->size).blocks);
  launch_shape grid = bind_rounds(run, &kernels, FAMILY_EXACT_SUM, job->in);
  run->counts_blocks = true;
  const size_t bytes = sizeof(exact_sum) + sizeof(uint32_t);
  const streamed_parameters parameters = {job->in->length, .results = launcher_scratch(run, bytes)};
  return parameters.results && launcher_load(run, &kernels) && launcher_zero(run, parameters.results, bytes) &&
         launch(run, &kernels, 0, grid, &parameters) &&
         (rounds || launcher_copy(run, job->result->data, parameters.results, sizeof(exact_sum)));
}

bool launch_exact_segments(launcher *run, const reduce_segments_job *job) {
  enum { LONG_SEGMENTS, SEGMENTS, BLOCKS_ON_A_MULTIPROCESSOR = 16 };
  static const kernel_file file = {"exact_segments.cu", {"impel_sum_long_segments", "impel_sum_segments"}};
  program kernels;
  program_begin(&kernels, &file);
  bind_terms(&kernels, job->in, job->init);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "Offsets", job->offsets);
  launch_shape grid = bind_rounds(run, &kernels, FAMILY_EXACT_SEGMENTS, job->in);
  if (!launcher_load(run, &kernels)) return false;

  exact_parameters parameters = {job->in->length, job->offsets->length - 1, .batch = WARP};
  const int64_t warps = grid.threads / WARP, tiles = divide_up(parameters.length, EXACT_TILE);
  if (tiles > 1) {
    const size_t bytes = (size_t)tiles * sizeof(exact_sum);
    const launch_shape by_tiles = {.blocks = divide_up(tiles, warps), .threads = grid.threads};
    parameters.long_sums = launcher_scratch(run, bytes);
    if (!parameters.long_sums || !launcher_zero(run, parameters.long_sums, bytes) ||
        !launch(run, &kernels, LONG_SEGMENTS, by_tiles, &parameters))
      return false;
  }
  while (parameters.batch > 1 && parameters.length / parameters.segments > EXACT_TILE / parameters.batch)
    parameters.batch /= 2;
  const int64_t most = (int64_t)BLOCKS_ON_A_MULTIPROCESSOR * run->gpu->multiprocessors;
  grid.blocks = divide_up(parameters.segments, warps * parameters.batch);
  if (grid.blocks > most) grid.blocks = most;
  return launch(run, &kernels, SEGMENTS, grid, &parameters);
}
