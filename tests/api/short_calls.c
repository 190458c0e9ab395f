// Short calls on the host skip what they can. They give what the whole way gives, which `.on` forces, and leave every
// mistake for that to refuse.
#undef NDEBUG
#include "arrays.h"

#include <assert.h>

IMPEL_MAP(float, weigh, (float x, int16_t weight), { return x * weight; });
IMPEL_MAP(int32_t, twice, (int32_t x), { return 2 * x; });
IMPEL_MAP(int16_t, narrowed, (int32_t x), { return (int16_t)x; });
IMPEL_MAP_WITH(bool, is_below, (int16_t unused[4], limit;), (int32_t x), { return x < env.limit; });
IMPEL_MAP(bool, is_known, (int32_t x), {
  assert(x != 3);
  return x;
});

IMPEL_STRUCT(two_words, { int32_t first, second; });
IMPEL_MAP_WITH(int32_t, looked_up, (impel_span table;), (int32_t i), { return impel_at(int32_t, env.table, i); });
IMPEL_MAP_WITH(bool, is_under, (_Alignas(16) int32_t limit;), (int32_t x), { return x < env.limit; });

static void expect_same(impel_range short_way, impel_range whole_way, size_t count) {
  EXPECT_ELEMENTS(short_way, fetched(whole_way), count);
}

TEST(both_ways_agree) {
  for (size_t n = 1; n < 1200; n += 1 + n / 4, end_case()) {
    note_case("%zu elements", n);
    int32_t *integers = HOST(int32_t, n);
    float *reals = HOST(float, n), totals[2];
    int16_t *weights = HOST(int16_t, n);
    for (size_t i = 0; i < n; i++) {
      integers[i] = weights[i] = (int16_t)((int)random_below(99) - 50);
      reals[i] = (float)random_below(1000) / 7;
    }
    const impel_range a = PUT(int32_t, integers, n), x = PUT(float, reals, n), w = PUT(int16_t, weights, n);
    const impel_range y = ROOM(float, n + 1), z = ROOM(float, n), b = ROOM(int32_t, n), c = ROOM(int32_t, n);
    OK(impel_transform(y, weigh, x, w));
    OK(impel_transform(z, weigh, x, w, .on = place));
    expect_same(y, z, n);
    EXPECT_UNTOUCHED(y, n);

    OK(impel_reduce(&totals[0], x));
    OK(impel_reduce(&totals[1], x, .on = place));
    EXPECT(totals[0] == totals[1]);
    OK(impel_exclusive_scan(y, x));
    OK(impel_exclusive_scan(z, x, .on = place));
    expect_same(y, z, n);
    OK(impel_inclusive_scan(z, x, .on = place));
    OK(impel_inclusive_scan(x, x));
    expect_same(x, z, n);

    size_t counts[2];
    OK(impel_copy_if(b, &counts[0], a, impel_bind(is_below, .limit = 7)));
    OK(impel_copy_if(c, &counts[1], a, impel_bind(is_below, .limit = 7), .on = place));
    EXPECT_EQ(counts[0], counts[1]);
    expect_same(b, c, n);

    OK(impel_copy(b, a));
    OK(impel_sort(a));
    OK(impel_sort(b, .values = c, .on = place));
    expect_same(a, b, n);
  }
}

TEST(mistakes_are_refused) {
  static const int32_t fixed[] = {2, 1};
  const impel_range a = LIST(int32_t, 1, 2, 3, 4), b = LIST(int32_t, 0, 0, 0, 0), two = impel_slice(b, 0, 2);
  const impel_range front = impel_slice(a, 0, 3), back = impel_slice(a, 1, 4), gone = impel_clone(place, a);
  size_t count = 9;
  int32_t total;
  OK(impel_free(gone));
  REFUSED(impel_reduce(&total, gone), FREED, "`gone`");
  REFUSED(impel_transform(gone, twice, a), FREED, "`gone`");
  REFUSED(impel_transform(back, twice, front), OVERLAP, "`back`");
  REFUSED(impel_transform(impel_wrap(int16_t, impel_address(a), 4), narrowed, a), OVERLAP, "`a`");
  REFUSED(impel_inclusive_scan(back, front), OVERLAP, "`back`");
  REFUSED(impel_copy_if(back, &count, front, is_known), OVERLAP, "`back`");
  REFUSED(impel_transform(two, twice, a), BOUNDS, "needs 4, has 2");
  REFUSED(impel_transform(ROOM(float, 4), weigh, LIST(float, 1, 2), LIST(int16_t, 1)), BOUNDS, "one length");
  REFUSED(impel_transform(b, twice, a, a), ARGUMENT, "gets 2 inputs");
  REFUSED(impel_sort(impel_wrap(int32_t, fixed, 2)), READ_ONLY, "const");
  REFUSED(impel_reduce(&fixed[0], a), READ_ONLY, "const");
  REFUSED(impel_copy_if(b, &count, a, is_below), ARGUMENT, "impel_bind");
  REFUSED(impel_copy_if(b, (size_t *)NULL, a, is_known), ARGUMENT, "null");
  EXPECT_LIST(int32_t, a, 1, 2, 3, 4);
  EXPECT_LIST(int32_t, b, 0, 0, 0, 0);
}

