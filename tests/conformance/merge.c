#include "kits.h"

typedef struct sorted_pair {
  const void *first, *second;
  size_t first_length, second_length;
  impel_range left, right;
} sorted_pair;

static sorted_pair random_pair(const kit *k, size_t n, size_t turn, bool descending) {
  const size_t split = turn % 4 ? random_below(n + 1) : n / 50;
  const void *first = sorted_by_key(k, random_runs(k, split, 1 + turn % 2 * (n / 90)), split, descending);
  const void *second = sorted_by_key(k, random_runs(k, n - split, 1 + turn % 3 * (n / 90)), n - split, descending);
  return (sorted_pair){
      first, second, split, n - split, placed(k->type, first, split), placed(k->type, second, n - split)};
}

// Walks both ranges, and keeps what is only in the first, only in the second, or in both.
static size_t plain_set(const kit *k, void *out, const sorted_pair *in, bool keeps_first, bool keeps_second,
                        bool keeps_both) {
  size_t i = 0, j = 0, count = 0;
  while (i < in->first_length || j < in->second_length) {
    const int a = i < in->first_length ? key_at(k, in->first, i) : 256,
              b = j < in->second_length ? key_at(k, in->second, j) : 256;
    if (a <= b ? (a < b ? keeps_first : keeps_both) : keeps_second)
      put_element(k, out, count++, a <= b ? in->first : in->second, a <= b ? i : j);
    i += a <= b;
    j += b <= a;
  }
  return count;
}

TEST(merges_are_stable) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const bool descending = k->size == 4 && turn % 2;
    const sorted_pair in = random_pair(k, n, turn, descending);
    char *both = memcpy(host_bytes(n * k->size), in.first, in.first_length * k->size);
    memcpy(element(k, both, in.first_length), in.second, in.second_length * k->size);
    const impel_range out = placed(k->type, NULL, n);
    OK(impel_merge(out, in.left, in.right, .less = k->by_key, .descending = descending));
    EXPECT_ELEMENTS(out, sorted_by_key(k, both, n, descending), n);
  }
}

TEST(sets_count_duplicates) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const sorted_pair in = random_pair(k, n, turn, false);
    void *expected = host_bytes(n * k->size);
    const impel_range out = placed(k->type, NULL, n);
    size_t count = 77;
    OK(impel_set_intersection(out, &count, in.left, in.right, .less = k->by_key));
    EXPECT_EQ(count, plain_set(k, expected, &in, false, false, true));
    EXPECT_ELEMENTS(out, expected, count);
    EXPECT_UNTOUCHED(out, count);

    bool includes;
    OK(impel_includes(&includes, in.right, in.left, .less = k->by_key));
    EXPECT(includes == (count == in.first_length));
    OK(impel_set_difference(out, &count, in.left, in.right, .less = k->by_key));
    EXPECT_EQ(count, plain_set(k, expected, &in, true, false, false));
    EXPECT_ELEMENTS(out, expected, count);
    OK(impel_set_symmetric_difference(out, &count, in.left, in.right, .less = k->by_key));
    EXPECT_EQ(count, plain_set(k, expected, &in, true, true, false));
    EXPECT_ELEMENTS(out, expected, count);
    const size_t united = plain_set(k, expected, &in, true, true, true);
    if (n > 0)
      REFUSED(impel_set_union(placed(k->type, NULL, united / 2), &count, in.left, in.right, .less = k->by_key), BOUNDS,
              "needs");
    OK(impel_set_union(out, &count, in.left, in.right, .less = k->by_key));
    EXPECT_EQ(count, united);
    EXPECT_ELEMENTS(out, expected, count);
  }
}

TEST(numbers_and_lazy_ranges_merge) {
  EACH_LENGTH(n, 16) {
    int32_t *odd = HOST(int32_t, n);
    int64_t *expected = HOST(int64_t, 2 * n);
    for (size_t i = 0; i < n; i++) odd[i] = (int32_t)(2 * i) - 99;
    for (size_t i = 0; i < 2 * n; i++) expected[i] = (int64_t)i - 100;
    const impel_range out = ROOM(int64_t, 2 * n);
    OK(impel_merge(out, PUT(int32_t, odd, n), impel_sequence(-100, 2, n)));
    EXPECT_ELEMENTS(out, expected, 2 * n);
  }
}

