// Uses the names for loops and grids that release 0.2 added. It must keep working, so never edit it.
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

IMPEL_EFFECT_WITH(widen, (impel_grid(int) from; impel_writable_grid(float) to;), (int64_t i), {
  impel_cell(env.to, i) = impel_rsqrtf((float)impel_cell(env.from, 1, impel_grid_extent(env.from, 1) - 1));
});

static void grids(void) {
  int cells[] = {9, 2, 7, 1, 8, 4}, found[3], sum = 0;
  float root;
  const impel_range grid = impel_shaped(impel_wrap(int, cells, 6), 2, 3), out = impel_wrap(int, found, 3);
  require(impel_axis_count(impel_windows(grid, 2)) == 3 && impel_extent(impel_broadcast(grid, 5, 2, 3), 0) == 5);
  IMPEL_CHECK(impel_reduce(out, impel_transposed(grid), .axis = 1));
  require(found[0] == 10 && found[2] == 11);
  IMPEL_CHECK(impel_argmin(out, grid, .axis = 0));
  require(found[0] == 1 && found[1] == 0);
  IMPEL_CHECK(impel_argmax(out, impel_indices(impel_block(grid, 0, 2, 1, 3), 1)));
  require(found[0] == 1);
  IMPEL_CHECK(impel_for_each(
      impel_bind(widen, impel_grid_of(grid), impel_writable_grid_of(impel_wrap(float, &root, 1))), impel_iota(1)));
  require(root == impel_rsqrt(4));
  IMPEL_CHECK(impel_for(c, 3, (impel_grid_in(int, grid), impel_grid_inout(int, out)), impel_sum_of(sum),
                        impel_fast_math, { sum += impel_cell(out, c) = impel_cell(grid, 1, c); }));
  require(sum == 13);
}

int main(void) {
  loops();
  grids();
  return 0;
}
