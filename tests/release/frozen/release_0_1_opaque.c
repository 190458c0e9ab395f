// The headers of 0.1.0 describe 128-bit integers and complex numbers as opaque types, which only a user's functions
// compute with. A program that does so must run as a binary, and as source, where they are now numbers.
#include "expect.h"

#include <complex.h>

IMPEL_STRUCT(account, {
  __int128_t balance;
  int64_t owner;
});
IMPEL_OP(__int128_t, wide_sum, (__int128_t a, __int128_t b), { return a + b; });
IMPEL_OP(double complex, product, (double complex a, double complex b), { return a * b; });
IMPEL_MAP_WITH(__int128_t, entry, (impel_span table;), (int64_t i), { return impel_at(__int128_t, env.table, i); });

int main(void) {
  const impel_place place = impel_best();
  const __int128_t big = (__int128_t)1 << 100, amounts[] = {big, 2, -big};
  const account accounts[] = {{big, 1}, {5, 2}};
  const double complex factors[] = {I, 2 * I};
  __int128_t sum;
  double complex whole;
  OK(impel_reduce(&sum, impel_field(impel_wrap(account, accounts, 2), balance), .op = wide_sum, .on = place,
                  .init = impel_value(__int128_t, 1)));
  EXPECT(sum == big + 6);
  const impel_function look_up = impel_bind(entry, impel_span_of(impel_wrap(__int128_t, amounts, 3)));
  OK(impel_reduce(&sum, impel_map(look_up, impel_iota(3)), .op = wide_sum, .on = place));
  EXPECT(sum == 2);
  OK(impel_reduce(&whole, impel_wrap(double complex, factors, 2), .op = product, .on = place));
  EXPECT(whole == -2);
  return 0;
}
