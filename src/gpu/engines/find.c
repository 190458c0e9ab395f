#include "gpu/engines/engines.h"
#include "gpu/engines/parts/rounds.h"

bool gpu_find(struct work *work, const find_job *job) {
  static const kernel_file file = {"find.cu", {"impel_find"}};
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  bind_result(&run, &kernels, job->position);
  const launch_shape grid = bind_rounds(&run, &kernels, FAMILY_FIND, job->in);
  return launcher_end(&run, launcher_load(&run, &kernels) &&
                                launch(&run, &kernels, 0, grid, &(streamed_parameters){.length = job->in->length}));
}
