// Values keep their meaning between types: a call converts once, at the end, and integers do not pass through double.
#include "arrays.h"

#include <math.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

TEST(a_narrow_result_is_converted_last) {
  int sum, least, any;
  OK(impel_reduce(&sum, impel_constant(0.75, 1000), .on = place));
  OK(impel_reduce(&least, LIST(int64_t, 5, 3000000000), .op = impel_min));
  OK(impel_reduce(&any, LIST(int64_t, INT64_C(1) << 32), .op = impel_logical_or));
  EXPECT(sum == 750 && least == 5 && any == 1);
  OK(impel_reduce(&least, ROOM(int64_t, 0), .op = impel_min));
  EXPECT_EQ(least, INT32_MAX);
  bool is_set;
  OK(impel_reduce(&is_set, LIST(int32_t, 1, -1)));
  EXPECT(!is_set);
}

TEST(narrow_outputs_match_a_wide_loop) {
  EACH_LENGTH(n, sizeof(double)) {
    float *in = HOST(float, n);
    int32_t *sums = HOST(int32_t, n);
    double running = 0;
    for (size_t i = 0; i < n; i++) sums[i] = (int32_t)(running += in[i] = (float)random_below(64) / 8 - 3);
    const impel_range source = PUT(float, in, n), out = ROOM(int32_t, n), total = ROOM(int32_t, 1);
    OK(impel_inclusive_scan(out, source));
    EXPECT_ELEMENTS(out, sums, n);
    OK(impel_reduce(total, source));
    EXPECT_LIST(int32_t, total, (int32_t)running);
  }
}

TEST(segments_and_keys_convert_last_too) {
  const impel_range halves = LIST(float, 1.5F, 2.5F, 3.5F, 4.5F), keys = LIST(int32_t, 7, 7, 2, 2),
                    out = ROOM(int32_t, 4);
  OK(impel_reduce(out, halves, .segments = LIST(int64_t, 0, 2, 2, 4)));
  EXPECT_LIST(int32_t, out, 4, 0, 8);
  size_t count;
  OK(impel_reduce_by_key(ROOM(int32_t, 4), out, &count, keys, halves));
  EXPECT_LIST(int32_t, out, 4, 8);
  OK(impel_reduce_by_unsorted_key(ROOM(int32_t, 4), out, &count, keys, halves));
  EXPECT_LIST(int32_t, out, 8, 4);
  OK(impel_exclusive_scan(out, LIST(double, 3.5, -2.5, 9), .op = impel_min));
  EXPECT_LIST(int32_t, out, INT32_MAX, 3, -2);
}

TEST(differences_are_taken_in_the_wider_type) {
  const impel_range wide = ROOM(int32_t, 4), real = ROOM(double, 2);
  OK(impel_adjacent_difference(wide, LIST(int8_t, 90, 70, 60, -128)));
  EXPECT_LIST(int32_t, wide, 90, -20, -10, -188);
  OK(impel_adjacent_difference(real, LIST(uint32_t, 5, 3)));
  EXPECT_LIST(double, real, 5, -2);
  OK(impel_adjacent_difference(wide, LIST(double, 0.75, 1.25)));
  EXPECT_LIST(int32_t, wide, 0, 0);
}

TEST(init_may_be_a_bare_number) {
  const impel_range negative = LIST(int32_t, -5, -3, -9);
  const int zero = 0;
  int largest;
  OK(impel_reduce(&largest, negative, .op = impel_max, .init = 0));
  EXPECT_EQ(largest, 0);
  OK(impel_reduce(&largest, negative, .init = zero - 1, .op = impel_max));
  EXPECT_EQ(largest, -1);
  OK(impel_reduce(&largest, negative, .op = impel_max, .init = (impel_value){0})); // a value that was left out
  EXPECT_EQ(largest, -3);
  double sum;
  OK(impel_reduce(&sum, negative, .init = 0.5));
  EXPECT(sum == -16.5);
  uint64_t bits;
  OK(impel_reduce(&bits, LIST(uint64_t, 2), .op = impel_bit_xor, .init = UINT64_MAX));
  EXPECT(bits == UINT64_MAX - 2);
}

