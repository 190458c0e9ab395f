#include "gpu/engines/engines.h"
#include "gpu/engines/parts/rounds.h"

bool gpu_extreme(struct work *work, const extreme_job *job) {
  static const kernel_file file = {"extreme.cu", {"impel_extreme"}};
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  bind_function(&kernels, "Less", job->less);
  bind_constant(&kernels, "LARGEST", job->largest);
  bind_result(&run, &kernels, job->position);
  const size_t candidate_bytes = is_large(job->in) ? sizeof(int64_t) : size_with_count(job->in->type, sizeof(int64_t));
  return launcher_end(&run, launch_fold(&run, &kernels, FAMILY_EXTREME, job->in, candidate_bytes));
}
