// Runs each engine on device 0 with an empty kernel cache, so that every kernel is compiled, and checks the results.
#include "exercises.h"
#include "harness.h"

// On one multiprocessor, a sort of this many pairs launches its rounds one by one, and a sort by a function has a
// round of the sample sort. A short sort by a function merges by rank.
enum { LONG_SORT_LENGTH = 1 << 18, SHORT_SORT_LENGTH = 2000 };

// A GPU builds an index only for many queries.
static void search_often(void) {
  enum { QUERIES = 1 << 18, SORTED = 1000 };
  const impel_range sorted = impel_clone(impel_device(0), impel_iota(SORTED));
  const impel_range bounds = impel_alloc(impel_device(0), int64_t, QUERIES);
  int64_t bound;
  IMPEL_CHECK(impel_lower_bound(bounds, sorted, impel_iota(QUERIES)));
  IMPEL_CHECK(impel_get(&bound, bounds, SORTED / 3));
  EXPECT(bound == SORTED / 3 && impel_free(bounds) == IMPEL_OK && impel_free(sorted) == IMPEL_OK);
}

IMPEL_MAP(int32_t, residue, (int64_t i), { return (int32_t)(i % 3000); });

// These are too many groups for one stretch of the rows, and few enough for partitions.
static void group_in_partitions(void) {
  IMPEL_SCOPED impel_range keys = {0};
  size_t count;
  IMPEL_CHECK(impel_distinct(&keys, &count, impel_map(residue, impel_iota(1 << 14)), .on = impel_device(0)));
  EXPECT_EQ(count, 3000);
}

// These are more than one block sorts, so they are counted.
static void sort_bytes(void) {
  const impel_range bytes = impel_clone(impel_device(0), impel_cast(uint8_t, impel_iota(10 * SHORT_SORT_LENGTH)));
  bool is_sorted = false;
  IMPEL_CHECK(impel_sort(bytes));
  IMPEL_CHECK(impel_is_sorted(&is_sorted, bytes, .on = impel_host()));
  EXPECT(is_sorted && impel_free(bytes) == IMPEL_OK);
}

int main(void) {
  use_new_cache();
  for (const exercise *next = exercises; next->name; next++)
    if (next->has_own_kernel) require_exercise(next, impel_device(0), DEVICE_LENGTH);
  search_often();
  group_in_partitions();
  require_exercise(exercise_named("sort_pairs"), impel_device(0), LONG_SORT_LENGTH);
  require_exercise(exercise_named("sort_by_function"), impel_device(0), LONG_SORT_LENGTH);
  require_exercise(exercise_named("sort_by_function"), impel_device(0), SHORT_SORT_LENGTH);
  sort_bytes();
  return 0;
}
