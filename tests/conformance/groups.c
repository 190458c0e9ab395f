#include "arrays.h"

#include <math.h>

IMPEL_STRUCT(sums, {
  double price, tax[2];
  int64_t rows;
  float weight;
  int16_t change;
  uint8_t small[2];
});
IMPEL_STRUCT(flags, { uint32_t low, high; });
IMPEL_STRUCT(padded_key, {
  int8_t major;
  uint32_t minor;
});

// Composing x -> a * x + b shows any change in the order of operands.
IMPEL_STRUCT(affine, { uint32_t a, b; });
IMPEL_OP(affine, then, (affine f, affine g), { return (affine){f.a * g.a, f.b * g.a + g.b}; });
static affine composed(affine f, affine g) { return (affine){f.a * g.a, f.b * g.a + g.b}; }
static affine random_affine(void) { return (affine){(uint32_t)random_bits() | 1, (uint32_t)random_bits()}; }

// The floats are small integers, so that any grouping gives the same sum.
static sums random_sums(void) {
  const uint64_t bits = random_bits();
  return (sums){(double)(bits % 1000), {-0.0, (double)(bits % 7) - 3}, (int64_t)bits >> 24,
                (float)(bits % 3),     (int16_t)(bits >> 8),           {(uint8_t)bits, 1}};
}

static sums added(sums a, sums b) {
  return (sums){a.price + b.price,
                {a.tax[0] + b.tax[0], a.tax[1] + b.tax[1]},
                a.rows + b.rows,
                a.weight + b.weight,
                (int16_t)(a.change + b.change),
                {(uint8_t)(a.small[0] + b.small[0]), (uint8_t)(a.small[1] + b.small[1])}};
}

TEST(structs_add_field_by_field) {
  EACH_LENGTH(n, sizeof(sums)) {
    sums *in = HOST(sums, n), *running = HOST(sums, n), *by_key = HOST(sums, n), *doubled = HOST(sums, n), total;
    int32_t *keys = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) {
      in[i] = random_sums();
      keys[i] = i == 0 ? 0 : keys[i - 1] + (random_below(200) == 0);
      running[i] = i == 0 ? in[i] : added(running[i - 1], in[i]);
      by_key[i] = i == 0 || keys[i] != keys[i - 1] ? in[i] : added(by_key[i - 1], in[i]);
      doubled[i] = added(in[i], in[i]);
    }
    const impel_range source = PUT(sums, in, n), out = ROOM(sums, n);
    OK(impel_reduce(&total, source));
    EXPECT_ELEMENTS(impel_wrap(sums, &total, 1), n > 0 ? &running[n - 1] : &(sums){0}, 1);
    OK(impel_inclusive_scan(out, source));
    EXPECT_ELEMENTS(out, running, n);
    OK(impel_inclusive_scan(out, source, .keys = PUT(int32_t, keys, n)));
    EXPECT_ELEMENTS(out, by_key, n);
    OK(impel_transform(out, impel_plus, source, source));
    EXPECT_ELEMENTS(out, doubled, n);
  }
}

TEST(other_operators_on_structs) {
  const impel_range some = LIST(flags, {6, 3}, {3, 7}, {7, 1}), out = ROOM(flags, 3);
  OK(impel_exclusive_scan(out, some, .op = impel_times));
  EXPECT_LIST(flags, out, {1, 1}, {6, 3}, {18, 21});
  OK(impel_exclusive_scan(out, some, .op = impel_bit_and));
  EXPECT_LIST(flags, out, {UINT32_MAX, UINT32_MAX}, {6, 3}, {2, 3});
  OK(impel_reduce(out, some, .op = impel_bit_xor, .segments = LIST(int32_t, 0, 2, 2, 3)));
  EXPECT_LIST(flags, out, {5, 4}, {0, 0}, {7, 1});
  OK(impel_transform(out, impel_minus, some, LIST(flags, {1, 1}, {3, 2}, {0, 2})));
  EXPECT_LIST(flags, out, {5, 2}, {0, 5}, {7, UINT32_MAX});
  flags least;
  OK(impel_reduce(&least, some, .op = impel_min));
  EXPECT(least.low == 3 && least.high == 7);
  REFUSED(impel_reduce(ROOM(sums, 1), LIST(sums, {0}), .op = impel_bit_or), TYPE, "takes integers", "sums");
}

typedef enum spread { EVEN, SKEWED, GROWING, LATE_FLOOD, IN_RUNS } spread;

