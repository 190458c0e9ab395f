#include "kits.h"

#include <math.h>

static int compare_floats(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float *sorted_floats(const float *in, size_t n) {
  float *sorted = memcpy(HOST(float, n), in, n * sizeof *in);
  qsort(sorted, n, sizeof *sorted, compare_floats);
  return sorted;
}

// Distinct, few-valued or ascending.
static float *patterned_floats(size_t n, size_t pattern) {
  float *in = HOST(float, n);
  for (size_t i = 0; i < n; i++)
    in[i] = (float)(pattern % 3 == 0 ? random_below(1 << 24) : pattern % 3 == 1 ? random_below(3) : i);
  return in;
}

TEST(top_k_is_the_start_of_a_descending_sort) {
  const kit *k = kit_of_size(16);
  EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n);
    const size_t wanted = random_below((turn % 3 ? n / 50 : n) + 1);
    const impel_range out = placed(k->type, NULL, wanted);
    OK(impel_top_k(out, placed(k->type, in, n), .less = k->by_key));
    EXPECT_ELEMENTS(out, sorted_by_key(k, in, n, true), wanted);
  }
  REFUSED(impel_top_k(ROOM(int, 3), LIST(int, 1, 2)), BOUNDS, "asks for 3", "has 2");
}

TEST(top_k_gives_values_of_the_smallest_or_largest) {
  const kit *k = kit_of_size(4);
  for (size_t round = 0; round < 8; round++, end_case()) {
    const size_t n = round < 2   ? round
                     : round < 4 ? 50
                                 : long_length(40) + (1 << 14),
                 most = 1 + random_below(round < 6 ? 99 : n);
    const bool smallest = round % 2;
    const void *in = random_elements(k, n);
    const impel_range keys = placed(k->type, in, n);
    IMPEL_SCOPED impel_range positions = {0};
    OK(impel_top_k(&positions, keys, .k = most, .smallest = smallest, .values = impel_iota(n), .less = k->by_key));
    EXPECT_EQ(impel_length(positions), most < n ? most : n);
    EXPECT_ELEMENTS(impel_permute(keys, positions), sorted_by_key(k, in, n, !smallest), impel_length(positions));
  }
  const impel_range out = ROOM(int, 3), grid = impel_shaped(LIST(int, 1, 9, 5, 4, 2, 8), 2, 3);
  OK(impel_top_k(out, LIST(int, 4, 6), .k = 3));
  EXPECT_LIST(int, out, 6, 4);
  EXPECT_UNTOUCHED(out, 2);
  OK(impel_top_k(out, grid, .axis = 0, .smallest = true, .values = LIST(int, 0, 1, 2, 3, 4, 5)));
  EXPECT_LIST(int, out, 0, 4, 2);
  impel_range unsized = {0};
  REFUSED(impel_top_k(&unsized, out), ARGUMENT, "`.k`");
  REFUSED(impel_top_k(out, grid, .k = 4), BOUNDS, "needs 4");
  REFUSED(impel_sort(out, .k = 4), ARGUMENT, "`.k = 4` has no meaning");
}

