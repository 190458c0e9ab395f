// The reductions with `.op = impel_exact_plus`.
#ifndef IMPEL_ALGORITHMS_EXACT_SUM_H
#define IMPEL_ALGORITHMS_EXACT_SUM_H

#include "algorithms/parts/steps.h"

static inline bool sums_exactly(const call *c) {
  return CALL_HAS(c, OP) && c->options->op.builtin == IMPEL_BUILTIN_EXACT_PLUS;
}

// All that remains of impel_reduce, with or without `.segments`, but call_end.
void exact_reduce_call(call *c, const impel_range *result, view *in);

// `.init`, or a field of it. Its bytes are null if there is none.
typedef struct exact_start {
  const impel_type *type;
  const char *bytes;
} exact_start;

// Any other call checks its types with this, and after call_start runs one of the next two in place of an engine.
exact_start open_exact_sums(call *c, view *out, const view *in);
void exact_sum_segments(call *c, view *out, view *in, view *offsets, exact_start first);
void exact_reduce_runs(call *c, const reduce_runs_job *job); // it has no `op`

#endif
