// impel_fast_math changes only the last bits, and only where it stands.
#include "probes.h"

#include <math.h>

// Small integers make every sum exact, however it is fused or grouped.
#define FORMS(a, b, n)                                        \
  float sum = a * b + 1, cells[] = {a, b};                    \
  double wide = 2 - (a * b) + a * 0.5 * b - b * a * n;        \
  sum += a * a;                                               \
  cells[n & 1] -= b * b;                                      \
  wide += a * b;                                              \
  for (int k = 0; k < n; k++) sum += cells[k & 1] * (float)k; \
  const double all = sum + wide * (a * b - b * 3) + -(a * b) + (n + a * b) + (a * b > 2) + (int)(a * b) - cells[0];

IMPEL_MAP(double, strict_forms, (float a, float b, int n), { FORMS(a, b, n) return all; });
IMPEL_MAP(double, fast_forms, (float a, float b, int n), impel_fast_math, { FORMS(a, b, n) return all; });
IMPEL_OP_WITH(float, fast_plus, (float one;), (float a, float b), impel_fast_math, { return a + env.one * b; });

IMPEL_MAP(float, strict_rest, (float x, float y), { return x * x - y; });
IMPEL_MAP(float, fast_rest, (float x, float y), impel_fast_math, { return x * x - y; });
IMPEL_MAP(bool, fast_is_nan, (float x), impel_fast_math, { return isnan(x * 2 + 1); });

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  enum { N = 40 };
  double strict[N], fast[N];
  FETCH(double, strict, impel_map(strict_forms, impel_sequence(-9, 1, N), impel_sequence(5, -2, N), impel_iota(N)));
  FETCH(double, fast, impel_map(fast_forms, impel_sequence(-9, 1, N), impel_sequence(5, -2, N), impel_iota(N)));
  for (int i = 0; i < N; i++) EXPECT(fast[i] == strict[i]);
  float total;
  OK(impel_reduce(&total, impel_cast(float, impel_iota(N)), .op = impel_bind(fast_plus, 1), .on = impel_best()));
  EXPECT(total == 780);

  // A GPU always fuses. A CPU does if it has the instruction.
  const bool must_fuse = impel_device_count() > 0 && !getenv("IMPEL_DEVICES");
  const float x[] = {1 + 0x1p-20F, NAN}, y[] = {1 + 0x1p-19F};
  float rest[1];
  FETCH(float, rest, impel_map(strict_rest, impel_wrap(float, x, 1), impel_wrap(float, y, 1)));
  EXPECT(rest[0] == 0);
  FETCH(float, rest, impel_map(fast_rest, impel_wrap(float, x, 1), impel_wrap(float, y, 1)));
  EXPECT(rest[0] == 0x1p-40F || (!must_fuse && rest[0] == 0));
  float sum = 0;
  OK(impel_for(i, 1, (impel_in(x, 1), impel_in(y, 1)), impel_fast_math, impel_sum_of(sum), (.on = impel_best()),
               { sum = x[i] * x[i] - y[i]; }));
  EXPECT(sum == 0x1p-40F || (!must_fuse && sum == 0));
  // A GPU unrolls this inner loop, which has every remainder.
  float numbers[N], squares[N] = {0};
  for (int i = 0; i < N; i++) numbers[i] = (float)i;
  OK(impel_for(i, N, (impel_in(numbers, N), impel_inout(squares, N)), impel_fast_math, (.on = impel_best()), {
    float part = 0;
    for (int k = 0; k <= i; k++) part += numbers[k] * numbers[k];
    squares[i] = part;
  }));
  for (int i = 0; i < N; i++) EXPECT(6 * squares[i] == (float)(i * (i + 1) * (2 * i + 1)));
  bool are_nan[2];
  FETCH(bool, are_nan, impel_map(fast_is_nan, impel_wrap(float, x, 2)));
  EXPECT(!are_nan[0] && are_nan[1]);
}
