// The real types of C convert directly. The others pass through one of those, a strip at a time.
#include "cpu/tiles/convert.h"

#include "core/halves.h"
#include "cpu/runtime/simd.h"

#include <string.h>

enum { STRIP = 256 };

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
      CONVERT_TO(INT128, __int128_t) CONVERT_TO(UINT128, __uint128_t) \
    default: break; \
    } \
  }
// clang-format on

#define CONVERT_FROM(KIND, From) \
  case IMPEL_KIND_##KIND: convert_from_##KIND(to, to_kind, from, count); break;

// From a half, `to` is float. To a half, `from` is float or double.
#define CONVERT_HALVES(KIND, name)                                                                            \
  if (from_kind == IMPEL_KIND_##KIND)                                                                         \
    for (size_t i = 0; i < count; i++) ((float *)to)[i] = impel_from_##name(((const impel_##name *)from)[i]); \
  if (to_kind == IMPEL_KIND_##KIND && from_kind == IMPEL_KIND_FLOAT)                                          \
    for (size_t i = 0; i < count; i++) ((uint16_t *)to)[i] = impel_to_##name(((const float *)from)[i]).bits;  \
  if (to_kind == IMPEL_KIND_##KIND && from_kind == IMPEL_KIND_DOUBLE)                                         \
    for (size_t i = 0; i < count; i++) ((uint16_t *)to)[i] = impel_to_##name(odd_float_at(from, i)).bits;

IMPEL_BEGIN_SHARED_CODE

EACH_NUMBER_KIND(DEFINE_CONVERSIONS)

IMPEL_INLINE float odd_float_at(const double *numbers, size_t i) { return ODD_FLOAT((float)numbers[i], numbers[i]); }

IMPEL_INLINE void convert_any(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count) {
  EACH_HALF_KIND(CONVERT_HALVES)
  // A bool is a byte of 0 or 1, and only as that does GCC read it in vectors.
  switch (from_kind == IMPEL_KIND_BOOL ? IMPEL_KIND_UINT8 : from_kind) {
    EACH_NUMBER_KIND(CONVERT_FROM)
  default: break;
  }
}

#ifdef __x86_64__
IMPEL_TARGET_avx2 static void convert_avx2(void *to, impel_kind to_kind, const void *from, impel_kind from_kind,
                                           size_t count) {
  convert_any(to, to_kind, from, from_kind, count);
}
#endif

static void convert_directly(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count) {
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2) {
    convert_avx2(to, to_kind, from, from_kind, count);
    return;
  }
#endif
  convert_any(to, to_kind, from, from_kind, count);
}

IMPEL_END_SHARED_CODE

static void convert_strip(char *to, const impel_type *to_type, const char *from, const impel_type *from_type,
                          size_t count) {
  const impel_type *narrow = type_of_kind(IMPEL_KIND_FLOAT), *wide = type_of_kind(IMPEL_KIND_DOUBLE);
  union {
    float floats[STRIP];
    double doubles[STRIP];
  } between;
  if (type_is_complex(to_type) && !type_is_complex(from_type)) {
    const size_t half = to_type->size / 2;
    convert_numbers(&between, to_type->fields->type->kind, from, from_type->kind, count);
    memset(to, 0, count * to_type->size);
    for (size_t i = 0; half == sizeof(float) && i < count; i++) ((float *)to)[2 * i] = between.floats[i];
    for (size_t i = 0; half == sizeof(double) && i < count; i++) ((double *)to)[2 * i] = between.doubles[i];
  } else if (type_holds(wide, from_type)) {
    const impel_kind passed = (type_holds(narrow, from_type) ? narrow : wide)->kind;
    convert_directly(&between, passed, from, from_type->kind, count);
    convert_directly(to, to_type->kind, &between, passed, count);
  } else {
    for (size_t i = 0; i < count; i++)
      type_convert_one(to + i * to_type->size, to_type, from + i * from_type->size, from_type);
  }
}

void convert_numbers(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count) {
  const impel_type *to_type = type_of_kind(to_kind), *from_type = type_of_kind(from_kind);
  const bool has_complex = type_is_complex(to_type) || type_is_complex(from_type);
  const bool has_half = type_is_half(to_type) || type_is_half(from_type);
  if (!has_complex && (!has_half || to_kind == IMPEL_KIND_FLOAT || from_kind == IMPEL_KIND_FLOAT))
    convert_directly(to, to_kind, from, from_kind, count);
  else if (type_is_complex(to_type) && type_is_complex(from_type))
    convert_directly(to, to_type->fields->type->kind, from, from_type->fields->type->kind, 2 * count);
  else
    for (size_t done = 0; done < count; done += STRIP)
      convert_strip((char *)to + done * to_type->size, to_type, (const char *)from + done * from_type->size, from_type,
                    count - done < STRIP ? count - done : STRIP);
}
