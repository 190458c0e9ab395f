#include "gpu/runtime/rehearsal.h"

#include "device.h"
#include "gpu/jit/modules.h"
#include "gpu/runtime/recording.h"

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

void gpu_load_rehearsed(struct work *work) {
  modules_load_ordered(work->orders);
  work->orders = NULL;
}

void load_job(struct work *work, const gpu *device) {
  if (!work->job) return;
  order_job(work, device, work->job);
  gpu_load_rehearsed(work);
}
