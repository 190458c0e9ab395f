// Exact sums as elements, for partial results that are merged later.
#ifndef IMPEL_CORE_UNROUNDED_H
#define IMPEL_CORE_UNROUNDED_H

#include "core/types.h"

#include "core/exact_sum.h"

static inline const impel_type *unrounded_type(void) { return &fixed_types[UNROUNDED_INDEX]; }

// Whether an exact sum can be rounded to a type.
static inline bool type_takes_exact_sums(const impel_type *type) {
  return type_is_float(type) && type->size <= sizeof(double);
}

// `type` with an exact sum in place of each such number. Null if out of memory.
const impel_type *type_unrounded(const impel_type *type);

// Adds the double at `init` unless that is null, writes the sum as such a number or unrounded, and empties it.
void exact_finish(void *result, const impel_type *type, exact_sum *sum, const void *init);

#endif
