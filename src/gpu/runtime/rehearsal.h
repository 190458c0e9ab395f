// A rehearsal runs an engine with a launcher that does nothing but note the programs. That tells which programs a job
// needs, with no code in any engine. They can then be compiled side by side, or recorded for a bundle.
#ifndef IMPEL_GPU_RUNTIME_REHEARSAL_H
#define IMPEL_GPU_RUNTIME_REHEARSAL_H

#include "gpu/cuda/gpu.h"
#include "gpu/jit/program.h"
#include "job.h"

// It is the first member of its owner's state.
typedef struct rehearsal {
  const gpu *model; // it has no context unless it is a real device
  void (*note)(struct rehearsal *self, program *kernels);
} rehearsal;

// The job's own failures are dropped, since the real run will meet them.
void rehearse(rehearsal *how, const struct work *real, const any_job *job);

// device.h describes these.
bool gpu_rehearse(struct work *work, const any_job *job, failure *why);
void gpu_load_rehearsed(struct work *work);

// Loads all the programs of the work's job, side by side.
void load_job(struct work *work, const gpu *device);

#endif
