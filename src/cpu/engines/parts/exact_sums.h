// The two reductions for FUNCTION_EXACT_PLUS.
#ifndef IMPEL_CPU_ENGINES_PARTS_EXACT_SUMS_H
#define IMPEL_CPU_ENGINES_PARTS_EXACT_SUMS_H

#include "engine.h"

bool exact_reduce(struct work *work, const reduce_job *job);
bool exact_reduce_segments(struct work *work, const reduce_segments_job *job);

#endif
