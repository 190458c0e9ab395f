// Arithmetic that is faster than C's own, for functions, loops and host code.
#ifndef IMPEL_ARITHMETIC_H
#define IMPEL_ARITHMETIC_H

#include <impel/detail/preprocess.h>

/// Before the body of a function or a loop, this lets its arithmetic be fused and regrouped. Its results may then
/// differ between back ends, compilers and processors. Infinities and NaNs still work.
///
///     IMPEL_MAP(float, line, (float x), impel_fast_math, { return 3 * x + 1; });
#define impel_fast_math ((as_fast), (char, impel_fast), ~, ~)

/// 1 / sqrt(x). A GPU has an instruction for it, whose result may differ from the CPU's in the last two bits.
IMPEL_INLINE double impel_rsqrt(double x) { return 1 / __builtin_sqrt(x); }
IMPEL_INLINE float impel_rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }

#endif
