// Floats of 16 bits, for any compiler. Where it has `_Float16` or `__bf16`, those are the same element types.
#ifndef IMPEL_HALF_H
#define IMPEL_HALF_H

#include <impel/detail/declare.h>

// These have no branches, so that loops over them vectorise.
// clang-format off
IMPEL_LIBRARY_CODE(impel_half_code,
  IMPEL_INLINE uint32_t impel_bits_of_float(float number) {
    uint32_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return bits;
  }
  IMPEL_INLINE float impel_float_of_bits(uint32_t bits) {
    float number;
    __builtin_memcpy(&number, &bits, sizeof number);
    return number;
  }
  IMPEL_INLINE uint32_t impel_pick_bits(bool first, uint32_t a, uint32_t b) { return b ^ ((a ^ b) & (0U - first)); }

  /// The value of an `impel_float16`, which is IEEE 754's binary16, or of an `impel_bfloat16`, which is the upper half
  /// of a float. Both are structs with the one member `uint16_t bits`.
  IMPEL_INLINE float impel_from_float16(impel_float16 half) {
    const uint32_t size = half.bits & 0x7fffU, subnormal = impel_bits_of_float((float)(int32_t)size * 0x1p-24F);
    const uint32_t normal = (size << 13) + impel_pick_bits(size < 0x7c00, 112U << 23, 224U << 23);
    return impel_float_of_bits((half.bits & 0x8000U) << 16 | impel_pick_bits(size < 0x400, subnormal, normal));
  }
  IMPEL_INLINE float impel_from_bfloat16(impel_bfloat16 half) { return impel_float_of_bits((uint32_t)half.bits << 16); }

  /// The nearest such number to a float. A tie goes to the even one.
  IMPEL_INLINE impel_float16 impel_to_float16(float number) {
    const uint32_t bits = impel_bits_of_float(number), size = bits & 0x7fffffff;
    const uint32_t subnormal = impel_bits_of_float(impel_float_of_bits(size) + 0.5F) - (126U << 23);
    const uint32_t normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t finite = impel_pick_bits(size < 113U << 23, subnormal, normal);
    const uint32_t other = impel_pick_bits(size > 0x7f800000, 0x7e00 | (size >> 13 & 0x3ff), 0x7c00);
    const impel_float16 half = {(uint16_t)((bits >> 16 & 0x8000) | impel_pick_bits(size < 143U << 23, finite, other))};
    return half;
  }
  IMPEL_INLINE impel_bfloat16 impel_to_bfloat16(float number) {
    const uint32_t bits = impel_bits_of_float(number), rounded = bits + 0x7fff + (bits >> 16 & 1);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    const impel_bfloat16 half = {(uint16_t)(impel_pick_bits(is_nan, bits | 0x400000, rounded) >> 16)};
    return half;
  }
);
// clang-format on

#endif