// Each row's group, below `groups`. A test's keys rise with that number.
typedef struct layout {
  size_t length, groups;
  uint32_t *of;
} layout;

static size_t group_of(spread how, size_t i, size_t length, size_t groups) {
  switch (how) {
  case EVEN: return random_below(groups);
  case SKEWED: return random_below(1 + (groups >> random_below(24))) % groups;
  case GROWING: return random_below(1 + i * groups / length);
  case LATE_FLOOD: return i < length - length / 7 ? i % 3 : i % groups;
  default: return (length - 1 - i) * groups / length;
  }
}

static layout make_layout(spread how, size_t length, size_t groups) {
  const layout made = {length, groups, HOST(uint32_t, length)};
  for (size_t i = 0; i < length; i++) made.of[i] = (uint32_t)group_of(how, i, length, groups);
  note_case("%zu rows in %zu groups, spread %d", length, groups, how);
  return made;
}

// The more multiprocessors a GPU has, the more rows it takes before it uses tables.
static size_t rows_for_tables(void) {
  const char *needs = getenv("IMPEL_TEST_NEEDS");
  return needs && strcmp(needs, "gpu") == 0 ? 1500000 : 25000;
}

// The numbers of groups lie on both sides of each table's capacity.
static bool next_layout(layout *made, size_t turn) {
  static const struct {
    spread how;
    size_t groups;
  } cases[] = {{EVEN, 1},    {EVEN, 6},      {GROWING, 20},   {EVEN, 100},         {GROWING, 230}, {GROWING, 900},
               {EVEN, 3000}, {SKEWED, 9000}, {IN_RUNS, 2000}, {LATE_FLOOD, 60000}, {EVEN, 60000}};
  end_case();
  if (turn == COUNT_OF(cases)) return false;
  const size_t length =
      rows_for_tables() + random_below(6000) + (turn % 3 == 2 ? long_length(2 * sizeof(uint64_t)) : 0);
  *made = make_layout(cases[turn].how, length, cases[turn].groups);
  return true;
}

#define EACH_LAYOUT(rows) \
  layout rows;            \
  for (size_t turn = 0; next_layout(&rows, turn); turn++)

// Groups the rows by a plain loop, and by the library. `key` and `value` may use `group`; `fold` has `a` and `b`.
#define EXPECT_GROUPS(rows, Key, key, Value, value, Total, fold, ...)                                              \
  do {                                                                                                             \
    Key *keys = HOST(Key, rows.length), *firsts = HOST(Key, rows.groups);                                          \
    Value *values = HOST(Value, rows.length);                                                                      \
    Total *totals = HOST(Total, rows.groups);                                                                      \
    bool *is_met = HOST(bool, rows.groups);                                                                        \
    for (size_t i = 0; i < rows.length; i++) {                                                                     \
      const uint32_t group = rows.of[i];                                                                           \
      keys[i] = key;                                                                                               \
      const Total a = totals[group], b = values[i] = value;                                                        \
      totals[group] = is_met[group] ? fold : b;                                                                    \
      if (!is_met[group]) firsts[group] = keys[i];                                                                 \
      is_met[group] = true;                                                                                        \
    }                                                                                                              \
    size_t expected = 0;                                                                                           \
    for (size_t group = 0; group < rows.groups; group++)                                                           \
      if (is_met[group]) firsts[expected] = firsts[group], totals[expected++] = totals[group];                     \
    const impel_range out_keys = ROOM(Key, expected), out_totals = ROOM(Total, expected), count = ROOM(size_t, 1); \
    OK(impel_reduce_by_unsorted_key(out_keys, out_totals, count, PUT(Key, keys, rows.length),                      \
                                    PUT(Value, values, rows.length), __VA_ARGS__));                                \
    EXPECT_ELEMENTS(count, &expected, 1);                                                                          \
    EXPECT_ELEMENTS(out_keys, firsts, expected);                                                                   \
    EXPECT_ELEMENTS(out_totals, totals, expected);                                                                 \
  } while (0)

TEST(integers_are_summed_by_key) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, int32_t, ((int32_t)group - 3) * 4096, int32_t, (int32_t)random_bits(), int64_t, a + b,
                .op = impel_plus);
}

TEST(keys_may_differ_only_in_their_high_bits) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, uint64_t, (uint64_t)group << 40 | UINT32_MAX, int16_t, (int16_t)random_bits(), int16_t,
                (int16_t)(a < b ? a : b), .op = impel_min);
}

