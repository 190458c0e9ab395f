// The algorithms inside a function, against plain loops.
#include "check.h"

#include <math.h>

// clang-format off
IMPEL_STRUCT(affine, { uint32_t m, c; });
IMPEL_OP(affine, then, (affine f, affine g), { return (affine){g.m * f.m, g.m * f.c + g.c}; });
IMPEL_MAP_WITH(affine, affine_of, (uint32_t shift;), (int n), { return (affine){2 * n + 1, n + env.shift}; });

IMPEL_STRUCT(folds, { affine total, inclusive[6], exclusive[6]; });
IMPEL_MAP(folds, fold_all, (int64_t count), {
  static const int numbers[] = {3, 1, 4, 1, 5, 9};
  folds result = {0};
  const affine start = {7, 2};
  const impel_writable_span steps = impel_writable_span_of_array(result.exclusive, count);
  impel_local_transform(steps, (affine_of, .shift = 10), impel_span_of_array(numbers, count));
  result.total = impel_local_reduce(steps, then, start);
  impel_local_inclusive_scan(impel_writable_span_of_array(result.inclusive, 6), steps, then);
  impel_local_exclusive_scan(steps, steps, then, start);
  return result;
});
// clang-format on

static bool is_same(affine a, affine b) { return a.m == b.m && a.c == b.c; }

static void test_folds(void) {
  folds found[7];
  FETCH(folds, found, impel_map(fold_all, impel_iota(7)));
  for (int count = 0; count < 7; count++) {
    affine with_start = {7, 2}, without = {1, 0};
    for (int i = 0; i < count; i++) {
      const affine step = impel_call_with(affine_of, (10), ((int[]){3, 1, 4, 1, 5, 9})[i]);
      EXPECT(is_same(found[count].exclusive[i], with_start));
      with_start = impel_call(then, with_start, step);
      without = impel_call(then, without, step);
      EXPECT(is_same(found[count].inclusive[i], without));
    }
    EXPECT(is_same(found[count].total, with_start));
  }
  EXPECT(impel_copy(impel_wrap(folds, found, 1), impel_map(fold_all, impel_sequence(7, 1, 1)), .on = impel_best()) ==
         IMPEL_ERROR_BOUNDS);
}

// Entries of an odd size, in rows of every length up to ROWS - 1.
enum { ROWS = 150, ENTRIES = ROWS * (ROWS - 1) / 2 };
IMPEL_STRUCT(entry, { uint8_t key, position, check; });
IMPEL_LESS_WITH(by_key, (int mask;), (entry a, entry b), { return (a.key & env.mask) < (b.key & env.mask); });
IMPEL_MAP_WITH(int64_t, sort_row, (impel_writable_span entries; int mask;), (int64_t length), {
  const impel_writable_span row = impel_subspan(env.entries, length * (length - 1) / 2, length * (length + 1) / 2);
  impel_local_sort_by(row, (by_key, env.mask));
  const entry wanted = {.key = 5};
  return impel_local_lower_bound_by(row, wanted, (by_key, env.mask));
});

static void test_stable_sort(int mask) {
  static entry entries[ENTRIES], expected[ENTRIES];
  int64_t bounds[ROWS];
  for (int length = 0, start = 0; length < ROWS; start += length++) {
    int next = start;
    for (int i = 0; i < length; i++) entries[start + i] = (entry){(uint8_t)impel_bits_at(length, i), i, ~i};
    for (int key = 0; key <= mask; key++)
      for (int i = start; i < start + length; i++)
        if ((entries[i].key & mask) == key) expected[next++] = entries[i];
  }
  const impel_writable_span all = impel_writable_span_of(impel_wrap(entry, entries, ENTRIES));
  IMPEL_CHECK(impel_transform(impel_wrap(int64_t, bounds, ROWS), impel_bind(sort_row, all, mask), impel_iota(ROWS),
                              .on = impel_best()));
  EXPECT(memcmp(entries, expected, sizeof entries) == 0);
  for (int length = 0, start = 0; length < ROWS; start += length++) {
    int below = 0;
    for (int i = start; i < start + length; i++) below += (entries[i].key & mask) < 5;
    EXPECT(bounds[length] == below);
  }
}

IMPEL_STRUCT(sorted_numbers, {
  double reals[7];
  long long integers[4];
  int64_t bound;
});
IMPEL_MAP(sorted_numbers, sort_numbers, (double x), {
  sorted_numbers all = {{4.5, NAN, 0.0, x, INFINITY, -0.0, 1}, {3, LLONG_MIN, -1, LLONG_MAX}, 0};
  impel_local_sort(double, impel_writable_span_of_array(all.reals, 7));
  impel_local_sort(long long, impel_writable_span_of_array(all.integers, 4));
  all.bound = impel_local_lower_bound(double, impel_span_of_array(all.reals, 7), 1);
  return all;
});

static void test_built_in_order(void) {
  sorted_numbers found[1];
  FETCH(sorted_numbers, found, impel_map(sort_numbers, impel_constant(-2.0, 1)));
  const double *reals = found->reals;
  EXPECT(reals[0] == -2 && reals[1] == 0 && !signbit(reals[1]) && reals[2] == 0 && signbit(reals[2]));
  EXPECT(reals[3] == 1 && reals[4] == 4.5 && isinf(reals[5]) && isnan(reals[6]) && found->bound == 3);
  EXPECT(memcmp(found->integers, (long long[]){LLONG_MIN, -1, 3, LLONG_MAX}, sizeof found->integers) == 0);
}

IMPEL_MAP(int, halved, (int n), { return n / 2; });
IMPEL_LESS(inconsistent, (int a, int b), { return impel_bits_at(a, b) % 2; });
IMPEL_EFFECT_WITH(misuses, (impel_writable_span numbers;), (int64_t way), {
  if (way == 0) impel_local_transform(impel_subspan(env.numbers, 0, 2), halved, env.numbers);
  if (way == 1) impel_local_sort(float, env.numbers);
  if (way == 2) impel_local_sort_by(env.numbers, inconsistent);
});

static void test_misuse(void) {
  enum { LENGTH = 100 };
  int numbers[LENGTH], seen[LENGTH] = {0};
  for (int i = 0; i < LENGTH; i++) numbers[i] = i;
  const impel_function bound = impel_bind(misuses, impel_writable_span_of(impel_wrap(int, numbers, LENGTH)));
  EXPECT(impel_for_each(bound, impel_sequence(0, 1, 1), .on = impel_best()) == IMPEL_ERROR_BOUNDS);
  EXPECT(impel_for_each(bound, impel_sequence(1, 1, 1), .on = impel_best()) == IMPEL_ERROR_TYPE);
  IMPEL_CHECK(impel_for_each(bound, impel_sequence(2, 1, 1), .on = impel_best()));
  for (int i = 0; i < LENGTH; i++) EXPECT(seen[numbers[i]]++ == 0);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  test_folds();
  test_stable_sort(7);
  test_stable_sort(UINT8_MAX);
  test_built_in_order();
  test_misuse();
}
