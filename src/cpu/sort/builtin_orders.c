#include "cpu/sort/builtin_orders.h"

#include "cpu/sort/ordering.h"
#include "cpu/tiles/fields.h"

#include <string.h>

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

// How many bytes agree at the front. It may count up to a word too few.
static size_t common_bytes(const char *a, const char *b, size_t size) {
  size_t count = 0;
  while (count + sizeof(uint64_t) <= size && memcmp(a + count, b + count, sizeof(uint64_t)) == 0)
    count += sizeof(uint64_t);
  return count;
}

// Compares as qsort's function does. Items with the same bytes are tied, so long arrays are mostly skipped.
static int compare_fields(const impel_type *type, bool descending, const char *a, const char *b) {
  if (type_is_number(type)) {
    bool is_before = false, is_after = false;
    if (memcmp(a, b, type->size) == 0) return 0;
    order_by_fields(&is_before, type, descending, (element_pairs){a, b, .count = 1});
    if (!is_before) order_by_fields(&is_after, type, descending, (element_pairs){b, a, .count = 1});
    return is_after - is_before;
  }
  for (const field *member = type->fields; member < type->fields + type->field_count; member++) {
    const size_t size = member->type->size, bytes = member->count * size;
    const size_t skipped = common_bytes(a + member->offset, b + member->offset, bytes);
    for (size_t at = skipped ? skipped - skipped % size : 0; at < bytes; at += size) {
      const int sign = compare_fields(member->type, descending, a + member->offset + at, b + member->offset + at);
      if (sign != 0) return sign;
    }
  }
  return 0;
}

static bool fields_impel_before(const void *captures, const void *a, const void *b) {
  const ordering *order = captures;
  const int sign = compare_parts(order->layout, a, b);
  if (sign != 0 || order->layout->is_whole) return sign < 0;
  return compare_fields(order->less->parameters[0], order->less->descending, a, b) < 0;
}

IMPEL_ORDER_LOOPS(fields, captures.size)

#define RISING(KIND, T) [IMPEL_KIND_##KIND] = &rising_##KIND##_impel_order_loops,
#define FALLING(KIND, T) [IMPEL_KIND_##KIND] = &falling_##KIND##_impel_order_loops,

const impel_order_loops *builtin_order_loops(const function *less, bool *swapped) {
  static const impel_order_loops *const rising[] = {[IMPEL_KIND_BOOL] = &rising_UINT8_impel_order_loops,
                                                    EACH_INTEGER_KIND(RISING) EACH_FLOAT_KIND(RISING)};
  static const impel_order_loops *const falling[] = {EACH_FLOAT_KIND(FALLING)};
  const impel_type *type = less->parameters[0];
  *swapped = less->descending && type_is_integer(type) && has_order_loops(type);
  if (!has_order_loops(type)) return &fields_impel_order_loops;
  return less->descending && type_is_float(type) ? falling[type->kind] : rising[type->kind];
}
