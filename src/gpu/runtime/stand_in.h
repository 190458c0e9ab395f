// While a job's programs compile in the background, the host can stand in for the GPU: it runs the job on a copy of the
// data. It does so only where that is quicker than the compile, and where the result must be the same, bit for bit.
#ifndef IMPEL_GPU_RUNTIME_STAND_IN_H
#define IMPEL_GPU_RUNTIME_STAND_IN_H

#include "job.h"

// Whether that holds for the work's job.
bool host_may_stand_in(const struct work *work);

// Runs such a job. Returns false if the job is still to be done, as after a fault, which
// the GPU should report. If only the copy back fails, it returns true and sets the work's `why`.
bool host_stands_in(struct work *work);

#endif
