// Merges whose runs of equal elements cross the blocks, and searches of ranges that are not in memory.
#include "support.h"

#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(entry, { int32_t key, origin; });
IMPEL_LESS(by_key, (entry a, entry b), { return a.key < b.key; });
IMPEL_MAP(entry, same_entry, (entry e), { return e; });
IMPEL_MAP(int64_t, third_of, (int64_t i), { return i / 3; });

typedef enum rule { ALL, UNION, INTERSECTION, DIFFERENCE, SYMMETRIC_DIFFERENCE, RULES } rule;

typedef struct entries {
  entry *data;
  size_t length;
} entries;

// The key changes about every `run` entries, in `direction`; with 0 it jumps about.
static entries make_entries(size_t length, uint64_t run, int direction, int32_t first_origin) {
  entry *data = allocate(length, sizeof *data);
  int32_t key = 0;
  for (size_t i = 0; i < length; i++) {
    if (random_bits() % run == 0)
      key = direction ? key + direction * (int32_t)(1 + random_bits() % 2) : (int32_t)(random_bits() % 9);
    data[i] = (entry){key, first_origin + (int32_t)i};
  }
  return (entries){data, length};
}

static size_t merge_plainly(entry *out, entries a, entries b, rule kind, int direction) {
  size_t i = 0, j = 0, count = 0;
  while (i < a.length || j < b.length) {
    const int sign = j == b.length ? -1 : i == a.length ? 1 : direction * (a.data[i].key - b.data[j].key);
    if (sign < 0 || (sign == 0 && kind == ALL)) {
      if (kind != INTERSECTION) out[count++] = a.data[i];
      i++;
    } else if (sign > 0) {
      if (kind != INTERSECTION && kind != DIFFERENCE) out[count++] = b.data[j];
      j++;
    } else {
      if (kind == UNION || kind == INTERSECTION) out[count++] = a.data[i];
      i++, j++;
    }
  }
  return count;
}

static size_t run_rule(impel_range out, impel_range a, impel_range b, rule kind, bool descending) {
  size_t count = impel_length(out);
  switch (kind) {
  case ALL: IMPEL_CHECK(impel_merge(out, a, b, .less = by_key, .descending = descending)); break;
  case UNION: IMPEL_CHECK(impel_set_union(out, &count, a, b, .less = by_key, .descending = descending)); break;
  case INTERSECTION:
    IMPEL_CHECK(impel_set_intersection(out, &count, a, b, .less = by_key, .descending = descending));
    break;
  case DIFFERENCE:
    IMPEL_CHECK(impel_set_difference(out, &count, a, b, .less = by_key, .descending = descending));
    break;
  default: IMPEL_CHECK(impel_set_symmetric_difference(out, &count, a, b, .less = by_key, .descending = descending));
  }
  return count;
}

static impel_range range_of(entries in, bool is_lazy) {
  const impel_range stored = impel_wrap(entry, in.data, in.length);
  return is_lazy ? impel_map(same_entry, stored) : stored;
}

static void test_rules(size_t first_length, size_t second_length, uint64_t run, int direction, bool is_lazy) {
  const size_t total = first_length + second_length;
  const entries a = make_entries(first_length, run, direction, 0);
  const entries b = make_entries(second_length, run, direction, (int32_t)first_length);
  entry *out = allocate(total, sizeof *out), *expected = allocate(total, sizeof *expected);
  for (rule kind = ALL; kind < RULES; kind++) {
    note_case("rule %d on %zu and %zu in runs of %d, direction %d, lazy %d", kind, first_length, second_length,
              (int)run, direction, is_lazy);
    const size_t count =
        run_rule(impel_wrap(entry, out, total), range_of(a, is_lazy), range_of(b, is_lazy), kind, direction < 0);
    if (direction == 0) { // unsorted: any result will do that is made of the inputs
      EXPECT(count <= total);
      for (size_t i = 0; i < count; i++) EXPECT((size_t)out[i].origin < total);
    } else {
      EXPECT(count == merge_plainly(expected, a, b, kind, direction));
      EXPECT(memcmp(out, expected, count * sizeof *out) == 0);
    }
  }
  free(a.data);
  free(b.data);
  free(out);
  free(expected);
}

