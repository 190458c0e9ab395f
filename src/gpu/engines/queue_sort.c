// A sort up to a limit is a sort of one segment, whose end only the device knows.
#include "gpu/engines/sort/order.h"
#include "gpu/kernels/parameters.h"
#include "gpu/runtime/launcher.h"

static bool write_offsets(launcher *run, view *offsets, int64_t length) {
  static const kernel_file file = {"limit_sort.cu", {"impel_limit_sort"}};
  program kernels;
  program_begin(&kernels, &file);
  offsets->data = launcher_scratch(run, (size_t)(offsets->length * offsets->step));
  return offsets->data && launcher_load(run, &kernels) &&
         launch(run, &kernels, 0, (launch_shape){.blocks = 1, .threads = WARP},
                &(streamed_parameters){length, .results = offsets->data});
}

bool cuda_queue_sort(work *task, const sort_job *job) {
  if (!task->deferral->limit) return cuda_sort(task, job);
  view offsets = {.kind = VIEW_STORED, .type = type_of_kind(IMPEL_KIND_INT64), .length = 2, .step = sizeof(int64_t)};
  sort_job limited = *job;
  limited.offsets = &offsets;
  launcher run;
  return launcher_begin(&run, task) && launcher_end(&run, write_offsets(&run, &offsets, job->keys->length)) &&
         cuda_sort(task, &limited);
}