TEST(init_is_not_narrowed) {
  uint8_t least;
  OK(impel_reduce(&least, LIST(uint8_t, 250, 240), .op = impel_min, .init = 1000));
  EXPECT_EQ(least, 240);
  int sum;
  OK(impel_reduce(&sum, LIST(int32_t, 2, 3), .init = -0.5));
  EXPECT_EQ(sum, 4);
  int64_t time;
  REFUSED(impel_reduce(&time, LIST(int64_t, 1), .op = impel_min, .init = INFINITY), TYPE, "no type holds both");
}

TEST(sequences_of_fractions) {
  const impel_range out = ROOM(double, 3);
  OK(impel_copy(out, impel_sequence(0.5, 0.25, 3)));
  EXPECT_LIST(double, out, 0.5, 0.75, 1);
  EXPECT(impel_element_type(impel_sequence(1, -2, 3)) == impel_type_of(int64_t));
}

TEST(large_integers_fall_in_the_right_bins) {
  const int64_t start = 1790000000000000000;
  const impel_range times = owned(impel_clone(place, impel_sequence(start - 50, 1, 500))), counts = ROOM(int64_t, 4);
  OK(impel_histogram_by_edges(counts, times, impel_sequence(start, 100, 5)));
  EXPECT_LIST(int64_t, counts, 100, 100, 100, 100);
  OK(impel_histogram(counts, times, start, start + 400));
  EXPECT_LIST(int64_t, counts, 100, 100, 100, 100);
  OK(impel_histogram_by_edges(counts, times, LIST(double, 0, 1.79e18, INFINITY)));
  EXPECT_LIST(int64_t, counts, 50, 450);
  const uint64_t half = UINT64_C(1) << 63;
  OK(impel_histogram(counts, LIST(uint64_t, 0, half - 1, half, UINT64_MAX, UINT64_MAX), 0, 0x1p64));
  EXPECT_LIST(int64_t, counts, 1, 1, 1, 2);
}

TEST(wide_integer_bins_match_exact_division) {
  __extension__ typedef __int128 wide;
  enum { LENGTH = 300 };
  for (int round = 0; round < 40; round++) {
    const int64_t low = (int64_t)random_bits() / 2, width = (int64_t)(random_bits() >> (2 + random_below(55))) + 1;
    const size_t bins = 1 + random_below(20);
    int64_t in[LENGTH], *expected = HOST(int64_t, bins);
    for (int i = 0; i < LENGTH; i++) { // right beside the edges
      in[i] = low + (int64_t)((wide)width * random_below(bins + 1) / bins) + (int64_t)random_below(5) - 2;
      if (in[i] >= low && in[i] - low < width) expected[(wide)(in[i] - low) * bins / width]++;
    }
    const impel_range counts = ROOM(int64_t, bins);
    OK(impel_histogram(counts, PUT(int64_t, in, LENGTH), low, low + width));
    EXPECT_ELEMENTS(counts, expected, bins);
    end_case();
  }
}

