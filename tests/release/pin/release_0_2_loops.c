// Uses every name of release 0.2.0 that concerns loops and grids.
#include <impel.h>

#include <stdlib.h>

static void require(bool holds) {
  if (!holds) abort();
}

static void loops(void) {
  const int lengths[] = {2, 0, 3};
  int out[5] = {0}, sum = 0, low = 9, high = 0;
  size_t count = 0;
  IMPEL_CHECK(
      impel_for(i, 3, (impel_in(lengths, 3), impel_inout(out, 5)), (.on = impel_best()), { out[i] = lengths[i]; }));
  IMPEL_CHECK(impel_for_2d(r, 0, 1, c, 0, 3, (out), impel_sum_of(sum), { sum += out[r + c]; }));
  IMPEL_CHECK(impel_for_3d(p, 1, 3, r, 1, 3, c, 1, 3, (), impel_min_of(low), impel_max_of(high),
                           { low = high = (int)(p * r * c); }));
  IMPEL_CHECK(impel_for_ragged(i, k, impel_wrap(int, lengths, 3), (impel_appends(out, 5, count)),
                               { impel_push(out, (int)(i + k)); }));
  require(sum == 5 && low == 1 && high == 8 && count == 5);
}

int main(void) {
  loops();
  return 0;
}
