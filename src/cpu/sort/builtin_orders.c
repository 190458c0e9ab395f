#include "cpu/sort/builtin_orders.h"

#include "cpu/sort/ordering.h"
#include "cpu/tiles/functions.h"

#define NUMBER_ORDER(name, T, test)                                                                  \
  typedef char name##_impel_captures;                                                                \
  IMPEL_INLINE bool name##_impel_before(const void *captures, const void *left, const void *right) { \
    (void)captures;                                                                                  \
    const T a = *(const T *)left, b = *(const T *)right;                                             \
    return test;                                                                                     \
  }                                                                                                  \
  IMPEL_ORDER_LOOPS(name, sizeof(T))

#define INTEGER_ORDER(KIND, T) NUMBER_ORDER(rising_##KIND, T, INTEGERS_RISE(a, b))
#define FLOAT_ORDERS(KIND, T)                       \
  NUMBER_ORDER(rising_##KIND, T, FLOATS_RISE(a, b)) \
  NUMBER_ORDER(falling_##KIND, T, FLOATS_FALL(a, b))
EACH_INTEGER_KIND(INTEGER_ORDER)
EACH_FLOAT_KIND(FLOAT_ORDERS)

typedef ordering fields_impel_captures;

static bool fields_impel_before(const void *captures, const void *a, const void *b) {
  const ordering *order = captures;
  return order->layout ? key_is_before(order->layout, a, b) : test_pair(order->work, order->less, a, b);
}

IMPEL_ORDER_LOOPS(fields, captures.size)

#define RISING(KIND, T) [IMPEL_KIND_##KIND] = &rising_##KIND##_impel_order_loops,
#define FALLING(KIND, T) [IMPEL_KIND_##KIND] = &falling_##KIND##_impel_order_loops,

const impel_order_loops *builtin_order_loops(const function *less, bool *swapped) {
  static const impel_order_loops *const rising[] = {[IMPEL_KIND_BOOL] = &rising_UINT8_impel_order_loops,
                                                    EACH_INTEGER_KIND(RISING) EACH_FLOAT_KIND(RISING)};
  static const impel_order_loops *const falling[] = {EACH_FLOAT_KIND(FALLING)};
  const impel_type *type = less->parameters[0];
  *swapped = less->descending && type_is_integer(type);
  if (!type_is_number(type)) return &fields_impel_order_loops;
  return less->descending && type_is_float(type) ? falling[type->kind] : rising[type->kind];
}