TEST(the_best_of_each_segment) {
  const kit *k = kit_of_size(4);
  for (size_t n = 0; n < long_length(40); n = 30 * n + 7, end_case()) {
    size_t count, total = 0;
    const int64_t *offsets = random_offsets(n, &count);
    const void *in = random_elements(k, n);
    void *tops = host_bytes(n * k->size);
    uint8_t *keys = HOST(uint8_t, n);
    int64_t *lowest = HOST(int64_t, count), *highest = HOST(int64_t, count);
    for (size_t i = 0; i < n; i++) keys[i] = key_at(k, in, i);
    for (size_t s = 0; s < count; s++) {
      const size_t length = (size_t)(offsets[s + 1] - offsets[s]);
      const void *sorted = sorted_by_key(k, element(k, in, (size_t)offsets[s]), length, true);
      for (size_t i = 0; i < length && i < 3; i++) put_element(k, tops, total++, sorted, i);
      lowest[s] = highest[s] = length > 0 ? offsets[s] : (int64_t)n;
      for (int64_t i = offsets[s]; i < offsets[s + 1]; i++) {
        if (keys[i] < keys[lowest[s]]) lowest[s] = i;
        if (keys[i] > keys[highest[s]]) highest[s] = i;
      }
    }
    const impel_range data = placed(k->type, in, n), cuts = PUT(int64_t, offsets, count + 1),
                      out = ROOM(int64_t, count);
    IMPEL_SCOPED impel_range best = {0};
    OK(impel_top_k(&best, data, .k = 3, .segments = cuts, .less = k->by_key));
    EXPECT_EQ(impel_length(best), total);
    EXPECT_ELEMENTS(best, tops, total);
    for (int by_order = 0; by_order < 2; by_order++) {
      const impel_range compared = by_order ? data : PUT(uint8_t, keys, n);
      const impel_function less = by_order ? k->by_key : (impel_function){0};
      OK(impel_min_element(out, compared, .segments = cuts, .less = less));
      EXPECT_ELEMENTS(out, lowest, count);
      OK(impel_max_element(out, compared, .segments = cuts, .less = less));
      EXPECT_ELEMENTS(out, highest, count);
    }
  }
  const impel_range reals = LIST(float, 9, 0, -0.0F, -NAN, NAN, -1, -2, 7), cuts = LIST(int64_t, 1, 3, 7),
                    out = ROOM(int64_t, 2);
  OK(impel_min_element(out, reals, .segments = cuts));
  EXPECT_LIST(int64_t, out, 1, 6);
  OK(impel_max_element(out, reals, .segments = cuts));
  EXPECT_LIST(int64_t, out, 1, 3);
  OK(impel_top_k(out, reals, .segments = cuts, .values = impel_iota(8)));
  EXPECT_LIST(int64_t, out, 1, 5);
  OK(impel_min_element(out, LIST(int8_t, 0, 1, -1, 5, -128, 127, 0), .segments = cuts));
  EXPECT_LIST(int64_t, out, 2, 4);
  REFUSED(impel_top_k(ROOM(float, 6), reals, .segments = cuts), BOUNDS, "3 elements of each segment", "`.k`");
}

TEST(ranks_of_numbers) {
  for (size_t round = 0; round < 9; round++, end_case()) {
    const size_t n = round < 3 ? 100 : long_length(16) + (1 << 14), few = 1 + random_below(n / 40),
                 nth = random_below(n);
    note_case("round %zu", round);
    const float *in = patterned_floats(n, round), *sorted = sorted_floats(in, n);
    const impel_range top = ROOM(float, few), front = PUT(float, in, n), split = PUT(float, in, n);
    OK(impel_top_k(top, front));
    EXPECT_ELEMENTS(impel_reversed(top), sorted + n - few, few);

    OK(impel_partial_sort(front, few));
    EXPECT_ELEMENTS(front, sorted, few);
    EXPECT(memcmp((void *)sorted_floats(fetched(front), n), (const void *)sorted, n * sizeof *in) == 0);

    OK(impel_nth_element(split, nth));
    const float *got = fetched(split);
    for (size_t i = 0; i < n; i++)
      EXPECT(i < nth ? got[i] <= sorted[nth] : i > nth ? got[i] >= sorted[nth] : got[i] == sorted[nth]);
    EXPECT(memcmp((void *)sorted_floats(got, n), (const void *)sorted, n * sizeof *in) == 0);
  }
  REFUSED(impel_nth_element(LIST(float, 1, 2), 2), BOUNDS, "is 2", "has 2");
}

TEST(argsort_leaves_the_keys) {
  const kit *const kits[] = {kit_of_size(4), kit_of_size(1000)};
  for (int choice = 0; choice < 2; choice++) EACH_LENGTH(n, 4 * kits[choice]->size) {
      const kit *k = kits[choice];
      const void *in = random_elements(k, n);
      const impel_range keys = placed(k->type, in, n), positions = ROOM(int64_t, n);
      OK(impel_argsort(positions, keys, .less = k->by_key));
      EXPECT_ELEMENTS(keys, in, n);
      const int64_t *order = fetched(positions);
      const void *expected = sorted_by_key(k, in, n, false);
      for (size_t i = 0; i < n; i++)
        EXPECT((size_t)order[i] < n && memcmp(element(k, in, (size_t)order[i]), element(k, expected, i), k->size) == 0);
    }
  REFUSED(impel_argsort(ROOM(uint8_t, 300), ROOM(int, 300)), TYPE, "299", "uint8_t");
}
