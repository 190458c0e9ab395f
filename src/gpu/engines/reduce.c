#include "gpu/engines/engines.h"
#include "gpu/engines/parts/exact_sums.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/rounds.h"

bool gpu_reduce(struct work *work, const reduce_job *job) {
  static const kernel_file file = {"reduce.cu", {"impel_reduce"}};
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  if (job->op->kind == FUNCTION_EXACT_PLUS) return launcher_end(&run, launch_exact_sum(&run, job));
  if (is_large(job->in)) return launcher_end(&run, large_reduce(&run, job));
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", job->in->type, job->init);
  bind_view(&kernels, "Limit", job->in->limit);
  bind_value(&kernels, "Empty", job->in->type, job->in->limit ? job->empty : NULL);
  bind_result(&run, &kernels, job->result);
  return launcher_end(&run, launch_fold(&run, &kernels, FAMILY_FOLD, job->in, job->in->type->size));
}
