#include "gpu/engines/engines.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

static bool scan(launcher *run, const scan_job *job) {
  static const kernel_file file = {"scan.cu", {"impel_scan"}};
  if (is_large(job->in)) return large_scan(run, job);
  const impel_type *type = job->in->type;
  program kernels;
  program_begin(&kernels, &file);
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
  const int64_t segments = job->offsets ? job->offsets->length - 1 : 0;
  return launch_tiles(run, &kernels, &needs, (tiled_parameters){.length = job->in->length, .segments = segments});
}

bool gpu_scan(struct work *work, const scan_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, scan(&run, job));
}
