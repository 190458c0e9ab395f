#include "gpu/engines/engines.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

static bool reduce_runs(launcher *run, const reduce_runs_job *job) {
  static const kernel_file file = {"reduce_runs.cu", {"impel_reduce_runs"}};
  if (is_large(job->values)) return large_reduce_runs(run, job);
  const view *keys = job->runs.keys;
  view copy;
  if (is_large(keys) && !set_aside_if_overwritten(run, &keys, &copy, job->out_keys, job->out_values)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "OutKeys", job->out_keys);
  bind_view(&kernels, "OutValues", job->out_values);
  bind_view(&kernels, "Keys", keys);
  bind_view(&kernels, "Values", job->values);
  bind_view(&kernels, "Limit", keys->limit);
  bind_function(&kernels, "Equal", job->runs.equal);
  bind_function(&kernels, "Op", job->op);
  bind_result(run, &kernels, job->count);
  bind_type(&kernels, "Count", count_type_for(keys));
  const impel_type *value = job->values ? job->values->type : type_of_kind(IMPEL_KIND_UINT8);
  const tile_needs needs = {FAMILY_REDUCE_RUNS,
                            {job->values, keys},
                            .list_bytes = sizeof(uint16_t),
                            .carry_bytes = size_with_count(value, count_type_for(keys)->size)};
  const tiled_parameters parameters = {.length = keys->length,
                                       .room = room_for_runs(job),
                                       .in_place = shares_memory(job->out_keys, keys) ||
                                                   shares_memory(job->out_values, job->values)};
  return launch_tiles(run, &kernels, &needs, parameters);
}

bool gpu_reduce_runs(struct work *work, const reduce_runs_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, reduce_runs(&run, job));
}
