// Floats of 16 bits, for kernels and for translated functions. They compute as floats.
#pragma once

template <int digits> struct impel_half {
  unsigned short bits;

  impel_half() = default;
  template <class T> __forceinline__ explicit impel_half(T number) : bits(rounded(to_odd(number))) {}

  __forceinline__ operator float() const {
    if constexpr (digits == 8) return __uint_as_float((unsigned)bits << 16);
#ifdef IMPEL_EMULATED
    return emulated_widen_half(bits);
#else
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
#endif
  }

  static __forceinline__ unsigned short rounded(float number) {
    const unsigned wide = __float_as_uint(number);
    if constexpr (digits == 8) return (number != number ? wide | 0x400000 : wide + 0x7fff + (wide >> 16 & 1)) >> 16;
#ifdef IMPEL_EMULATED
    return emulated_narrow_float(number);
#else
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(number));
    return half;
#endif
  }

  // As ODD_FLOAT of core/halves.h. A long integer first loses its last digits in the same way.
  template <class T> static __forceinline__ float to_odd(T number) {
    if constexpr (sizeof number <= 2) {
      return (float)number;
    } else if constexpr (requires { number >> 1; }) {
      double scale = 1;
      for (; fabs((double)number) > 0x1p52; scale *= 0x1p16) number = number >> 16 | ((number & 0xffff) != 0);
      return to_odd((double)(long long)number * scale);
    } else {
      const double exact = (double)number;
      const float nearest = (float)exact;
      return __uint_as_float((__float_as_uint(nearest) - (fabs(nearest) > fabs(exact))) | (nearest != exact));
    }
  }
  static __forceinline__ float to_odd(float number) { return number; }
};