TEST(bounds_by_a_users_order) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const size_t length = turn % 5 ? random_below(n + 1) : turn % 3;
    const void *sorted = sorted_by_key(k, random_elements(k, length), length, false), *queries = random_elements(k, n);
    int64_t below[257] = {0}, *lower = HOST(int64_t, n), *upper = HOST(int64_t, n);
    for (size_t i = 0; i < length; i++) below[key_at(k, sorted, i) + 1]++;
    for (int key = 0; key < 256; key++) below[key + 1] += below[key];
    bool *present = HOST(bool, n);
    for (size_t i = 0; i < n; i++) {
      lower[i] = below[key_at(k, queries, i)];
      upper[i] = below[key_at(k, queries, i) + 1];
      present[i] = lower[i] < upper[i];
    }
    const impel_range table = placed(k->type, sorted, length), wanted = placed(k->type, queries, n),
                      out = ROOM(int64_t, n), found = ROOM(bool, n);
    OK(impel_lower_bound(out, table, wanted, .less = k->by_key));
    EXPECT_ELEMENTS(out, lower, n);
    OK(impel_upper_bound(out, table, wanted, .less = k->by_key));
    EXPECT_ELEMENTS(out, upper, n);
    OK(impel_binary_search(found, table, wanted, .less = k->by_key));
    EXPECT_ELEMENTS(found, present, n);
  }
}

TEST(bounds_of_numbers) {
  EACH_LENGTH(n, sizeof(uint32_t)) {
    uint32_t *sorted = HOST(uint32_t, n), *queries = HOST(uint32_t, n), *expected = HOST(uint32_t, n);
    for (size_t i = 0; i < n; i++) {
      sorted[i] = (uint32_t)(i / 2 * 3);
      queries[i] = (uint32_t)random_below(2 * n);
      expected[i] = (queries[i] + 2) / 3 * 2 < n ? (queries[i] + 2) / 3 * 2 : (uint32_t)n;
    }
    const impel_range wanted = PUT(uint32_t, queries, n);
    OK(impel_lower_bound(wanted, PUT(uint32_t, sorted, n), wanted));
    EXPECT_ELEMENTS(wanted, expected, n);
  }
}

TEST(one_value_is_a_query_too) {
  const impel_range sorted = LIST(int32_t, 9, 7, 7, 2);
  size_t lower, upper;
  bool found;
  OK(impel_lower_bound(&lower, sorted, 7, .descending = true));
  OK(impel_upper_bound(&upper, sorted, 6.5, .descending = true));
  OK(impel_binary_search(&found, sorted, 3, .descending = true));
  EXPECT(lower == 1 && upper == 3 && !found);
}

TEST(a_join_lists_every_pair) {
  const kit *k = kit_of_size(4);
  for (size_t n = 0; n < 3000; n = 5 * n + 1, end_case()) {
    const sorted_pair in = random_pair(k, n, 1, false);
    int64_t *lefts = HOST(int64_t, n * n / 4 + 1), *rights = HOST(int64_t, n * n / 4 + 1);
    size_t pairs = 0, count = 77;
    for (size_t i = 0; i < in.first_length; i++)
      for (size_t j = 0; j < in.second_length; j++) {
        lefts[pairs] = (int64_t)i;
        rights[pairs] = (int64_t)j;
        pairs += key_at(k, in.first, i) == key_at(k, in.second, j);
      }
    const impel_range left_out = ROOM(int64_t, pairs), right_out = ROOM(int64_t, pairs);
    if (pairs > 0)
      REFUSED(impel_join(left_out, ROOM(int64_t, 0), &count, in.left, in.right, .less = k->by_key), BOUNDS, "needs");
    OK(impel_join(left_out, right_out, &count, in.left, in.right, .less = k->by_key));
    EXPECT_EQ(count, pairs);
    EXPECT_ELEMENTS(left_out, lefts, pairs);
    EXPECT_ELEMENTS(right_out, rights, pairs);
  }
}
