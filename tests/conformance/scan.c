#include "kits.h"

#include <math.h>

// A new run starts at each position whose flag in `starts` is set. `starts` and `init` may be null.
static void *plain_scan(const kit *k, const void *in, size_t n, const bool *starts, const void *init, bool exclusive) {
  void *out = host_bytes(n * k->size), *total = host_bytes(k->size);
  for (size_t i = 0; i < n; i++) {
    const bool is_first = i == 0 || (starts && starts[i]);
    if (is_first && init) put_element(k, total, 0, init, 0);
    if (exclusive) put_element(k, out, i, total, 0);
    if (is_first && !init)
      put_element(k, total, 0, in, i);
    else
      k->compose_on_host(total, total, element(k, in, i));
    if (!exclusive) put_element(k, out, i, total, 0);
  }
  return out;
}

TEST(sums_of_integers) {
  EACH_LENGTH_DENSELY(n, sizeof(uint32_t)) {
    uint32_t *in = HOST(uint32_t, n), *sums = HOST(uint32_t, n + 1);
    for (size_t i = 0; i < n; i++) sums[i + 1] = sums[i] + (in[i] = (uint32_t)random_bits());
    const impel_range source = PUT(uint32_t, in, n), out = ROOM(uint32_t, n + 2);
    OK(impel_inclusive_scan(out, source));
    EXPECT_ELEMENTS(out, sums + 1, n);
    EXPECT_UNTOUCHED(out, n);
    OK(impel_exclusive_scan(source, source));
    EXPECT_ELEMENTS(source, sums, n);
  }
}

TEST(operands_stay_in_order) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *init = random_elements(k, 1);
    const impel_range source = placed(k->type, in, n), out = placed(k->type, NULL, n);
    OK(impel_inclusive_scan(out, source, .op = k->compose));
    EXPECT_ELEMENTS(out, plain_scan(k, in, n, NULL, NULL, false), n);
    const bool exclusive = turn % 3 != 0;
    if (exclusive)
      OK(impel_exclusive_scan(source, source, .op = k->compose, .init = impel_value_at(k->type, init)));
    else
      OK(impel_inclusive_scan(source, source, .op = k->compose, .init = impel_value_at(k->type, init)));
    EXPECT_ELEMENTS(source, plain_scan(k, in, n, NULL, init, exclusive), n);
  }
}

TEST(by_key) {
  const kit *labels = kit_of_size(3);
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n), *init = random_elements(k, 1);
    const void *keys = random_runs(labels, n, turn % 2 ? 8 : n / 3 + 1);
    bool *starts = HOST(bool, n);
    for (size_t i = 1; i < n; i++) starts[i] = key_at(labels, keys, i) != key_at(labels, keys, i - 1);
    const impel_range source = placed(k->type, in, n), out = placed(k->type, NULL, n),
                      key_range = placed(labels->type, keys, n);
    OK(impel_inclusive_scan(out, source, .op = k->compose, .keys = key_range, .equal = labels->same_key));
    EXPECT_ELEMENTS(out, plain_scan(k, in, n, starts, NULL, false), n);
    OK(impel_exclusive_scan(source, source, .op = k->compose, .keys = key_range, .equal = labels->same_key,
                            .init = impel_value_at(k->type, init)));
    EXPECT_ELEMENTS(source, plain_scan(k, in, n, starts, init, true), n);
  }
}

static void check_segments(const kit *k, size_t n, const int64_t *offsets, size_t count) {
  const void *in = random_elements(k, n), *init = random_elements(k, 1);
  bool *starts = HOST(bool, n + 1);
  for (size_t s = 0; s < count; s++) starts[offsets[s]] = true;
  const impel_range source = placed(k->type, in, n), out = placed(k->type, NULL, n),
                    segments = PUT(int64_t, offsets, count + 1);
  OK(impel_inclusive_scan(out, source, .op = k->compose, .segments = segments));
  EXPECT_ELEMENTS(out, plain_scan(k, in, n, starts, NULL, false), n);
  OK(impel_exclusive_scan(out, source, .op = k->compose, .segments = segments, .init = impel_value_at(k->type, init)));
  EXPECT_ELEMENTS(out, plain_scan(k, in, n, starts, init, true), n);
}

TEST(by_segments) {
  const kit *const kits[] = {kit_of_size(4), kit_of_size(1000)};
  for (int choice = 0; choice < 2; choice++) EACH_LENGTH(n, kits[choice]->size) {
      size_t count;
      const int64_t *offsets = random_offsets(n, &count);
      check_segments(kits[choice], n, offsets, count);
    }
}

TEST(crowds_of_empty_segments) {
  enum { COUNT = 20000, MEAN_CROWD = 300 };
  int64_t *offsets = HOST(int64_t, COUNT + 1);
  for (size_t s = 1; s <= COUNT; s++)
    offsets[s] = offsets[s - 1] + (random_below(MEAN_CROWD) ? 0 : random_below(2) ? 1 : (int64_t)random_below(999));
  check_segments(kit_of_size(4), (size_t)offsets[COUNT], offsets, COUNT);
}