// In quarters, all ends are integers.
TEST(bins_of_128_bits_match_exact_division) {
  enum { LENGTH = 100 };
  for (int round = 0; round < 20; round++, end_case()) {
    const __int128_t low = (int64_t)random_bits() >> 12, high = (__int128_t)(random_bits() >> 12 | 1ULL << 51)
                                                                << (4 + 3 * round);
    const size_t bins = 1 + random_below(20);
    __int128_t in[LENGTH];
    int64_t *expected = HOST(int64_t, bins);
    for (int i = 0; i < LENGTH; i++) {
      in[i] = (low + (high - low) * (int)random_below(bins + 1) / (int)bins) / 4 + (int)random_below(5) - 2;
      if (4 * in[i] >= low && 4 * in[i] < high) expected[(4 * in[i] - low) * (int)bins / (high - low)]++;
    }
    const impel_range counts = ROOM(int64_t, bins), wide = PUT(__int128_t, in, LENGTH);
    OK(impel_histogram(counts, round < 4 ? impel_cast(int64_t, wide) : wide, (double)low / 4, (double)high / 4));
    EXPECT_ELEMENTS(counts, expected, bins);
  }
  const __uint128_t half = (__uint128_t)1 << 127;
  const impel_range counts = ROOM(int64_t, 2), keys = LIST(__uint128_t, 0, half - 1, half, 2 * half - 1, half + 1);
  OK(impel_histogram(counts, keys, 0, 0x1p128));
  EXPECT_LIST(int64_t, counts, 2, 3);
  OK(impel_histogram_by_edges(counts, keys, LIST(__uint128_t, 1, half, half + 2)));
  EXPECT_LIST(int64_t, counts, 1, 2);
  REFUSED(impel_histogram_by_edges(counts, keys, LIST(double, 0, 1, 2)), TYPE, "no type holds both");
}

TEST(long_doubles_fall_in_the_right_bins) {
  SKIP_IF(place.kind != IMPEL_PLACE_HOST, "a GPU has no long double");
  const impel_range counts = ROOM(int64_t, 2);
  OK(impel_histogram(counts, LIST(long double, 0.5L - 0x1p-60L, 1 - 0x1p-60L), 0, 1));
  EXPECT_LIST(int64_t, counts, 1, 1);
}

TEST(built_in_maps_keep_their_values) {
  const impel_range out = ROOM(int64_t, 1), large = LIST(int32_t, 2000000000);
  OK(impel_transform(out, impel_plus, large, large));
  EXPECT_LIST(int64_t, out, 4000000000);
  OK(impel_copy(out, impel_map(impel_min, LIST(int32_t, -1), LIST(uint32_t, 1))));
  EXPECT_LIST(int64_t, out, -1);
}

TEST(totals_that_size_themselves_have_room_to_grow) {
  IMPEL_SCOPED impel_range sums = {0}, products = {0};
  const impel_range keys = LIST(int, 1, 1), nowhere = impel_discard(int, 1);
  size_t count;
  OK(impel_reduce_by_key(nowhere, &sums, &count, keys, impel_cast(impel_float16, LIST(float, 60000, 8192))));
  EXPECT_LIST(float, sums, 68192);
  OK(impel_reduce_by_key(nowhere, &products, &count, keys, LIST(int8_t, 100, 100), .op = impel_times));
  EXPECT_LIST(int64_t, products, 10000);
}

TEST(positions_and_exact_starts_are_never_rounded) {
  const impel_range past = LIST(__int128_t, 0, ((__int128_t)1 << 64) + 1), numbers = LIST(double, 1, 2);
  double sum;
  REFUSED(impel_gather(ROOM(double, 2), numbers, past), TYPE, "up to 64 bits");
  REFUSED(impel_reduce(ROOM(double, 1), numbers, .segments = past), TYPE, "up to 64 bits");
  REFUSED(impel_argsort(ROOM(impel_bfloat16, 258), impel_iota(258)), TYPE, "257");
  REFUSED(impel_reduce(&sum, numbers, .op = impel_exact_plus, .init = (INT64_C(1) << 53) + 1), TYPE, "not be exact");
}

