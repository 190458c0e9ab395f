// The plain path for elements that are too large for registers and shared memory.
#ifndef IMPEL_GPU_ENGINES_PARTS_LARGE_H
#define IMPEL_GPU_ENGINES_PARTS_LARGE_H

#include "gpu/runtime/launcher.h"
#include "job.h"

bool large_reduce(launcher *run, const reduce_job *job);
bool large_scan(launcher *run, const scan_job *job);
bool large_reduce_runs(launcher *run, const reduce_runs_job *job);
bool large_reduce_segments(launcher *run, const reduce_segments_job *job);

// Kernels read a large element only when they write it, and by then an output that compacts it in place may have
// overwritten it. So if `*input` shares memory with an output, either of which may be null, this points it to a copy.
bool set_aside_if_overwritten(launcher *run, const view **input, view *copy, const view *output,
                              const view *other_output);

// How many runs both outputs can take.
static inline int64_t room_for_runs(const reduce_runs_job *job) {
  const bool values_are_shorter = job->out_values && job->out_values->length < job->out_keys->length;
  return values_are_shorter ? job->out_values->length : job->out_keys->length;
}

#endif