TEST(elements_outside_all_segments_are_left_alone) {
  const impel_range data = LIST(int, 1, 2, 3, 4, 5, 6);
  OK(impel_inclusive_scan(data, data, .segments = LIST(int64_t, 1, 3, 3, 5)));
  EXPECT_LIST(int, data, 1, 2, 5, 4, 9, 6);
}

// A GPU checks the offsets in the same job that scans, which must then write nothing.
TEST(a_gap_at_either_end_or_one_bad_offset_is_noticed) {
  enum { COUNT = 4096, STEP = 17, N = COUNT * STEP + 1 };
  int *ones = HOST(int, N), *sums = HOST(int, N);
  int64_t *offsets = HOST(int64_t, COUNT + 1);
  for (int first = 0; first < 2; first++) {
    for (int i = 0; i < N; i++) ones[i] = 1, sums[i] = i < first ? 1 : (i - first) % STEP + 1;
    for (int s = 0; s <= COUNT; s++) offsets[s] = first + s * STEP;
    const impel_range data = PUT(int, ones, N);
    OK(impel_inclusive_scan(data, data, .segments = PUT(int64_t, offsets, COUNT + 1)));
    EXPECT_ELEMENTS(data, sums, N);
  }
  offsets[0] = offsets[COUNT - 9] = 0;
  const impel_range data = PUT(int, ones, N);
  REFUSED(impel_inclusive_scan(data, data, .segments = PUT(int64_t, offsets, COUNT + 1)), BOUNDS, "segment 4086");
  EXPECT_ELEMENTS(data, ones, N);
}

TEST(the_accumulator_has_the_type_of_the_output) {
  const impel_range out = ROOM(int64_t, 4);
  OK(impel_exclusive_scan(out, LIST(int64_t, 3000000000, 2000000000, 7, 1), .init = impel_value(int, 0)));
  EXPECT_LIST(int64_t, out, 0, 3000000000, 5000000000, 5000000007);
  OK(impel_inclusive_scan(out, LIST(uint8_t, 200, 200, 200, 200)));
  EXPECT_LIST(int64_t, out, 200, 400, 600, 800);
}

TEST(running_maximum_starts_from_the_lowest_value) {
  const impel_range out = ROOM(int16_t, 4);
  OK(impel_exclusive_scan(out, LIST(int16_t, -5, -7, 3, 1), .op = impel_max));
  EXPECT_LIST(int16_t, out, INT16_MIN, -5, -5, 3);
}

TEST(misaligned_memory) {
  enum { N = 10007 };
  int32_t *in = HOST(int32_t, N + 3), last;
  for (int i = 0; i < N + 3; i++) in[i] = i % 9;
  const impel_range out = ROOM(int32_t, N), all = owned(impel_clone(place, impel_wrap(int32_t, in, N + 3)));
  OK(impel_inclusive_scan(out, impel_slice(all, 3, N + 3)));
  OK(impel_get(&last, out, N - 1));
  EXPECT_EQ(last, 40030);
}

// Any tree of partial sums stays within 0.01% here, where one running float ends 2% off.
TEST(float_scans_repeat_bit_for_bit) {
  const bool is_full = long_length(sizeof(float)) > 500000;
  const size_t n = is_full ? 2000003 : long_length(sizeof(float));
  const impel_range in = ROOM(float, n), out = ROOM(float, n);
  OK(impel_fill(in, 0.3F));
  OK(impel_inclusive_scan(out, in));
  const float *first = fetched(out);
  EXPECT(fabs(first[n - 1] / ((double)n * 0.3F) - 1) < 1e-4);
  float *again = HOST(float, n);
  for (int round = 1; round < (is_full ? 50 : 4); round++) {
    OK(impel_inclusive_scan(out, in, .threads = 1 + round % 5));
    OK(impel_copy(impel_wrap(float, again, n), out));
    EXPECT(memcmp((const void *)first, (const void *)again, n * sizeof(float)) == 0);
  }
}

TEST(offsets_from_lengths) {
  const impel_range lengths = LIST(int, 3, 0, 5, 2), out = ROOM(int64_t, 5);
  REFUSED(impel_offsets(impel_slice(out, 0, 4), lengths), BOUNDS, "needs 5, has 4");
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_offsets(out, lengths));
  EXPECT_LIST(int64_t, out, 0, 3, 3, 8, 10);
  REFUSED(impel_offsets(out, LIST(int, 3, -1)), BOUNDS, "length [1] is -1");
  REFUSED(impel_offsets(ROOM(int8_t, 3), LIST(int, 100, 100)), TYPE, "200", "int8_t");
}