TEST(structs_are_summed_by_key) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, flags, ((flags){group / 7, group % 7}), sums, random_sums(), sums, added(a, b), .op = impel_plus);
}

IMPEL_STRUCT(long_key, {
  int64_t major;
  uint64_t minor;
  float last, tag;
});

static uint64_t mixed(uint64_t word) {
  word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
  word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
  return word ^ word >> 32;
}

// The second number cancels the first in the built-in hash, so each eight groups share all of their hash.
static long_key long_key_of(uint32_t group) {
  const float sign = random_below(2) ? 1 : -1;
  return (long_key){group, mixed(group) ^ group / 8, copysignf(group / 8 % 5 ? 0 : NAN, sign), 1};
}

TEST(long_keys_may_share_their_hashes) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, long_key, rows.groups == 3000 || group < 8 ? long_key_of(group) : ((long_key){group, 1, 2, 3}),
                affine, random_affine(), affine, composed(a, b), .op = then);
}

// These are 2^32 apart or more, and their tags of 32 bits collide by chance.
TEST(wide_keys_may_share_their_tags) {
  const size_t length = place.kind == IMPEL_PLACE_DEVICE ? 20000 : 1500000;
  const layout rows = {length, length / 6, HOST(uint32_t, length)};
  for (size_t i = 0; i < length; i++) rows.of[i] = (uint32_t)random_below(rows.groups);
  EXPECT_GROUPS(rows, uint64_t, (uint64_t)group << 32 | (uint32_t)mixed(group), int64_t, (int64_t)i, int64_t, a + b,
                .op = impel_plus, .threads = 1);
}

IMPEL_STRUCT(counters, { int64_t rows, sum, unused[6]; });
IMPEL_MAP(counters, counters_of, (int64_t i), { return (counters){.rows = 1, .sum = i}; });
IMPEL_MAP(int32_t, rare_or_zero, (int64_t i), { return i % 40 == 0 ? (int32_t)i / 40 : 0; });

// A sample sees few of the rare keys, and their rows overflow the first room that the tables get.
TEST(rare_keys_may_be_many) {
  const int64_t groups = place.kind == IMPEL_PLACE_DEVICE ? 500 : 70000, length = 40 * groups;
  counters *expected = HOST(counters, groups);
  for (int64_t i = 0; i < length; i++) {
    counters *own = &expected[i % 40 == 0 ? i / 40 : 0];
    own->rows++;
    own->sum += i;
  }
  const impel_range keys = ROOM(int32_t, groups), totals = ROOM(counters, groups);
  size_t count;
  OK(impel_reduce_by_unsorted_key(keys, totals, &count, impel_map(rare_or_zero, impel_iota(length)),
                                  impel_map(counters_of, impel_iota(length))));
  EXPECT_EQ(count, groups);
  EXPECT_ELEMENTS(totals, expected, groups);
}

TEST(an_operator_gets_its_operands_in_order) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, uint16_t, (uint16_t)group, affine, random_affine(), affine, composed(a, b), .op = then);
}

// The first group is both zeroes, and the last is NaNs of any bits.
static float float_key(uint32_t group, size_t groups) {
  const uint32_t bits = (uint32_t)random_bits() | 0x7fc00000;
  float nan;
  memcpy(&nan, &bits, sizeof nan);
  return group == 0 ? copysignf(0, nan) : group == groups - 1 ? nan : (float)group;
}

TEST(equal_floats_are_one_key_with_the_bits_of_the_first) {
  EACH_LAYOUT(rows)
  EXPECT_GROUPS(rows, float, float_key(group, rows.groups), float, group == 1 ? -0.0F : (float)random_below(5), float,
                a + b, .op = impel_plus);
}

// NaNs go last, and of two zeroes the first stays.
static double odd_double(void) {
  return (const double[]){0.0, -0.0, NAN, -NAN, 1, -1, 0.0, -0.0}[random_below(8)] * (double)(1 + random_below(3));
}

TEST(extremes_follow_the_built_in_order) {
  EACH_LAYOUT(rows) {
    if (turn % 2)
      EXPECT_GROUPS(rows, uint32_t, group, double, odd_double(), double, (b < a || (isnan(a) && !isnan(b)) ? b : a),
                    .op = impel_min);
    else
      EXPECT_GROUPS(rows, uint32_t, group, int32_t, (int32_t)random_bits(), int32_t, (a < b ? b : a), .op = impel_max);
  }
}

IMPEL_MAP(padded_key, key_of_row, (int64_t i), { return (padded_key){(int8_t)(i % 3 - 1), (uint32_t)(i % 2)}; });

