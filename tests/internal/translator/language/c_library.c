// The parts of the C library, and the built-in functions, that a function may use.
#define _GNU_SOURCE
#include "probes.h"

#include <float.h>
#include <math.h>

// A GPU's transcendental functions are within a few units in the last place.
static const double DOUBLE_TOLERANCE = 1e-13, FLOAT_TOLERANCE = 1e-5;

// clang-format off
PROBE(exact_math,
  const float f = 0.3F * i;
  const double d = 0.7 * i;
  NOTE(sqrt(f + 1)); NOTE(sqrtf(d + 3)); NOTE(sqrt(i + 3)); NOTE(fabs(f) / 3); NOTE(fabsf(f) / 3); NOTE(abs(i));
  NOTE(floor(f)); NOTE(ceilf(f)); NOTE(round(d)); NOTE(trunc(d)); NOTE(rint(d)); NOTE(lround(d)); NOTE(llrintf(f));
  NOTE(fmod(i, 2)); NOTE(fmax(i, f)); NOTE(fminf(i, d)); NOTE(copysign(1, i)); NOTE(fma(f, f, d)); NOTE(ldexp(i, 3));
  NOTE(f * f + f); NOTE(d * d + d); NOTE(nextafterf(f, 9)); NOTE(labs(i * 5000000000)); NOTE(__builtin_fabs(d));
  int exponent;
  double whole;
  NOTE(frexp(d, &exponent)); NOTE(exponent); NOTE(modf(d, &whole)); NOTE(whole); NOTE(ilogb(d + 9));
  double (*const root)(double) = sqrt;
  NOTE(root(f + 1));
);

PROBE(classes,
  const double doubles[] = {0, -0.0, 1, -INFINITY, HUGE_VAL, NAN, DBL_TRUE_MIN, FLT_TRUE_MIN, -2, 1e300, nan(""), 3};
  const double d = doubles[i + 3];
  const float f = d == 1e300 ? INFINITY : (float)d;
  NOTE(!isnan(d)); NOTE(!isnan(f)); NOTE(isinf(d)); NOTE(isinf(f)); NOTE(!isfinite(d)); NOTE(!isfinite(f));
  NOTE(!isnormal(d)); NOTE(!isnormal(f)); NOTE(!signbit(d)); NOTE(!signbit(f)); NOTE(fpclassify(d)); NOTE(fpclassify(f));
  NOTE(isgreater(d, 0.0)); NOTE(islessequal(f, d)); NOTE(isunordered(d, 1.0)); NOTE(islessgreater(d, 1.0));
);

#define NOTE_ALL(s, x) \
  NOTE(sin##s(x)); NOTE(cos##s(x)); NOTE(tan##s(x)); NOTE(asin##s(x)); NOTE(acos##s(x)); NOTE(atan##s(x)); \
  NOTE(sinh##s(x)); NOTE(cosh##s(x)); NOTE(tanh##s(x)); NOTE(asinh##s(x)); NOTE(acosh##s((x) + 1)); NOTE(atanh##s(x)); \
  NOTE(exp##s(x)); NOTE(exp2##s(x)); NOTE(exp10##s(x)); NOTE(expm1##s(x)); NOTE(log##s(x)); NOTE(log2##s(x)); \
  NOTE(log10##s(x)); NOTE(log1p##s(x)); NOTE(logb##s(x)); NOTE(cbrt##s(x)); NOTE(erf##s(x)); NOTE(erfc##s(x)); \
  NOTE(tgamma##s(x)); NOTE(lgamma##s(x)); NOTE(j0##s(x)); NOTE(j1##s(x)); NOTE(y0##s(x)); NOTE(y1##s(x)); \
  NOTE(pow##s(x, 3)); NOTE(atan2##s(x, 2)); NOTE(hypot##s(x, 2)); NOTE(fdim##s(1, x)); NOTE(remainder##s(2, x)); \
  NOTE(nearbyint##s(x)); NOTE(scalbn##s(x, 2)); NOTE(scalbln##s(x, 2)); NOTE(remquo##s(2, x, &(int){0}));

// A float argument must not choose the float function.
PROBE(double_math, const float x = (i + 4) / 20.0F; NOTE_ALL(, x) double s, c; sincos(x, &s, &c); NOTE(s / c););
PROBE(float_math, const double x = (i + 4) / 20.0; NOTE_ALL(f, x));

PROBE(bits,
  const uint64_t wide = 0x0123456789abcdefU * (uint64_t)(i + 4) << (i + 3);
  const unsigned narrow = (unsigned)(wide >> 8) | 1U << 20;
  NOTE(__builtin_popcount(narrow)); NOTE(__builtin_popcountll(wide)); NOTE(__builtin_parityl(wide));
  NOTE(__builtin_clz(narrow)); NOTE(__builtin_clzll(wide)); NOTE(__builtin_ctz(narrow)); NOTE(__builtin_ctzl(wide));
  NOTE(__builtin_ffs(i)); NOTE(__builtin_bswap32(narrow)); NOTE(__builtin_bswap64(wide) >> 20);
  NOTE(__builtin_expect(i > 0, 1));
  int8_t small;
  uint64_t large;
  NOTE(__builtin_add_overflow(125, i, &small)); NOTE(small); NOTE(__builtin_sub_overflow(2U, i, &large));
  NOTE(__builtin_mul_overflow(wide, (uint64_t)i, &large)); NOTE(large % 1000);
  NOTE(__builtin_mul_overflow(UINT64_MAX, UINT64_MAX - (unsigned)i, &small));
);

PROBE(strings,
  char text[16];
  memset(text, 'z', sizeof text);
  strcpy(text, i > 0 ? "parallel" : "par");
  NOTE(strlen(text)); NOTE(strcmp(text, "parade") > 0); NOTE(strncmp(text, "parade", 4) == 0);
  NOTE(memcmp(text, "pas", 3) < 0); NOTE(strchr(text, 'r') - text); NOTE(!strchr(text, 'z')); NOTE(!memchr(text, 'z', 9));
  memmove(text + 1, text, 4);
  memmove(text + 5, text + 6, 3);
  for (int k = 0; k < 9; k++) NOTE(text[k]);
  const float f = i;
  uint32_t pattern;
  memcpy(&pattern, &f, sizeof pattern);
  NOTE(pattern);
  if (i > 100) printf("%s %d %g\n", text, i, f);
);
// clang-format on

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(exact_math, 0);
  CHECK_PROBE(classes, 0);
  CHECK_PROBE(double_math, DOUBLE_TOLERANCE);
  CHECK_PROBE(float_math, FLOAT_TOLERANCE);
  CHECK_PROBE(bits, 0);
  CHECK_PROBE(strings, 0);
}