TEST(overlap_is_found_in_any_argument) {
  const impel_range a = LIST(int32_t, 0, 1, 2, 3, 4, 5), front = impel_slice(a, 0, 3), back = impel_slice(a, 3, 6);
  const impel_range middle = impel_slice(a, 2, 5), b = LIST(int32_t, 0, 1, 2);
  REFUSED(impel_copy(front, impel_map(twice, middle)), OVERLAP, "`front`");
  REFUSED(impel_copy(front, impel_map(impel_plus, b, impel_reversed(middle))), OVERLAP, "`front`");
  REFUSED(impel_copy(front, impel_reversed(front)), OVERLAP, "`front`");
  REFUSED(impel_transform(front, impel_bind(looked_up, impel_span_of(middle)), b), OVERLAP, "`.table`");
  REFUSED(impel_fill(impel_zip(two_words, front, middle), impel_value(two_words, 7, 8)), OVERLAP, "itself");
  REFUSED(impel_sort(front, .values = front), OVERLAP, "`front`");
  REFUSED(impel_gather(front, front, b), OVERLAP, "`front`");
  EXPECT_LIST(int32_t, a, 0, 1, 2, 3, 4, 5);

  // The output lies between the two inputs, and touches neither.
  OK(impel_copy(impel_slice(a, 2, 4), impel_map(impel_plus, impel_slice(a, 0, 2), impel_slice(back, 1, 3))));
  EXPECT_LIST(int32_t, a, 0, 1, 4, 6, 4, 5);
}

TEST(views_of_any_depth_are_computed) {
  const impel_range out = ROOM(int32_t, 3);
  impel_range sums = LIST(int32_t, 1, 2, 3);
  for (int depth = 1; depth <= 7; depth++) {
    sums = impel_map(impel_plus, sums, impel_sequence(depth, 1, 3));
    OK(impel_copy(out, sums));
    const int32_t added = depth * (depth + 1) / 2;
    EXPECT_LIST(int32_t, out, 1 + added, 2 + added + depth, 3 + added + 2 * depth);
  }
}

TEST(captures_keep_their_alignment) {
  _Alignas(16) const struct {
    uint64_t before;
    impel_function test;
  } held = {0, impel_bind(is_under, 3)};
  size_t count;
  OK(impel_copy_if(ROOM(int32_t, 4), &count, LIST(int32_t, 1, 2, 3, 4), held.test));
  EXPECT_EQ(count, 2);
}

TEST(inputs_and_options_are_told_apart) {
  const impel_range a = LIST(int32_t, 1, 2), b = ROOM(float, 2), w = LIST(int16_t, 3, 4);
  OK(impel_transform(b, weigh, impel_map(twice, a), impel_map(narrowed, a), .on = impel_host(), .threads = 1));
  EXPECT_LIST(float, b, 2, 8);
  REFUSED(impel_transform(b, weigh, a, w, .check = IMPEL_CHECK_FULL, .threads = -3), ARGUMENT, "-3");
  REFUSED(impel_transform(b, weigh, a, impel_slice(w, 0, 3), .threads = 1), BOUNDS, "`impel_slice(w, 0, 3)`");
  REFUSED(impel_transform(b, twice, a, a, a, a, a, a, a, a, a, a), LIMIT, "10 inputs");
}

TEST(faults_are_reported) {
  const impel_range a = LIST(int32_t, 1, 2, 3, 4);
  size_t count = 9;
  REFUSED(impel_copy_if(ROOM(int32_t, 4), &count, a, is_known), ASSERTION, "short_calls.c:", "impel_copy_if",
          "`is_known`");
  EXPECT_EQ(count, 9);
  REFUSED(impel_transform(ROOM(bool, 4), is_known, a), ASSERTION, "impel_transform", "`is_known`");
}