TEST(lazy_rows_and_short_outputs) {
  enum { LENGTH = 60000 };
  const impel_range keys = impel_map(key_of_row, impel_iota(LENGTH)), groups = ROOM(padded_key, 6),
                    totals = ROOM(int64_t, 6);
  size_t count;
  OK(impel_reduce_by_unsorted_key(groups, totals, &count, keys, impel_iota(LENGTH)));
  EXPECT_EQ(count, 6);
  int64_t expected[6] = {0};
  for (int64_t i = 0; i < LENGTH; i++) expected[i % 3 * 2 + i % 2] += i;
  EXPECT_ELEMENTS(totals, expected, 6);
  const padded_key *found = fetched(groups);
  for (int k = 0; k < 6; k++) EXPECT(found[k].major == k / 2 - 1 && found[k].minor == (uint32_t)k % 2);
  REFUSED(impel_reduce_by_unsorted_key(groups, impel_slice(totals, 0, 5), &count, keys, impel_iota(LENGTH)), BOUNDS,
          "6");
}

IMPEL_MAP(sums, one_row, (int64_t i), { return (sums){.rows = 1}; });

TEST(outputs_that_size_themselves_follow_the_groups) {
  enum { LENGTH = 1 << 21 };
  SKIP_IF(place.kind != IMPEL_PLACE_DEVICE, "only a device has a limit");
  const impel_range keys = PUT(uint8_t, HOST(uint8_t, LENGTH), LENGTH);
  IMPEL_SCOPED impel_range groups = {0}, totals = {0};
  size_t count;
  OK(impel_set_memory_limit(place, LENGTH * sizeof(sums) / 2));
  const impel_status status =
      impel_reduce_by_unsorted_key(&groups, &totals, &count, keys, impel_map(one_row, impel_iota(LENGTH)));
  OK(impel_set_memory_limit(place, SIZE_MAX));
  OK(status);
  EXPECT(impel_length(groups) == 1 && ((const sums *)fetched(totals))->rows == LENGTH);
}

static void expect_repeatable_sums(layout rows) {
  float *values = HOST(float, rows.length);
  double *exact = HOST(double, rows.groups);
  for (size_t i = 0; i < rows.length; i++) exact[rows.of[i]] += values[i] = 0.1F + (float)random_below(1000) / 777;
  const impel_range keys = ROOM(uint32_t, rows.groups), totals = ROOM(float, rows.groups);
  const float *first = NULL;
  for (int threads = 1; threads <= 3; threads += 2) {
    size_t count;
    OK(impel_reduce_by_unsorted_key(keys, totals, &count, PUT(uint32_t, rows.of, rows.length),
                                    PUT(float, values, rows.length), .threads = threads));
    if (!first) first = fetched(totals);
    EXPECT_ELEMENTS(totals, first, count);
    const uint32_t *groups = fetched(keys);
    for (size_t k = 0; k < count; k++) EXPECT(fabs(first[k] / exact[groups[k]] - 1) < 1e-5);
  }
}

TEST(sums_of_floats_repeat_and_are_close) { EACH_LAYOUT(rows) expect_repeatable_sums(rows); }

TEST(distinct_elements_come_in_order) {
  EACH_LAYOUT(rows) {
    float *in = HOST(float, rows.length), *firsts = HOST(float, rows.groups);
    bool *is_met = HOST(bool, rows.groups);
    for (size_t i = rows.length; i-- > 0; is_met[rows.of[i]] = true)
      firsts[rows.of[i]] = in[i] = float_key(rows.of[i], rows.groups);
    size_t expected = 0;
    for (size_t group = 0; group < rows.groups; group++)
      if (is_met[group]) firsts[expected++] = firsts[group];
    const impel_range data = PUT(float, in, rows.length), count = ROOM(size_t, 1);
    OK(impel_distinct(data, count, data));
    EXPECT_ELEMENTS(count, &expected, 1);
    EXPECT_ELEMENTS(data, firsts, expected);
  }
}

IMPEL_LESS(by_last_digit, (int32_t a, int32_t b), { return a % 10 < b % 10; });
IMPEL_EQUAL(same_last_digit, (int32_t a, int32_t b), { return a % 10 == b % 10; });