TEST(any_byte_but_zero_is_true) {
  enum { LENGTH = 6000 };
  static const uint8_t pattern[] = {0, 2, 255, 0, 1, 128};
  uint8_t *bytes = HOST(uint8_t, LENGTH);
  for (size_t i = 0; i < LENGTH; i++) bytes[i] = pattern[i % sizeof pattern];
  const impel_range mask = placed(impel_type_of(bool), bytes, LENGTH), kept = ROOM(int64_t, LENGTH);
  size_t count;
  int total;
  OK(impel_count_if(&count, mask, impel_is_true));
  EXPECT_EQ(count, 4000);
  OK(impel_count(&count, mask, impel_value(bool, true)));
  EXPECT_EQ(count, 4000);
  OK(impel_reduce(&total, mask));
  EXPECT_EQ(total, 4000);
  OK(impel_copy_if(kept, &count, impel_iota(LENGTH), impel_is_true, .keys = mask));
  EXPECT_LIST(int64_t, kept, 1, 2, 4, 5, 7);
  OK(impel_get(&total, mask, 2));
  EXPECT_EQ(total, 1);
  OK(impel_copy(kept, impel_iota(LENGTH)));
  OK(impel_sort(mask, .values = kept, .descending = true));
  EXPECT_LIST(int64_t, kept, 1, 2, 4, 5, 7);
}

TEST(long_integers_are_rounded_only_at_the_end) {
  double sum;
  OK(impel_reduce(&sum, LIST(int64_t, INT64_C(1) << 53, 1, 1)));
  EXPECT(sum == 0x1p53 + 2);
  OK(impel_reduce(&sum, LIST(uint64_t, UINT64_MAX, UINT64_MAX)));
  EXPECT(sum == 0x1p65);
  OK(impel_reduce(&sum, LIST(int64_t, 1, 2), .init = 0.5));
  EXPECT(sum == 3.5);
  const int64_t now = INT64_C(1790000000000000000);
  const impel_range gaps = ROOM(double, 3);
  OK(impel_adjacent_difference(gaps, LIST(int64_t, now, now + 1, now - 6)));
  EXPECT_LIST(double, gaps, (double)now, 1, -7);
  int64_t smallest;
  OK(impel_reduce(&smallest, LIST(uint64_t, UINT64_MAX, 5), .op = impel_min, .init = -1));
  EXPECT_EQ(smallest, -1);
}

TEST(all_nans_are_one_unsorted_key) {
  const impel_range keys = ROOM(double, 6), sums = ROOM(int64_t, 6);
  size_t count;
  OK(impel_reduce_by_unsorted_key(keys, sums, &count, LIST(double, 2, NAN, 1, -NAN, 2, NAN), impel_iota(6)));
  EXPECT_EQ(count, 3);
  EXPECT_LIST(double, keys, 1, 2, NAN);
  EXPECT_LIST(int64_t, sums, 2, 4, 9);
}

// Most addends are 0, so a sum that is grouped in two ways shows as a fall.
TEST(a_scan_of_floats_from_zero_up_never_falls) {
  EACH_LENGTH(n, sizeof(float)) {
    float *in = HOST(float, n);
    int32_t *keys = HOST(int32_t, n);
    for (size_t i = 0; i < n; i++) {
      in[i] = random_below(3) ? 0 : (float)random_below(1 << 24) / 3e5F;
      keys[i] = i == 0 ? 0 : keys[i - 1] + (random_below(n / 3 + 1) == 0);
    }
    const impel_range source = PUT(float, in, n), singles = ROOM(float, n), doubles = ROOM(double, n);
    OK(impel_inclusive_scan(singles, source));
    OK(impel_exclusive_scan(doubles, source, .init = 0.1));
    const float *sums = fetched(singles);
    const double *wide_sums = fetched(doubles);
    for (size_t i = 1; i < n; i++) EXPECT(sums[i] >= sums[i - 1] && wide_sums[i] >= wide_sums[i - 1]);
    if (n > 0) EXPECT(fabs(wide_sums[n - 1] - 0.1 + in[n - 1] - sums[n - 1]) <= 1e-4 * sums[n - 1] + 1e-9);
    OK(impel_inclusive_scan(singles, source, .keys = PUT(int32_t, keys, n)));
    sums = fetched(singles);
    for (size_t i = 1; i < n; i++) EXPECT(keys[i] == keys[i - 1] ? sums[i] >= sums[i - 1] : sums[i] == in[i]);
  }
}
