// The built-in order in the shape of a user's.
#ifndef IMPEL_CPU_SORT_BUILTIN_ORDERS_H
#define IMPEL_CPU_SORT_BUILTIN_ORDERS_H

#include "core/function.h"

// Whether `a` goes before `b`. NaNs go last in both directions, so a falling order of floats is not the rising one
// swapped.
#define INTEGERS_RISE(a, b) ((a) < (b))
#define FLOATS_RISE(a, b) (!((a) >= (b)) & !__builtin_isnan(a))
#define FLOATS_FALL(a, b) (!((a) <= (b)) & !__builtin_isnan(a))

// The loops for `less`, and whether to run them with their operands swapped. Their captures are an `ordering`.
const impel_order_loops *builtin_order_loops(const function *less, bool *swapped);

// Any other type is compared by the ranks of its key_layout.
static inline bool has_order_loops(const impel_type *type) {
  return type_is_number(type) && type->kind <= IMPEL_KIND_LONG_DOUBLE;
}

#endif
