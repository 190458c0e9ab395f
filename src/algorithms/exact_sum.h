// The reductions with `.op = impel_exact_plus`.
#ifndef IMPEL_ALGORITHMS_EXACT_SUM_H
#define IMPEL_ALGORITHMS_EXACT_SUM_H

#include "algorithms/steps.h"

static inline bool sums_exactly(const call *c) {
  return CALL_HAS(c, OP) && c->options->op.builtin == IMPEL_BUILTIN_EXACT_PLUS;
}

// All that remains of impel_reduce, with or without `.segments`, but call_end.
void exact_reduce_call(call *c, const impel_range *result, view *in);

// The calls by key check their types with the first, and run the second in place of the engine. The job has no `op`.
void open_exact_sums(call *c, view *out, const view *in);
void exact_reduce_runs(call *c, const reduce_runs_job *job);

#endif
