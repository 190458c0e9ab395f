// impel_exact_plus. tests/conformance/fractions holds it against Python's fractions as well.
#include "arrays.h"
#include "true_sums.h"

#include <fenv.h>
#include <float.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define EXACTLY .op = impel_exact_plus

static impel_range put_terms(const double *terms, size_t length, bool as_floats) {
  if (!as_floats) return PUT(double, terms, length);
  float *narrow = HOST(float, length);
  for (size_t i = 0; i < length; i++) narrow[i] = (float)terms[i];
  return PUT(float, narrow, length);
}

TEST(whole_ranges_are_rounded_once) {
  for (int as_floats = 0; as_floats < 2; as_floats++) EACH_LENGTH(n, sizeof(double)) {
      const double *terms = hard_terms(n, as_floats);
      const impel_range in = put_terms(terms, n, as_floats);
      double wide;
      float narrow;
      OK(impel_reduce(&wide, in, EXACTLY));
      EXPECT_SAME_BITS(wide, true_sum(terms, n, NULL, false));
      OK(impel_reduce(&narrow, in, EXACTLY, .init = impel_value(double, 1e-30)));
      EXPECT_SAME_BITS(narrow, true_sum(terms, n, &(double){1e-30}, true));
    }
}

// Each case stands alone, and then spread out among enough zeroes for vectors and for several blocks.
static void expect_sum(double wanted, const double *terms, size_t count) {
  for (size_t gap = 1; gap < 10000; gap *= 90) {
    double *spread = HOST(double, count *gap), sum;
    for (size_t i = 0; i < count * gap; i++) spread[i] = i % gap ? -0.0 : terms[i / gap];
    OK(impel_reduce(&sum, PUT(double, spread, count *gap), EXACTLY));
    EXPECT_SAME_BITS(sum, wanted);
  }
}
#define EXPECT_SUM(wanted, ...) \
  (note_case(#__VA_ARGS__), expect_sum(wanted, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))))

TEST(special_values_follow_the_true_sum) {
  EXPECT_SUM(-0.0, -0.0, -0.0);
  EXPECT_SUM(0.0, -0.0, 0.0);
  EXPECT_SUM(0.0, -1, 1);
  EXPECT_SUM(DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX);
  EXPECT_SUM(INFINITY, DBL_MAX, 0x1p970);
  EXPECT_SUM(DBL_MAX, DBL_MAX, 0x1p970, -DBL_TRUE_MIN);
  EXPECT_SUM(-INFINITY, DBL_MAX, DBL_MAX, -INFINITY);
  EXPECT_SUM(NAN, INFINITY, 1, -INFINITY);
  EXPECT_SUM(NAN, 1, -NAN);
  EXPECT_SUM(DBL_MIN - DBL_TRUE_MIN, 1e300, DBL_MIN, -DBL_TRUE_MIN, -1e300);
  EXPECT_SUM(1, 1, 0x1p-53);
  EXPECT_SUM(1 + 0x1p-52, 1, 0x1p-53, DBL_TRUE_MIN);
  EXPECT_SUM(-1 - 0x1p-51, -1 - 0x1p-52, -0x1p-53);
}

// Terms of one sign and the largest mantissa fill a window as far as it goes.
TEST(long_sums_do_not_overflow) {
  const size_t length = 32 * long_length(sizeof(double));
  double sum;
  OK(impel_reduce(&sum, impel_constant(impel_value(double, -2 + 0x1p-52), length), EXACTLY, .on = place));
  EXPECT_SAME_BITS(sum, (-2 + 0x1p-52) * (double)length);
}

TEST(the_hosts_rounding_mode_has_no_say) {
  const size_t length = long_length(sizeof(double));
  double *terms = HOST(double, length), sum;
  for (size_t i = 0; i < length; i++) terms[i] = ldexp((double)(random_bits() >> 11), -(int)random_below(150));
  const double wanted = true_sum(terms, length, NULL, false);
  const impel_range in = impel_wrap(double, terms, length);
  queue_under_test = NULL;
  fesetround(FE_UPWARD);
  const impel_status status = impel_reduce(&sum, in, EXACTLY);
  fesetround(FE_TONEAREST);
  OK(status);
  EXPECT_SAME_BITS(sum, wanted);
}

IMPEL_MAP(double, product, (double x, double y), { return x * y; });

TEST(lazy_terms_and_counted_ranges) {
  const size_t length = long_length(sizeof(double));
  const double *x = hard_terms(length, true), *y = hard_terms(length, true);
  double *products = HOST(double, length), sum;
  for (size_t i = 0; i < length; i++) products[i] = x[i] * y[i];
  OK(impel_reduce(&sum, impel_map(product, put_terms(x, length, true), put_terms(y, length, true)), EXACTLY));
  EXPECT_SAME_BITS(sum, true_sum(products, length, NULL, false));

  for (size_t count = 0; count <= length; count += length / 2) {
    const impel_range result = ROOM(double, 1);
    OK(impel_reduce(result, impel_take(PUT(double, x, length), LIST(size_t, count)), EXACTLY));
    EXPECT_LIST(double, result, true_sum(x, count, NULL, false));
  }
}

// From empty ones to one of many tiles. The first starts past 0, and the last ends before `length`.
static int64_t *random_offsets(size_t length, size_t *count) {
  int64_t *offsets = HOST(int64_t, 2 * length + 2);
  const size_t most_bits = 2 + random_below(15);
  offsets[0] = (int64_t)random_below(length / 8 + 1);
  for (*count = 0; *count <= 2 * length; ++*count) {
    offsets[*count + 1] = offsets[*count] + (int64_t)random_below((size_t)2 << random_below(most_bits));
    if (offsets[*count + 1] > (int64_t)length) break;
  }
  return offsets;
}

TEST(segments_of_any_length) {
  for (int turn = 0; turn < 12; turn++, end_case()) {
    const bool as_floats = turn % 2;
    size_t length = turn < 2 ? 3 : long_length(sizeof(double)) >> turn % 3, count;
    if (length > 60000) length = 60000; // the true sum of each segment takes microseconds
    const double *terms = hard_terms(length, as_floats), init = -0.0;
    const int64_t *offsets = random_offsets(length, &count);
    double *expected = HOST(double, count);
    for (size_t s = 0; s < count; s++)
      expected[s] = true_sum(terms + offsets[s], (size_t)(offsets[s + 1] - offsets[s]), &init, false);
    const impel_range out = ROOM(double, count + 1);
    OK(impel_reduce(out, put_terms(terms, length, as_floats), EXACTLY, .init = impel_value(double, init),
                    .segments = PUT(int64_t, offsets, count + 1)));
    EXPECT_ELEMENTS(out, expected, count);
    EXPECT_UNTOUCHED(out, count);
  }
}

TEST(a_segment_of_many_tiles_between_others) {
  const int64_t length = (int64_t)long_length(sizeof(double));
  const int64_t offsets[] = {0, 0, 4097, 4097, 8194, length - 1, length, length};
  const double *terms = hard_terms((size_t)length, false), init = 0;
  double expected[COUNT_OF(offsets) - 1];
  for (size_t s = 0; s < COUNT_OF(expected); s++)
    expected[s] = true_sum(terms + offsets[s], (size_t)(offsets[s + 1] - offsets[s]), &init, false);
  const impel_range out = ROOM(double, COUNT_OF(expected));
  OK(impel_reduce(out, PUT(double, terms, length), EXACTLY, .init = impel_value(double, init),
                  .segments = PUT(int64_t, offsets, COUNT_OF(offsets))));
  EXPECT_ELEMENTS(out, expected, COUNT_OF(expected));
}

TEST(along_either_axis) {
  enum { ROWS = 70, COLUMNS = 33 };
  const double *terms = hard_terms((size_t)ROWS * COLUMNS, false), init = 0;
  double column[ROWS], row_sums[ROWS], column_sums[COLUMNS];
  for (size_t r = 0; r < ROWS; r++) row_sums[r] = true_sum(terms + r * COLUMNS, COLUMNS, &init, false);
  for (size_t k = 0; k < COLUMNS; k++) {
    for (size_t r = 0; r < ROWS; r++) column[r] = terms[r * COLUMNS + k];
    column_sums[k] = true_sum(column, ROWS, &init, false);
  }
  const impel_range grid = impel_shaped(PUT(double, terms, (size_t)ROWS *COLUMNS), ROWS, COLUMNS),
                    out = ROOM(double, ROWS);
  OK(impel_reduce(out, grid, EXACTLY, .init = 0, .axis = 1));
  EXPECT_ELEMENTS(out, row_sums, ROWS);
  OK(impel_reduce(out, grid, EXACTLY, .init = 0, .axis = 0));
  EXPECT_ELEMENTS(out, column_sums, COLUMNS);
  OK(impel_reduce(out, impel_block(grid, 0, 0, 0, 2), EXACTLY, .init = 7, .axis = 0));
  EXPECT_LIST(double, out, 7, 7);
}

TEST(by_key_and_in_place) {
  enum { KEYS = 7 };
  const size_t length = long_length(sizeof(double)), run = length / KEYS;
  const double *terms = hard_terms(KEYS * run, false);
  int32_t *sorted = HOST(int32_t, KEYS * run), *dealt = HOST(int32_t, KEYS * run);
  double *dealt_terms = HOST(double, KEYS *run), expected[KEYS];
  for (size_t i = 0; i < KEYS * run; i++) {
    sorted[i] = dealt[i % run * KEYS + i / run] = (int32_t)(i / run);
    dealt_terms[i % run * KEYS + i / run] = terms[i];
  }
  for (size_t k = 0; k < KEYS; k++) expected[k] = true_sum(terms + k * run, run, NULL, false);

  size_t count;
  const impel_range keys = PUT(int32_t, sorted, KEYS * run), values = PUT(double, terms, KEYS *run);
  REFUSED(impel_reduce_by_key(ROOM(int32_t, KEYS), ROOM(double, 2), &count, keys, values, EXACTLY), BOUNDS, "needs 7");
  OK(impel_reduce_by_key(keys, values, &count, keys, values, EXACTLY));
  EXPECT_EQ(count, KEYS);
  EXPECT_ELEMENTS(values, expected, KEYS);
  EXPECT_LIST(int32_t, keys, 0, 1, 2, 3, 4, 5, 6);

  const impel_range sums = ROOM(double, KEYS + 1);
  OK(impel_reduce_by_unsorted_key(keys, sums, &count, PUT(int32_t, dealt, KEYS * run),
                                  PUT(double, dealt_terms, KEYS *run), EXACTLY));
  EXPECT_ELEMENTS(sums, expected, KEYS);
  EXPECT_UNTOUCHED(sums, KEYS);
  OK(impel_reduce_by_key(keys, sums, &count, PUT(int32_t, NULL, 0), PUT(double, NULL, 0), EXACTLY));
  EXPECT_EQ(count, 0);
}

IMPEL_STRUCT(body, {
  double force[2];
  int64_t count;
});
IMPEL_STRUCT(both, { double first, second; });

TEST(structs_go_field_by_field) {
  const impel_range bodies = LIST(body, {{1e100, 0.1}, 1}, {{1, 0.2}, 2}, {{-1e100, -0.3}, 3});
  const body expected = {{3, 0x1p-55}, 10};
  body total;
  OK(impel_reduce(&total, bodies, EXACTLY, .init = impel_value(body, {2, 0}, 4)));
  EXPECT(total.force[0] == expected.force[0] && total.force[1] == expected.force[1] && total.count == expected.count);

  const impel_range firsts = ROOM(double, 2), seconds = ROOM(double, 2);
  const impel_range columns = impel_zip(both, LIST(double, 1e100, 1, -1e100, 5), LIST(double, 0.1, 0.2, -0.3, 6));
  OK(impel_reduce(impel_zip(both, firsts, seconds), columns, EXACTLY, .segments = LIST(int64_t, 0, 3, 4)));
  EXPECT_LIST(double, firsts, 1, 5);
  EXPECT_LIST(double, seconds, 0x1p-55, 6);
  OK(impel_reduce(impel_zip(both, firsts, seconds), impel_shaped(columns, 2, 2), EXACTLY, .axis = 0));
  EXPECT_LIST(double, firsts, 0, 6);
}

TEST(what_cannot_be_exact_is_refused) {
  const impel_range in = LIST(double, 1, 2);
  int32_t whole;
  double sum;
  REFUSED(impel_reduce(&whole, in, EXACTLY), TYPE, "cannot round a sum of double to int32_t");
  REFUSED(impel_reduce(&sum, LIST(int64_t, 1), EXACTLY), TYPE, "numbers that a double holds, not int64_t");
  REFUSED(impel_reduce(&sum, LIST(both, {1, 2}), EXACTLY), TYPE, "both");
  REFUSED(impel_inclusive_scan(in, in, EXACTLY), ARGUMENT, "works only in impel_reduce");
}
