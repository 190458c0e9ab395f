// Asks the compiler what its macros make of the names that shared code may use without declaring them. A program may
// have its own abs, or may define sqrt as sqrtf, and its shared code must then mean the same on a GPU.
#ifndef IMPEL_DETAIL_LIBRARY_MACROS_H
#define IMPEL_DETAIL_LIBRARY_MACROS_H

#include <impel/detail/preprocess.h>

// IMPEL_LIBRARY_MACROS is a string with two lines for each name: a use of it, and what that expands to. The lists are
// written out, since passing a name on to another macro would expand it too early.
#define IMPEL_ASK(use) #use "\n" IMPEL_TEXT(use) "\n"

// clang-format off
#define IMPEL_LIBRARY_MACROS \
  IMPEL_ASK(acos(_1)) IMPEL_ASK(acosf(_1)) IMPEL_ASK(acosh(_1)) IMPEL_ASK(acoshf(_1)) IMPEL_ASK(asin(_1)) \
  IMPEL_ASK(asinf(_1)) IMPEL_ASK(asinh(_1)) IMPEL_ASK(asinhf(_1)) IMPEL_ASK(atan(_1)) IMPEL_ASK(atanf(_1)) \
  IMPEL_ASK(atanh(_1)) IMPEL_ASK(atanhf(_1)) IMPEL_ASK(cbrt(_1)) IMPEL_ASK(cbrtf(_1)) IMPEL_ASK(ceil(_1)) \
  IMPEL_ASK(ceilf(_1)) IMPEL_ASK(cos(_1)) IMPEL_ASK(cosf(_1)) IMPEL_ASK(cosh(_1)) IMPEL_ASK(coshf(_1)) \
  IMPEL_ASK(erf(_1)) IMPEL_ASK(erff(_1)) IMPEL_ASK(erfc(_1)) IMPEL_ASK(erfcf(_1)) IMPEL_ASK(exp(_1)) \
  IMPEL_ASK(expf(_1)) IMPEL_ASK(exp10(_1)) IMPEL_ASK(exp10f(_1)) IMPEL_ASK(exp2(_1)) IMPEL_ASK(exp2f(_1)) \
  IMPEL_ASK(expm1(_1)) IMPEL_ASK(expm1f(_1)) IMPEL_ASK(fabs(_1)) IMPEL_ASK(fabsf(_1)) IMPEL_ASK(floor(_1)) \
  IMPEL_ASK(floorf(_1)) IMPEL_ASK(lgamma(_1)) IMPEL_ASK(lgammaf(_1)) IMPEL_ASK(log(_1)) IMPEL_ASK(logf(_1)) \
  IMPEL_ASK(log10(_1)) IMPEL_ASK(log10f(_1)) IMPEL_ASK(log1p(_1)) IMPEL_ASK(log1pf(_1)) IMPEL_ASK(log2(_1)) \
  IMPEL_ASK(log2f(_1)) IMPEL_ASK(logb(_1)) IMPEL_ASK(logbf(_1)) IMPEL_ASK(nearbyint(_1)) IMPEL_ASK(nearbyintf(_1)) \
  IMPEL_ASK(rint(_1)) IMPEL_ASK(rintf(_1)) IMPEL_ASK(round(_1)) IMPEL_ASK(roundf(_1)) IMPEL_ASK(sin(_1)) \
  IMPEL_ASK(sinf(_1)) IMPEL_ASK(sinh(_1)) IMPEL_ASK(sinhf(_1)) IMPEL_ASK(sqrt(_1)) IMPEL_ASK(sqrtf(_1)) \
  IMPEL_ASK(tan(_1)) IMPEL_ASK(tanf(_1)) IMPEL_ASK(tanh(_1)) IMPEL_ASK(tanhf(_1)) IMPEL_ASK(tgamma(_1)) \
  IMPEL_ASK(tgammaf(_1)) IMPEL_ASK(trunc(_1)) IMPEL_ASK(truncf(_1)) IMPEL_ASK(ilogb(_1)) IMPEL_ASK(ilogbf(_1)) \
  IMPEL_ASK(lrint(_1)) IMPEL_ASK(lrintf(_1)) IMPEL_ASK(lround(_1)) IMPEL_ASK(lroundf(_1)) IMPEL_ASK(llrint(_1)) \
  IMPEL_ASK(llrintf(_1)) IMPEL_ASK(llround(_1)) IMPEL_ASK(llroundf(_1)) IMPEL_ASK(atan2(_1,_2)) \
  IMPEL_ASK(atan2f(_1,_2)) IMPEL_ASK(copysign(_1,_2)) IMPEL_ASK(copysignf(_1,_2)) IMPEL_ASK(fdim(_1,_2)) \
  IMPEL_ASK(fdimf(_1,_2)) IMPEL_ASK(fmax(_1,_2)) IMPEL_ASK(fmaxf(_1,_2)) IMPEL_ASK(fmin(_1,_2)) \
  IMPEL_ASK(fminf(_1,_2)) IMPEL_ASK(fmod(_1,_2)) IMPEL_ASK(fmodf(_1,_2)) IMPEL_ASK(hypot(_1,_2)) \
  IMPEL_ASK(hypotf(_1,_2)) IMPEL_ASK(nextafter(_1,_2)) IMPEL_ASK(nextafterf(_1,_2)) IMPEL_ASK(pow(_1,_2)) \
  IMPEL_ASK(powf(_1,_2)) IMPEL_ASK(remainder(_1,_2)) IMPEL_ASK(remainderf(_1,_2)) IMPEL_ASK(ldexp(_1,_2)) \
  IMPEL_ASK(ldexpf(_1,_2)) IMPEL_ASK(scalbn(_1,_2)) IMPEL_ASK(scalbnf(_1,_2)) IMPEL_ASK(scalbln(_1,_2)) \
  IMPEL_ASK(scalblnf(_1,_2)) IMPEL_ASK(frexp(_1,_2)) IMPEL_ASK(frexpf(_1,_2)) IMPEL_ASK(modf(_1,_2)) \
  IMPEL_ASK(modff(_1,_2)) IMPEL_ASK(fma(_1,_2,_3)) IMPEL_ASK(fmaf(_1,_2,_3)) IMPEL_ASK(remquo(_1,_2,_3)) \
  IMPEL_ASK(remquof(_1,_2,_3)) IMPEL_ASK(sincos(_1,_2,_3)) IMPEL_ASK(sincosf(_1,_2,_3)) IMPEL_ASK(abs(_1)) \
  IMPEL_ASK(labs(_1)) IMPEL_ASK(llabs(_1)) IMPEL_ASK(imaxabs(_1)) IMPEL_ASK(strlen(_1)) IMPEL_ASK(isnan(_1)) \
  IMPEL_ASK(isinf(_1)) IMPEL_ASK(isfinite(_1)) IMPEL_ASK(isnormal(_1)) IMPEL_ASK(signbit(_1)) IMPEL_ASK(isalnum(_1)) \
  IMPEL_ASK(isalpha(_1)) IMPEL_ASK(isblank(_1)) IMPEL_ASK(iscntrl(_1)) IMPEL_ASK(isdigit(_1)) IMPEL_ASK(isgraph(_1)) \
  IMPEL_ASK(islower(_1)) IMPEL_ASK(isprint(_1)) IMPEL_ASK(ispunct(_1)) IMPEL_ASK(isspace(_1)) IMPEL_ASK(isupper(_1)) \
  IMPEL_ASK(isxdigit(_1)) IMPEL_ASK(tolower(_1)) IMPEL_ASK(toupper(_1)) IMPEL_ASK(strcmp(_1,_2)) \
  IMPEL_ASK(strchr(_1,_2)) IMPEL_ASK(strrchr(_1,_2)) IMPEL_ASK(strcpy(_1,_2)) IMPEL_ASK(strcat(_1,_2)) \
  IMPEL_ASK(strstr(_1,_2)) IMPEL_ASK(strnlen(_1,_2)) IMPEL_ASK(strspn(_1,_2)) IMPEL_ASK(strcspn(_1,_2)) \
  IMPEL_ASK(strpbrk(_1,_2)) IMPEL_ASK(memcpy(_1,_2,_3)) IMPEL_ASK(memmove(_1,_2,_3)) IMPEL_ASK(memset(_1,_2,_3)) \
  IMPEL_ASK(memcmp(_1,_2,_3)) IMPEL_ASK(memchr(_1,_2,_3)) IMPEL_ASK(strncmp(_1,_2,_3)) IMPEL_ASK(strncpy(_1,_2,_3)) \
  IMPEL_ASK(j0(_1)) IMPEL_ASK(j0f(_1)) IMPEL_ASK(j1(_1)) IMPEL_ASK(j1f(_1)) IMPEL_ASK(y0(_1)) IMPEL_ASK(y0f(_1)) \
  IMPEL_ASK(y1(_1)) IMPEL_ASK(y1f(_1)) IMPEL_ASK(j0) IMPEL_ASK(j1) IMPEL_ASK(y0) IMPEL_ASK(y1) \
  IMPEL_ASK(char) IMPEL_ASK(short) IMPEL_ASK(int) IMPEL_ASK(long) IMPEL_ASK(signed) IMPEL_ASK(unsigned) \
  IMPEL_ASK(float) IMPEL_ASK(double) IMPEL_ASK(const) IMPEL_ASK(volatile) IMPEL_ASK(bool) IMPEL_ASK(true) \
  IMPEL_ASK(false) IMPEL_ASK(size_t) IMPEL_ASK(ssize_t) IMPEL_ASK(ptrdiff_t) IMPEL_ASK(float_t) IMPEL_ASK(double_t) \
  IMPEL_ASK(int8_t) IMPEL_ASK(int16_t) IMPEL_ASK(int32_t) IMPEL_ASK(int64_t) IMPEL_ASK(uint8_t) IMPEL_ASK(uint16_t) \
  IMPEL_ASK(uint32_t) IMPEL_ASK(uint64_t) IMPEL_ASK(INT_MIN) IMPEL_ASK(INT_MAX) IMPEL_ASK(UINT_MAX) \
  IMPEL_ASK(SIZE_MAX) IMPEL_ASK(FLT_MIN) IMPEL_ASK(FLT_MAX) IMPEL_ASK(FLT_EPSILON) IMPEL_ASK(DBL_MIN) \
  IMPEL_ASK(DBL_MAX) IMPEL_ASK(DBL_EPSILON) IMPEL_ASK(INFINITY) IMPEL_ASK(NAN) IMPEL_ASK(HUGE_VAL) \
  IMPEL_ASK(HUGE_VALF) IMPEL_ASK(M_E) IMPEL_ASK(M_LOG2E) IMPEL_ASK(M_LOG10E) IMPEL_ASK(M_LN2) IMPEL_ASK(M_LN10) \
  IMPEL_ASK(M_PI) IMPEL_ASK(M_PI_2) IMPEL_ASK(M_PI_4) IMPEL_ASK(M_1_PI) IMPEL_ASK(M_2_PI) IMPEL_ASK(M_2_SQRTPI) \
  IMPEL_ASK(M_SQRT2) IMPEL_ASK(M_SQRT1_2) \
  IMPEL_ASK(complex) IMPEL_ASK(_Complex_I) IMPEL_ASK(I) IMPEL_ASK(CMPLX(_1,_2)) IMPEL_ASK(CMPLXF(_1,_2))
// clang-format on

#endif
