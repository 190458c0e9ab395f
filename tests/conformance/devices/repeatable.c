// The bits of a fold on host data do not depend on how much of it fits the device at once.
#include "ways.h"

#include <math.h>
#include <string.h>

IMPEL_STRUCT(line, { float slope, offset; });
IMPEL_OP(line, then, (line f, line g), { return (line){f.slope * g.slope, f.offset * g.slope + g.offset}; });
IMPEL_MAP(int32_t, scattered_key, (int64_t i), { return (int32_t)(i * 7919 % 5003); });

enum { LENGTH = 150001, GROUPS = 5003, BINS = 7, TINY_LIMIT = 400 << 10 };

// Most are 0, so a sum that is grouped in two ways shows as a fall.
static float *random_addends(size_t length) {
  float *numbers = HOST(float, length);
  for (size_t i = 0; i < length; i++) numbers[i] = random_below(3) ? 0 : (float)random_below(1 << 24) / 3e5F;
  return numbers;
}

static void expect_rising_sums(const float *sums, const float *numbers, size_t length, double start) {
  for (size_t i = 0; i < length; i++) {
    start += numbers[i];
    EXPECT(fabs(sums[i] - start) <= 1e-4 * start && (i == 0 || sums[i] >= sums[i - 1]));
  }
}

typedef struct outcome {
  float sum, running[LENGTH], by_key[GROUPS], by_bin[BINS];
  line composed;
} outcome;

static outcome *fold_within(size_t limit, const float *numbers, const line *lines) {
  outcome *got = HOST(outcome, 1);
  const impel_range in = impel_wrap(float, numbers, LENGTH), keys = impel_map(scattered_key, impel_iota(LENGTH));
  size_t count;
  OK(impel_set_memory_limit(place, limit));
  OK(impel_reduce(&got->sum, in, .on = place));
  OK(impel_inclusive_scan(impel_wrap(float, got->running, LENGTH), in, .on = place));
  OK(impel_reduce(&got->composed, impel_wrap(line, lines, LENGTH), .op = then, .on = place));
  OK(impel_reduce_by_unsorted_key(impel_discard(int32_t, GROUPS), impel_wrap(float, got->by_key, GROUPS), &count, keys,
                                  in, .on = place));
  OK(impel_histogram(impel_wrap(float, got->by_bin, BINS), keys, 0, GROUPS, .values = in, .on = place));
  OK(impel_set_memory_limit(place, SIZE_MAX));
  return got;
}

TEST(float_folds_have_the_same_bits_in_any_memory) {
  const float *numbers = random_addends(LENGTH);
  line *lines = HOST(line, LENGTH), composed = {1, 0};
  for (size_t i = 0; i < LENGTH; i++) {
    lines[i] = (line){random_below(2) ? -1 : 1, (float)random_below(5)};
    composed = (line){composed.slope * lines[i].slope, composed.offset * lines[i].slope + lines[i].offset};
  }
  const outcome *whole = fold_within(SIZE_MAX, numbers, lines);
  expect_rising_sums(whole->running, numbers, LENGTH, 0);
  EXPECT(fabsf(whole->sum - whole->running[LENGTH - 1]) <= 1e-4 * whole->sum);
  EXPECT(whole->composed.slope == composed.slope && whole->composed.offset == composed.offset);
  for (size_t limit = TINY_LIMIT; limit < 2 << 20; limit *= 2)
    EXPECT(memcmp((const char *)fold_within(limit, numbers, lines), (const char *)whole, sizeof *whole) == 0);
}

// Only data of more than 32 MiB is cut. Every other float is skipped, which halves the work.
TEST(long_float_scans_have_the_same_bits_in_any_memory) {
  enum { N = 5 << 20 };
  const float *numbers = random_addends(N);
  float *spaced = HOST(float, 2 * (size_t)N), *sums[] = {HOST(float, N), HOST(float, N)};
  const impel_range in = impel_stride(impel_wrap(float, spaced, 2 * (size_t)N), 2);
  OK(impel_copy(in, impel_wrap(float, numbers, N)));
  for (int k = 0; k < 2; k++) {
    OK(impel_set_memory_limit(place, k == 0 ? TINY_LIMIT : SIZE_MAX));
    OK(impel_inclusive_scan(impel_wrap(float, sums[k], N), in, .on = place));
  }
  expect_rising_sums(sums[0], numbers, N, 0);
  EXPECT(memcmp((const char *)sums[0], (const char *)sums[1], N * sizeof(float)) == 0);
}

// A grouping is cut only above 512 MiB. Its rows count, so wide values that are made from bytes get there quickly.
IMPEL_STRUCT(wide_terms, { double terms[15]; });
IMPEL_MAP(wide_terms, terms_of, (uint8_t byte), { return (wide_terms){{byte / 3.0, [14] = 1}}; });
IMPEL_MAP(uint8_t, last_digit, (uint8_t byte), { return byte % 10; });

TEST(long_float_groupings_have_the_same_bits_in_any_memory) {
  enum { N = (4 << 20) + 1001, DIGITS = 10, LIMIT = 64 << 20 };
  uint8_t *bytes = HOST(uint8_t, N), keys[DIGITS];
  int64_t totals[DIGITS] = {0}, lengths[DIGITS] = {0};
  for (size_t i = 0; i < N; i++) {
    bytes[i] = i < N - 5 ? (uint8_t)(i * 2654435761U >> 24) | 1 : 2 * (i % 5); // the even keys come last
    totals[bytes[i] % DIGITS] += bytes[i];
    lengths[bytes[i] % DIGITS]++;
  }
  const impel_range in = impel_wrap(uint8_t, bytes, N);
  wide_terms sums[2][DIGITS];
  for (int k = 0; k < 2; k++) {
    size_t count;
    OK(impel_set_memory_limit(place, k == 0 ? LIMIT : SIZE_MAX));
    OK(impel_reduce_by_unsorted_key(impel_wrap(uint8_t, keys, DIGITS), impel_wrap(wide_terms, sums[k], DIGITS), &count,
                                    impel_map(last_digit, in), impel_map(terms_of, in), .on = place));
    EXPECT_EQ(count, DIGITS);
    for (int key = 0; key < DIGITS; key++) {
      EXPECT(keys[key] == key && sums[k][key].terms[14] == (double)lengths[key]);
      EXPECT(fabs(3 * sums[k][key].terms[0] - (double)totals[key]) <= 1e-9 * (double)totals[key]);
    }
  }
  EXPECT(memcmp((const char *)sums[0], (const char *)sums[1], sizeof *sums) == 0);
}

TEST(sums_of_floats_from_zero_up_never_fall_between_shards) {
  enum { N = 3000 };
  for (int round = 0; round < 16 && enter_way(SHARDED); round++) {
    const float *numbers = random_addends(N);
    const impel_range data = SPREAD(float, numbers, N);
    OK(round % 2 ? impel_inclusive_scan(data, data) : impel_exclusive_scan(data, data, .init = impel_value(float, 7)));
    const float *sums = fetched(data);
    expect_rising_sums(round % 2 ? sums : sums + 1, numbers, N - 1, round % 2 ? 0 : 7);
  }
  enter_way(WAYS);
}