// Element i is i / 3. A short range is stored for many queries, and a long one never is.
static void test_lazy_search(int64_t length, size_t query_count) {
  note_case("%zu queries in %lld elements", query_count, (long long)length);
  int64_t *queries = allocate(query_count, sizeof *queries), *bounds = allocate(query_count, sizeof *bounds);
  for (size_t i = 0; i < query_count; i++) queries[i] = (int64_t)(random_bits() % (uint64_t)(length / 3 + 3)) - 1;
  const impel_range sorted = impel_map(third_of, impel_iota((size_t)length));
  const impel_range in = impel_wrap(int64_t, queries, query_count), out = impel_wrap(int64_t, bounds, query_count);
  for (int upper = 0; upper <= 1; upper++) {
    IMPEL_CHECK(upper ? impel_upper_bound(out, sorted, in) : impel_lower_bound(out, sorted, in));
    for (size_t i = 0; i < query_count; i++) {
      const int64_t bound = 3 * (queries[i] + upper);
      EXPECT(bounds[i] == (bound < 0 ? 0 : bound > length ? length : bound));
    }
  }
  free(queries);
  free(bounds);
}

// Long enough for an index, with every kind of last group. The queries are the keys and their neighbours.
static void test_indexed_search(size_t length, uint64_t run, int direction) {
  note_case("a search in %zu entries in runs of %d, direction %d", length, (int)run, direction);
  const entries sorted = make_entries(length, run, direction, 0);
  entry *queries = allocate(length, sizeof *queries);
  int64_t *bounds = allocate(length, sizeof *bounds);
  for (size_t i = 0; i < length; i++) queries[i].key = sorted.data[i].key + (int32_t)(random_bits() % 3) - 1;
  const impel_range in = impel_wrap(entry, queries, length), out = impel_wrap(int64_t, bounds, length);
  for (int upper = 0; upper <= 1; upper++) {
    const impel_range among = range_of(sorted, upper);
    IMPEL_CHECK(upper ? impel_upper_bound(out, among, in, .less = by_key, .descending = direction < 0)
                      : impel_lower_bound(out, among, in, .less = by_key, .descending = direction < 0));
    for (size_t i = 0; i < length; i++) {
      const size_t bound = (size_t)bounds[i];
      EXPECT(bound <= length);
      if (direction == 0) continue;
      EXPECT(bound == 0 || direction * (sorted.data[bound - 1].key - queries[i].key) < upper);
      EXPECT(bound == length || direction * (sorted.data[bound].key - queries[i].key) >= upper);
    }
  }
  free(sorted.data);
  free(queries);
  free(bounds);
}

int main(void) {
  const uint64_t run_lengths[] = {1, 3, 700, 30000, UINT64_MAX};
  for (size_t r = 0; r < COUNT_OF(run_lengths); r++)
    for (int direction = -1; direction <= 1; direction++)
      for (int is_lazy = 0; is_lazy <= 1; is_lazy++) {
        test_rules(70001, 50000, run_lengths[r], direction, is_lazy);
        test_rules(300, 90000, run_lengths[r], direction, is_lazy);
        test_rules(60000, 0, run_lengths[r], direction, is_lazy);
      }
  for (int64_t length = 0; length < 20; length++) test_lazy_search(length, 50);
  for (int rest = 0; rest < 18; rest++) test_indexed_search(65535 + (size_t)rest * 17, rest % 2 ? 1 : 40, rest % 3 - 1);
  test_lazy_search(4096, 20000);
  test_lazy_search(100000, 5000);
  test_lazy_search((int64_t)1 << 40, 3000);
  return EXIT_SUCCESS;
}