TEST(distinct_takes_an_order_and_sizes_its_output) {
  const impel_range in = LIST(int32_t, 13, 21, 3, 13, 11);
  IMPEL_SCOPED impel_range all = {0}, few = {0}, none = {0};
  size_t count;
  OK(impel_distinct(&all, &count, in));
  EXPECT_LIST(int32_t, all, 3, 11, 13, 21);
  OK(impel_distinct(&few, &count, in, .less = by_last_digit, .equal = same_last_digit));
  EXPECT_LIST(int32_t, few, 21, 13);
  OK(impel_distinct(&none, &count, impel_slice(in, 0, 0)));
  EXPECT(count == 0 && impel_length(few) == 2 && impel_length(all) == 4);
  REFUSED(impel_distinct(ROOM(int32_t, 3), &count, in), BOUNDS, "4");
  REFUSED(impel_distinct(in, &count, in, .less = by_last_digit), ARGUMENT, "both or neither");
}

TEST(bins_fold_their_values) {
  EACH_LENGTH(n, sizeof(affine)) {
    const size_t bins = (const size_t[]){1, 50, 7001}[turn % 3];
    const affine start = {3, 5};
    int32_t *in = HOST(int32_t, n), *weights = HOST(int32_t, n);
    int64_t *totals = HOST(int64_t, bins);
    affine *steps = HOST(affine, n), *folds = HOST(affine, bins);
    for (size_t bin = 0; bin < bins; bin++) folds[bin] = start;
    for (size_t i = 0; i < n; i++) {
      in[i] = (int32_t)random_below(bins + 4) - 2;
      weights[i] = (int32_t)random_bits();
      steps[i] = random_affine();
      if (in[i] < 0 || in[i] >= (int32_t)bins) continue;
      totals[in[i]] += weights[i];
      folds[in[i]] = composed(folds[in[i]], steps[i]);
    }
    const impel_range source = PUT(int32_t, in, n), masses = ROOM(int64_t, bins), out = ROOM(affine, bins);
    OK(impel_histogram(masses, source, 0, bins, .values = PUT(int32_t, weights, n)));
    EXPECT_ELEMENTS(masses, totals, bins);
    OK(impel_histogram(out, source, 0, bins, .values = PUT(affine, steps, n), .op = then,
                       .init = impel_value(affine, 3, 5)));
    EXPECT_ELEMENTS(out, folds, bins);
  }
}

TEST(empty_bins_hold_the_start) {
  const impel_range in = LIST(float, 0.5F, NAN, 2.5F, 0.25F, 9), values = LIST(float, 1, 2, 3, 4, 5),
                    out = ROOM(float, 3);
  OK(impel_histogram_by_edges(out, in, LIST(double, 0, 1, 2, 3), .values = values, .op = impel_max));
  EXPECT_LIST(float, out, 4, -INFINITY, 3);
  REFUSED(impel_histogram(out, in, 0, 3, .op = impel_max), ARGUMENT, "`.values`");
  REFUSED(impel_histogram(out, in, 0, 3, .values = impel_slice(values, 0, 4)), BOUNDS, "values");
  REFUSED(impel_histogram(ROOM(affine, 3), in, 0, 3, .values = ROOM(affine, 5), .op = then), ARGUMENT, "`.init");
}

// A GPU partitions keys that overflow its tables.
#define LONG_LAYOUT(rows, how, share) \
  const layout rows = make_layout(how, 2 * rows_for_tables() + random_below(3000), 2 * rows_for_tables() / (share))

TEST(many_groups_are_summed_by_atomics) {
  LONG_LAYOUT(rows, EVEN, 5);
  EXPECT_GROUPS(rows, int32_t, (int32_t)group - 3, int32_t, (int32_t)random_bits(), int64_t, a + b, .op = impel_plus);
}

TEST(many_groups_keep_the_order_of_operands) {
  LONG_LAYOUT(rows, SKEWED, 5);
  EXPECT_GROUPS(rows, uint64_t, (uint64_t)group << 40, affine, random_affine(), affine, composed(a, b), .op = then);
}

TEST(many_groups_keep_the_bits_of_first_keys) {
  LONG_LAYOUT(rows, EVEN, 15);
  EXPECT_GROUPS(rows, float, float_key(group, rows.groups), int64_t, (int64_t)random_bits(), int64_t, a > b ? a : b,
                .op = impel_max);
}

TEST(too_many_groups_for_tables_are_sorted) {
  LONG_LAYOUT(rows, EVEN, 1);
  EXPECT_GROUPS(rows, uint32_t, group, uint32_t, (uint32_t)random_bits(), uint32_t, a < b ? a : b, .op = impel_min);
}
