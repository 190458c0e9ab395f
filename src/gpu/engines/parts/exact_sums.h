// The two reductions for FUNCTION_EXACT_PLUS.
#ifndef IMPEL_GPU_ENGINES_PARTS_EXACT_SUMS_H
#define IMPEL_GPU_ENGINES_PARTS_EXACT_SUMS_H

#include "gpu/runtime/launcher.h"

bool launch_exact_sum(launcher *run, const reduce_job *job);
bool launch_exact_segments(launcher *run, const reduce_segments_job *job);

#endif
