// With IMPEL_RECORD, each job adds to that file the programs that it would need at any length, on any kind of GPU.
#ifndef IMPEL_GPU_RUNTIME_RECORDING_H
#define IMPEL_GPU_RUNTIME_RECORDING_H

#include "gpu/cuda/gpu.h"
#include "job.h"

bool gpu_is_recording(void);

bool record_job(const struct work *work, const gpu *device, const any_job *job, failure *why);

#endif
