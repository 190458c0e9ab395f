#include "gpu/runtime/rehearsal.h"

#include "device.h"
#include "gpu/jit/background.h"
#include "gpu/jit/modules.h"
#include "gpu/runtime/recording.h"
#include "gpu/runtime/stand_in.h"

#include <omp.h>

void rehearse(rehearsal *how, const struct work *real, const any_job *job) {
  if (job_is_empty(job)) return;
  failure ignored;
  ignored.status = IMPEL_OK;
  struct work pretended = *real;
  pretended.why = &ignored;
  pretended.rehearsal = how;
  job_run(gpu_devices.engines, &pretended, job);
}

typedef struct ordering {
  rehearsal rehearsal;
  load_order **orders;
} ordering;

static void order_program(rehearsal *self, program *kernels) {
  modules_order(((ordering *)self)->orders, self->model, kernels);
}

static void order_job(struct work *work, const gpu *device, const any_job *job) {
  rehearse(&(ordering){{device, order_program}, &work->orders}.rehearsal, work, job);
}

bool gpu_rehearse(struct work *work, const any_job *job, failure *why) {
  const gpu *device = gpu_enter(work->device, why);
  if (!device) return false;
  gpu_leave();
  if (gpu_is_recording()) return record_job(work, device, job, why);
  order_job(work, device, job);
  return true;
}

static void end_orders(struct work *work, bool loads) {
  (loads ? modules_load_ordered : modules_drop_ordered)(work->orders);
  work->orders = NULL;
}

// With compiles in the background, each job waits only for its own, and none for a program that the data do not need.
void gpu_load_rehearsed(struct work *work) {
  const bool can_go_on = work->orders && background_is_available();
  if (can_go_on) modules_compile_in_background(work->orders, false);
  end_orders(work, !can_go_on);
}

static bool has_host_stood_in(struct work *work, const kernel_file *wanted) {
  if (gpu_is_recording() || !host_may_stand_in(work) || !background_is_available() ||
      !modules_compile_in_background(work->orders, true) || modules_count_use(work->orders) > MOST_EARLY_USES)
    return false;
  const double start = omp_get_wtime();
  if (!host_stands_in(work)) return false;
  log_line("the host stood in for %s, which compiles in the background, for %.1f ms", wanted->path,
           1e3 * (omp_get_wtime() - start));
  return true;
}

void load_job(struct work *work, const gpu *device, const kernel_file *wanted) {
  if (!work->job || work->has_stand_in) return;
  order_job(work, device, work->job);
  work->has_stand_in = has_host_stood_in(work, wanted);
  end_orders(work, !work->has_stand_in);
}
