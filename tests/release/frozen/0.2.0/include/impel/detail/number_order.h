// The built-in order on numbers, for code that runs inside a function. With a constant kind, one comparison remains.
#ifndef IMPEL_DETAIL_NUMBER_ORDER_H
#define IMPEL_DETAIL_NUMBER_ORDER_H

#include <impel/detail/declare.h>

// clang-format off
IMPEL_LIBRARY_CODE(impel_number_order_code,
  // long and long long are one kind, though not one type.
  typedef uint32_t __attribute__((may_alias)) impel_any_uint32;
  typedef uint64_t __attribute__((may_alias)) impel_any_uint64;
  typedef int64_t __attribute__((may_alias)) impel_any_int64;

  // -0.0 equals +0.0, and NaNs go last.
  IMPEL_INLINE bool impel_number_is_less(impel_kind kind, const void *a, const void *b) {
    switch (kind) {
    case IMPEL_KIND_INT8: return *(const int8_t *)a < *(const int8_t *)b;
    case IMPEL_KIND_INT16: return *(const int16_t *)a < *(const int16_t *)b;
    case IMPEL_KIND_UINT16: return *(const uint16_t *)a < *(const uint16_t *)b;
    case IMPEL_KIND_INT32: return *(const int32_t *)a < *(const int32_t *)b;
    case IMPEL_KIND_UINT32: return *(const uint32_t *)a < *(const uint32_t *)b;
    case IMPEL_KIND_INT64: return *(const impel_any_int64 *)a < *(const impel_any_int64 *)b;
    case IMPEL_KIND_UINT64: return *(const impel_any_uint64 *)a < *(const impel_any_uint64 *)b;
    case IMPEL_KIND_FLOAT: return !(*(const float *)a >= *(const float *)b) && !__builtin_isnan(*(const float *)a);
    case IMPEL_KIND_DOUBLE: return !(*(const double *)a >= *(const double *)b) && !__builtin_isnan(*(const double *)a);
    default: return *(const uint8_t *)a < *(const uint8_t *)b;
    }
  }
);
// clang-format on

#endif
