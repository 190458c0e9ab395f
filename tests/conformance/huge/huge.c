// Lengths past 2^31 and 2^32. The tests named `stored` need 12 GB of memory on the place under test.
#include "arrays.h"

#define PAST_32_BITS (((size_t)1 << 32) + 9)

IMPEL_MAP(bool, leaves_five, (int64_t i), { return i % 1000003 == 5; });
IMPEL_MAP(uint8_t, residue, (int64_t i), { return (uint8_t)(i * 37); });

static void check_filter(size_t n, size_t expected_count, int64_t expected_last) {
  const impel_range out = ROOM(int64_t, 5000);
  size_t count;
  OK(impel_copy_if(out, &count, impel_iota(n), leaves_five));
  EXPECT_EQ(count, expected_count);
  EXPECT_LIST(int64_t, impel_slice(out, count - 1, count), expected_last);
}

TEST(lazy_filter) {
  check_filter(((size_t)1 << 31) + 9, 2148, 2147006446);
  check_filter(PAST_32_BITS, 4295, 4294012887);
}

TEST(lazy_reduce) {
  uint64_t total;
  OK(impel_reduce(&total, impel_iota(PAST_32_BITS), .on = place));
  EXPECT_EQ(total, PAST_32_BITS * ((PAST_32_BITS - 1) / 2));
}

IMPEL_MAP(uint8_t, triangle, (int64_t i), { return (uint8_t)(37 * ((uint64_t)i * (uint64_t)(i + 1) / 2)); });

// 37 is odd, so every byte comes up 2^24 times, and nine of them once more.
TEST(stored_scan_scatter_and_sort) {
  const size_t n = PAST_32_BITS;
  const impel_range bytes = owned(impel_alloc(place, uint8_t, n));
  bool equal;
  OK(impel_scatter(bytes, impel_map(residue, impel_reversed(impel_iota(n))), impel_reversed(impel_iota(n))));
  EXPECT_LIST(uint8_t, impel_slice(bytes, n - 2, n), (uint8_t)(7 * 37), (uint8_t)(8 * 37));
  OK(impel_inclusive_scan(bytes, bytes));
  OK(impel_equal(&equal, bytes, impel_map(triangle, impel_iota(n))));
  EXPECT(equal);

  OK(impel_transform(bytes, residue, impel_iota(n)));
  OK(impel_sort(bytes));
  const impel_range values = ROOM(uint8_t, 256), lengths = ROOM(int64_t, 256);
  uint8_t expected_values[256];
  int64_t expected_lengths[256];
  for (int i = 0; i < 256; i++) {
    expected_values[i] = (uint8_t)i;
    expected_lengths[(uint8_t)(i * 37)] = (1 << 24) + (i < 9);
  }
  size_t runs;
  OK(impel_run_length_encode(values, lengths, &runs, bytes));
  EXPECT_ELEMENTS(values, expected_values, 256);
  EXPECT_ELEMENTS(lengths, expected_lengths, 256);
}

TEST(streamed_filter_scan_and_sort) {
  const size_t n = PAST_32_BITS;
  const impel_range bytes = owned(impel_alloc(impel_host(), uint8_t, n)), kept = ROOM(int64_t, 5000);
  OK(impel_set_memory_limit(place, (size_t)1 << 30));
  size_t count;
  OK(impel_copy_if(kept, &count, impel_iota(n), leaves_five, .on = impel_sharded()));
  EXPECT_EQ(count, 4295);
  EXPECT_LIST(int64_t, impel_slice(kept, count - 1, count), 4294012887);

  bool is_right;
  OK(impel_inclusive_scan(bytes, impel_map(residue, impel_iota(n)), .on = place));
  OK(impel_equal(&is_right, bytes, impel_map(triangle, impel_iota(n))));
  EXPECT(is_right);
  OK(impel_transform(bytes, residue, impel_iota(n), .on = place));
  OK(impel_sort(bytes, .on = place));
  OK(impel_is_sorted(&is_right, bytes));
  OK(impel_count(&count, bytes, 37, .on = place));
  EXPECT(is_right && count == (1 << 24) + 1);
  OK(impel_set_memory_limit(place, SIZE_MAX));
}
