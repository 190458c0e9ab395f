// The maths library, which is the host's, and the integer and conversion intrinsics.

#define EMULATED_MATH(Result, FloatResult, name, parameters, float_parameters) \
  extern "C" Result name parameters noexcept;                                  \
  extern "C" FloatResult name##f float_parameters noexcept;                    \
  FloatResult name float_parameters noexcept __asm__(#name "f");
#define EMULATED_MATH_1(name) EMULATED_MATH(double, float, name, (double), (float))
#define EMULATED_MATH_2(name) EMULATED_MATH(double, float, name, (double, double), (float, float))
#define EMULATED_MATH_AND(name, T) EMULATED_MATH(double, float, name, (double, T), (float, T))
#define EMULATED_MATH_TO(T, name) EMULATED_MATH(T, T, name, (double), (float))

inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }

// clang-format off
EMULATED_MATH_1(acos) EMULATED_MATH_1(acosh) EMULATED_MATH_1(asin) EMULATED_MATH_1(asinh) EMULATED_MATH_1(atan)
EMULATED_MATH_1(atanh) EMULATED_MATH_1(cbrt) EMULATED_MATH_1(ceil) EMULATED_MATH_1(cos) EMULATED_MATH_1(cosh)
EMULATED_MATH_1(erf) EMULATED_MATH_1(erfc) EMULATED_MATH_1(exp) EMULATED_MATH_1(exp10) EMULATED_MATH_1(exp2)
EMULATED_MATH_1(expm1) EMULATED_MATH_1(fabs) EMULATED_MATH_1(floor) EMULATED_MATH_1(j0) EMULATED_MATH_1(j1)
EMULATED_MATH_1(lgamma) EMULATED_MATH_1(log) EMULATED_MATH_1(log10) EMULATED_MATH_1(log1p) EMULATED_MATH_1(log2)
EMULATED_MATH_1(logb) EMULATED_MATH_1(nearbyint) EMULATED_MATH_1(rint) EMULATED_MATH_1(round) EMULATED_MATH_1(sin)
EMULATED_MATH_1(sinh) EMULATED_MATH_1(sqrt) EMULATED_MATH_1(tan) EMULATED_MATH_1(tanh) EMULATED_MATH_1(tgamma)
EMULATED_MATH_1(trunc) EMULATED_MATH_1(y0) EMULATED_MATH_1(y1)
EMULATED_MATH_2(atan2) EMULATED_MATH_2(copysign) EMULATED_MATH_2(fdim) EMULATED_MATH_2(fmax) EMULATED_MATH_2(fmin)
EMULATED_MATH_2(fmod) EMULATED_MATH_2(hypot) EMULATED_MATH_2(nextafter) EMULATED_MATH_2(pow) EMULATED_MATH_2(remainder)
EMULATED_MATH_AND(frexp, int *) EMULATED_MATH_AND(ldexp, int) EMULATED_MATH_AND(scalbn, int)
EMULATED_MATH_AND(scalbln, long)
EMULATED_MATH_TO(int, ilogb) EMULATED_MATH_TO(long, lrint) EMULATED_MATH_TO(long, lround)
EMULATED_MATH_TO(long long, llrint) EMULATED_MATH_TO(long long, llround)
EMULATED_MATH(double, float, fma, (double, double, double), (float, float, float))
EMULATED_MATH(double, float, modf, (double, double *), (float, float *))
EMULATED_MATH(double, float, remquo, (double, double, int *), (float, float, int *))
    // clang-format on

    extern "C" {
  double nan(const char *) noexcept;
  float nanf(const char *) noexcept;
  void sincos(double, double *, double *) noexcept;
  void sincosf(float, float *, float *) noexcept;
  int abs(int) noexcept;
  long labs(long) noexcept;
  long long llabs(long long) noexcept;
}

template <class T> bool isnan(T value) { return __builtin_isnan(value); }
template <class T> bool isinf(T value) { return __builtin_isinf(value); }
template <class T> bool isfinite(T value) { return __builtin_isfinite(value); }
template <class T> bool signbit(T value) { return __builtin_signbit(value); }

// CUDA overloads these on numbers only, and so leaves a program's own templates the better match.
#define EMULATED_MIN_MAX(T, A, B)                        \
  inline T min(A a, B b) { return (T)b < (T)a ? b : a; } \
  inline T max(A a, B b) { return (T)a < (T)b ? b : a; }
#define EMULATED_INTEGER_MIN_MAX(T)                    \
  EMULATED_MIN_MAX(T, T, T)                            \
  EMULATED_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  EMULATED_MIN_MAX(unsigned T, T, unsigned T) EMULATED_MIN_MAX(unsigned T, unsigned T, T)
EMULATED_INTEGER_MIN_MAX(int)
EMULATED_INTEGER_MIN_MAX(long)
EMULATED_INTEGER_MIN_MAX(long long)
float min(float, float) noexcept __asm__("fminf"), max(float, float) noexcept __asm__("fmaxf");
double min(double, double) noexcept __asm__("fmin"), max(double, double) noexcept __asm__("fmax");

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __clzll(long long bits) { return bits ? __builtin_clzll(bits) : 64; }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

inline unsigned long long __brevll(unsigned long long bits) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++) reversed |= (bits >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return __brevll(bits) >> 32; }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }
inline long long __mul64hi(long long a, long long b) { return __int128_t(a) * b >> 64; }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) << shift % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) >> shift % 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int byte = 0; byte < 4; byte++) result |= (bytes >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
  return result;
}

// What PTX's cvt does between floats and those of 16 bits.
inline float emulated_widen_half(unsigned short bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31 ? (fraction ? __builtin_nanf("") : __builtin_inff())
                     : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                    : ldexpf(fraction, -24);
  return bits >> 15 ? -size : size;
}
inline unsigned short emulated_narrow_float(float number) {
  if (isnan(number)) return 0x7fff;
  const float size = fminf(fabsf(number), 0x1p16f);
  const int exponent = ilogbf(fmaxf(size, 0x1p-14f));
  return signbit(number) << 15 | (((exponent + 14) << 10) + (int)rintf(ldexpf(size, 10 - exponent)));
}

#define __float_as_int emulated::bits_as<int, float>
#define __float_as_uint emulated::bits_as<unsigned, float>
#define __int_as_float emulated::bits_as<float, int>
#define __uint_as_float emulated::bits_as<float, unsigned>
#define __double_as_longlong emulated::bits_as<long long, double>
#define __longlong_as_double emulated::bits_as<double, long long>
