#include "products.h"

IMPEL_STRUCT(complex_float, { float re, im; });
IMPEL_STRUCT(two_counts, { int a, b; });

IMPEL_SHARED(static inline complex_double multiply(complex_double a, complex_double b) {
  return (complex_double){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
});

IMPEL_MAP(complex_double, times, (complex_double a, complex_double b), { return multiply(a, b); });
IMPEL_MAP(complex_float, times_in_float, (complex_float a, complex_float b), {
  return (complex_float){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
});
IMPEL_OP(complex_double, product, (complex_double a, complex_double b), { return impel_call(times, a, b); });
IMPEL_EFFECT_WITH(square_in_place, (complex_double * all;), (int64_t i),
                  { env.all[i] = multiply(env.all[i], env.all[i]); });
IMPEL_EFFECT_WITH(turn, (impel_writable_span parts; double cosine, sine;), (int64_t i), {
  double *pair = &impel_at(double, env.parts, 2 * i);
  const double x = pair[0], y = pair[1];
  pair[0] = x * env.cosine - y * env.sine;
  pair[1] = y * env.cosine + x * env.sine;
});
IMPEL_SHARED(static void multiply_rows(double *restrict out, const double *a, const double *b, int length) {
  for (int k = 0; k < 2 * length; k += 2) {
    const double re = a[k] * b[k] - a[k + 1] * b[k + 1], im = a[k] * b[k + 1] + a[k + 1] * b[k];
    out[k] = re;
    out[k + 1] = im;
  }
});
IMPEL_EFFECT_WITH(times_row, (double *out, *a, *b; int length;), (int64_t i),
                  { multiply_rows(env.out + 2 * i * env.length, env.a + 2 * i * env.length, env.b, env.length); });
IMPEL_MAP(double, polynomial, (double x), { return (3 * x - 0.1) * x + 7; });
IMPEL_EFFECT_WITH(saxpy, (float a; float *x, *y;), (int64_t i), { env.y[i] += env.a * env.x[i]; });
IMPEL_MAP(two_counts, subtract_integers, (two_counts x), { return (two_counts){x.a * x.b - 1, x.a * x.a + 1}; });

const impel_function *const functions[FUNCTION_COUNT] = {
    &times, &times_in_float, &product, &square_in_place, &turn, &times_row, &polynomial, &saxpy, &subtract_integers};
