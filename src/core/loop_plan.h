// A loop in place, as back ends see it.
#ifndef IMPEL_CORE_LOOP_PLAN_H
#define IMPEL_CORE_LOOP_PLAN_H

#include "core/function.h"

#include <impel/detail/for_protocol.h>

typedef struct loop_plan {
  impel_for_source *source;
  const function *body; // of the indices. It returns a struct with a field for each reduction, or nothing

  // The indices run through a box that is not empty. A ragged loop has no axes.
  int axis_count;
  int64_t begin[IMPEL_MAX_INDICES], extent[IMPEL_MAX_INDICES];

  // For each field, a built-in operator. They may get their operands in any order, but always in the same.
  int reduction_count;
  const function *ops[IMPEL_MAX_REDUCTIONS];

  // Two values of the body's type: what the fold starts from, and one that may be folded in any number of times.
  const void *init, *neutral;
} loop_plan;

#endif
