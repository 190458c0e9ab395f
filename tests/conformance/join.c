// Joins of keys in any order, against lists of each key's rows.
#include "arrays.h"

#include <math.h>

typedef struct pairs {
  int64_t *firsts, *seconds;
  size_t count;
} pairs;

// The keys are below `limit`.
static pairs pairs_of(const int32_t *first, size_t n, const int32_t *second, size_t m, size_t limit, bool is_left) {
  size_t *heads = HOST(size_t, limit), *next = HOST(size_t, m), *counts = HOST(size_t, limit), most = n;
  for (size_t j = m; j-- > 0; counts[second[j]]++) {
    next[j] = heads[second[j]];
    heads[second[j]] = j + 1;
  }
  for (size_t i = 0; i < n; i++) most += counts[first[i]];
  pairs all = {HOST(int64_t, most), HOST(int64_t, most), 0};
  for (size_t i = 0; i < n; i++) {
    for (size_t row = heads[first[i]]; row > 0; row = next[row - 1]) {
      all.firsts[all.count] = (int64_t)i;
      all.seconds[all.count++] = (int64_t)row - 1;
    }
    if (!is_left || heads[first[i]]) continue;
    all.firsts[all.count] = (int64_t)i;
    all.seconds[all.count++] = -1;
  }
  return all;
}

typedef enum pattern { REPEATING, DISTINCT, ASCENDING, PATTERNS } pattern;

static int32_t *keys_of(size_t n, size_t limit, pattern kind) {
  int32_t *keys = HOST(int32_t, n);
  for (size_t i = 0; i < n; i++) keys[i] = (int32_t)(kind == REPEATING ? random_below(limit) : i * (limit / 2) / n * 2);
  for (size_t i = 1; i < n && kind == DISTINCT; i++) {
    const size_t other = random_below(i + 1);
    const int32_t held = keys[i];
    keys[i] = keys[other];
    keys[other] = held;
  }
  return keys;
}

IMPEL_LESS(is_greater, (int32_t a, int32_t b), { return a > b; });
IMPEL_MAP(uint64_t, third, (int32_t key), { return (uint64_t)key / 3; });
IMPEL_EQUAL(is_same, (int32_t a, int32_t b), { return a == b; });

typedef enum method { BUILT_IN, BY_ORDER, BY_HASH } method;

static void check_join(size_t n, size_t m, pattern first_kind, pattern second_kind, method how) {
  const size_t limit = 2 * (n < m ? n : m) + 2;
  note_case("%zu by %zu rows of the patterns %d and %d, by method %d", n, m, first_kind, second_kind, how);
  const int32_t *first = keys_of(n, limit, first_kind), *second = keys_of(m, limit, second_kind);
  const impel_range a = PUT(int32_t, first, n), b = PUT(int32_t, second, m);
  const impel_function none = {0}, less = how == BY_ORDER ? is_greater : none, hash = how == BY_HASH ? third : none,
                       equal = how == BY_HASH ? is_same : none;
  for (int is_left = 0; is_left < 2; is_left++) {
    const pairs expected = pairs_of(first, n, second, m, limit, is_left);
    IMPEL_SCOPED impel_range firsts = {0}, seconds = {0};
    size_t count = 77;
    OK(is_left ? impel_left_join(&firsts, &seconds, &count, a, b, .less = less, .hash = hash, .equal = equal)
               : impel_join(&firsts, &seconds, &count, a, b, .less = less, .hash = hash, .equal = equal));
    EXPECT(count == expected.count && impel_length(firsts) == count && impel_length(seconds) == count);
    EXPECT_ELEMENTS(firsts, expected.firsts, count);
    EXPECT_ELEMENTS(seconds, expected.seconds, count);
  }
  end_case();
}

TEST(joins_list_every_pair_in_order) {
  const size_t many = long_length(150),
               lengths[][2] = {{0, 0}, {0, 9}, {9, 0}, {1, 1}, {33, 41}, {many, many / 9}, {many / 9, many}};
  for (size_t k = 0; k < COUNT_OF(lengths); k++)
    for (int both = 0; both < PATTERNS * PATTERNS; both++)
      check_join(lengths[k][0], lengths[k][1], both / PATTERNS, both % PATTERNS, BUILT_IN);
}

TEST(joins_take_a_users_order_or_hash) {
  const size_t many = long_length(300), lengths[][2] = {{0, 9}, {9, 0}, {many, many / 9}, {many / 9, many}};
  for (size_t k = 0; k < COUNT_OF(lengths); k++)
    for (int both = 0; both < 4; both++)
      check_join(lengths[k][0], lengths[k][1], both % 2, both % 2, both < 2 ? BY_ORDER : BY_HASH);
}

TEST(unsorted_keys_join_into_given_outputs) {
  const impel_range first = LIST(int32_t, 5, 1, 9, 3, 1), firsts = ROOM(int64_t, 8), seconds = ROOM(int64_t, 8);
  size_t count;
  OK(impel_join(firsts, seconds, &count, first, LIST(int32_t, 3, 5, 1, 1, 7)));
  EXPECT_EQ(count, 6);
  EXPECT_LIST(int64_t, firsts, 0, 1, 1, 3, 4, 4);
  EXPECT_LIST(int64_t, seconds, 1, 2, 3, 0, 2, 3);
  EXPECT_UNTOUCHED(firsts, 6);
  REFUSED(impel_join(firsts, ROOM(int64_t, 2), &count, first, LIST(int32_t, 3, 1)), BOUNDS, "needs 3, has 2");
  EXPECT_EQ(count, 3);
  REFUSED(impel_left_join(firsts, ROOM(uint32_t, 8), &count, first, first), TYPE, "-1", "uint32_t");
  REFUSED(impel_join(firsts, seconds, &count, first, first, .less = is_greater, .hash = third, .equal = is_same),
          ARGUMENT, "one of the two");
}

TEST(keys_of_two_types_match_by_value) {
  const impel_range firsts = ROOM(int64_t, 4), seconds = ROOM(int64_t, 4);
  size_t count;
  OK(impel_join(firsts, seconds, &count, LIST(int64_t, 7, -1, 0), LIST(uint64_t, UINT64_MAX, 0, 7)));
  EXPECT_EQ(count, 2);
  EXPECT_LIST(int64_t, seconds, 2, 1);
  OK(impel_left_join(firsts, seconds, &count, LIST(float, NAN, 1, -0.0F), LIST(double, 2, 0, -NAN)));
  EXPECT_LIST(int64_t, seconds, 2, -1, 1);
}

TEST(too_many_pairs_are_counted_and_refused) {
  enum { ROWS = 1 << 13 };
  const impel_range same = owned(impel_clone(place, impel_constant(3, ROWS)));
  OK(impel_set(same, 0, 4));
  size_t count;
  REFUSED(impel_join(ROOM(int64_t, 9), ROOM(int64_t, 9), &count, same, same), BOUNDS, "needs 67092482");
  EXPECT_EQ(count, (ROWS - 1) * (ROWS - 1) + 1);
}
