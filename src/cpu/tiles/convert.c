#include "cpu/tiles/convert.h"

#include "cpu/runtime/simd.h"

#define CONVERT_TO(KIND, T)                                       \
  case IMPEL_KIND_##KIND:                                         \
    for (size_t i = 0; i < count; i++) ((T *)to)[i] = (T)from[i]; \
    break;

// A macro cannot expand inside itself, so the kinds are listed once more.
// clang-format off
#define DEFINE_CONVERSIONS(KIND, From) \
  IMPEL_INLINE void convert_from_##KIND(void *to, impel_kind to_kind, const From *from, size_t count) { \
    switch (to_kind) { \
      CONVERT_TO(BOOL, bool) \
      CONVERT_TO(INT8, int8_t) CONVERT_TO(UINT8, uint8_t) CONVERT_TO(INT16, int16_t) CONVERT_TO(UINT16, uint16_t) \
      CONVERT_TO(INT32, int32_t) CONVERT_TO(UINT32, uint32_t) CONVERT_TO(INT64, int64_t) CONVERT_TO(UINT64, uint64_t) \
      CONVERT_TO(FLOAT, float) CONVERT_TO(DOUBLE, double) CONVERT_TO(LONG_DOUBLE, long double) \
    case IMPEL_KIND_OTHER: break; \
    } \
  }
// clang-format on

#define CONVERT_FROM(KIND, From) \
  case IMPEL_KIND_##KIND: convert_from_##KIND(to, to_kind, from, count); break;

IMPEL_BEGIN_SHARED_CODE

EACH_NUMBER_KIND(DEFINE_CONVERSIONS)

IMPEL_INLINE void convert_any(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count) {
  // A bool is a byte of 0 or 1, and only as that does GCC read it in vectors.
  switch (from_kind == IMPEL_KIND_BOOL ? IMPEL_KIND_UINT8 : from_kind) {
    EACH_NUMBER_KIND(CONVERT_FROM)
  case IMPEL_KIND_OTHER: break;
  }
}

#ifdef __x86_64__
IMPEL_TARGET_avx2 static void convert_avx2(void *to, impel_kind to_kind, const void *from, impel_kind from_kind,
                                           size_t count) {
  convert_any(to, to_kind, from, from_kind, count);
}
#endif

void convert_numbers(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count) {
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2) {
    convert_avx2(to, to_kind, from, from_kind, count);
    return;
  }
#endif
  convert_any(to, to_kind, from, from_kind, count);
}

IMPEL_END_SHARED_CODE
