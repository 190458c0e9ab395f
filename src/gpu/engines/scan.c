#include "gpu/engines/engines.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

enum { SCAN, CUT };

static bool scan_segments(launcher *run, program *kernels, const tile_needs *needs, const scan_job *job) {
  // One program serves, whether or not it checks the offsets.
  const view no_result = {.kind = VIEW_STORED, .type = job->offsets->type, .length = 1, .step = sizeof(int64_t)};
  if (job->are_valid)
    bind_result(run, kernels, job->are_valid);
  else
    bind_view(kernels, "Result", &no_result);
  tiled_parameters parameters = {.length = job->in->length, .segments = job->offsets->length - 1};
  launch_shape grid;
  if (!prepare_tiles(run, kernels, needs, parameters.length, &parameters, &grid)) return false;
  parameters.tiles = divide_up(parameters.length, (int64_t)WARP * parameters.items);
  const bool cuts = job->are_valid || !parameters.all_fit;
  return (!cuts || launch_cut(run, kernels, CUT, grid.threads, job->are_valid != NULL, &parameters)) &&
         launch(run, kernels, SCAN, grid, &parameters);
}

static bool scan(launcher *run, const scan_job *job) {
  static const kernel_file file = {"scan.cu", {"impel_scan"}};
  static const kernel_file segments_file = {"scan_segments.cu", {"impel_scan", "impel_cut_segments"}};
  if (is_large(job->in)) return large_scan(run, job);
  const impel_type *type = job->in->type;
  program kernels;
  program_begin(&kernels, job->offsets ? &segments_file : &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "In", job->in);
  bind_view(&kernels, "Keys", job->runs.keys);
  bind_view(&kernels, "Offsets", job->offsets);
  bind_function(&kernels, "Equal", job->runs.equal);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", type, job->init);
  bind_constant(&kernels, "EXCLUSIVE", job->exclusive);
  bind_view(&kernels, "Limit", job->in->limit);
  const bool has_runs = job->runs.keys || job->offsets;
  const tile_needs needs = {has_runs ? FAMILY_SCAN_RUNS : FAMILY_SCAN,
                            {job->in, job->runs.keys},
                            .has_bit = job->offsets != NULL,
                            .carry_bytes = has_runs ? size_with_count(type, sizeof(uint32_t)) : type->size};
  if (job->offsets) return scan_segments(run, &kernels, &needs, job);
  return launch_tiles(run, &kernels, &needs, (tiled_parameters){.length = job->in->length});
}

bool gpu_scan(struct work *work, const scan_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, scan(&run, job));
}
