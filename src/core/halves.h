// Conversions to and from the floats of 16 bits. They all pass through float.
#ifndef IMPEL_CORE_HALVES_H
#define IMPEL_CORE_HALVES_H

#include <impel/half.h>

// Calls `X(KIND, name)` for each, whose C type is impel_##name.
#define EACH_HALF_KIND(X) X(FLOAT16, float16) X(BFLOAT16, bfloat16)

// Of the two floats around an inexact number, this picks the one whose last bit is set. Rounding that to 16 bits gives
// what rounding the number would. `nearest` is either of the two.
#define ODD_FLOAT(nearest, number) \
  odd_float(nearest, (nearest) != (number), (number) < 0 ? (nearest) < (number) : (nearest) > (number))

IMPEL_INLINE float odd_float(float nearest, bool is_inexact, bool is_beyond) {
  return impel_float_of_bits((impel_bits_of_float(nearest) - is_beyond) | is_inexact);
}

#endif
