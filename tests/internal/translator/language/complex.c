// Complex numbers as elements, as fields and inside functions.
#include "probes.h"

#include <complex.h>
#include <math.h>

// clang-format off
IMPEL_SHARED(
  static const double complex roots[] = {1, I, -1 + 0.5 * I, (1 + I) * (2 - I)};
  struct __attribute__((packed)) tagged { char tag; double complex value; };
  static inline float complex halved(float complex z) { return z / 2; }
);

#define NOTE_BOTH(z) (NOTE(creal(z)), NOTE(cimag(z)))

PROBE(arithmetic,
  double complex z = 0.1 * i + 0.7 * I, w = roots[i & 3], pair[2] = {z};
  float complex narrow = z;
  NOTE_BOTH(z * w - z + 3); NOTE_BOTH(2 - z * 0.3f); NOTE_BOTH(-conj(z) + narrow * narrow); NOTE_BOTH(halved(w));
  NOTE(z == w); NOTE(w != 1); NOTE(!pair[1]); NOTE(w && i); NOTE((int)(z * 30)); NOTE((bool)z); NOTE(sizeof(narrow + 1));
  z *= w; z += i; narrow -= z;
  NOTE_BOTH(z); NOTE_BOTH(narrow); NOTE_BOTH(i > 2 ? z : 5); NOTE_BOTH(pair[i & 1]);
  double real = 2;
  real *= z;
  __extension__(__imag__ w = real);
  NOTE_BOTH(w);
  struct tagged all[2] = {{1, z}, {2, 4}};
  all[i & 1].value *= w;
  NOTE_BOTH(all[0].value); NOTE_BOTH(all[1].value);
  __extension__(__real__ w = INFINITY, __imag__ w = i < 0 ? NAN : 1);
  NOTE_BOTH(w * z); NOTE_BOTH(w / z); NOTE_BOTH(z / w); NOTE_BOTH(z / pair[1]);
);

PROBE(rounded,
  const double complex z = 0.1 * i + 0.7 * I, w = 3 - 1e3 * i * I;
  NOTE_BOTH(z / w); NOTE_BOTH(1 / z); NOTE(cabs(z)); NOTE(carg(z)); NOTE_BOTH(cexp(z)); NOTE_BOTH(clog(w));
  NOTE_BOTH(csqrt(z)); NOTE_BOTH(csqrt(i)); NOTE_BOTH(z * 1e300 / (w * 1e300));
  NOTE_BOTH(csin(z)); NOTE_BOTH(ccos(z)); NOTE_BOTH(ctan(z)); NOTE_BOTH(csinh(z)); NOTE_BOTH(ccosh(z)); NOTE_BOTH(ctanh(z));
  NOTE_BOTH(cpow(z, 0.3 + z));
);
// clang-format on

IMPEL_MAP(_Complex double, squared, (const double complex z), { return z * z; });
IMPEL_OP(double complex, sum, (double complex a, complex double b), { return a + b; });

static void test_elements(void) {
  const double complex in[] = {1 + 2 * I, 3 * I};
  double complex total;
  OK(impel_reduce(&total, impel_map(squared, impel_wrap(double complex, in, 2)), .op = sum, .on = impel_best()));
  EXPECT(total == -12 + 4 * I);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(arithmetic, 0);
  CHECK_PROBE(rounded, 1e-14);
  test_elements();
}
