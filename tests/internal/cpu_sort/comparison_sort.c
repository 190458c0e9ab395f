// Sorts by a user's order that are long enough to be partitioned, with good orders and with bad ones.
#include "support.h"

#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(record, { uint64_t key, origin; });
IMPEL_STRUCT(large, {
  uint64_t key;
  uint32_t filler[18];
});

IMPEL_LESS(by_key, (record a, record b), { return a.key < b.key; });
IMPEL_LESS(large_by_key, (large a, large b), { return a.key < b.key; });
IMPEL_LESS_WITH(by_weight, (impel_span weights;), (int64_t a, int64_t b),
                { return impel_at(uint32_t, env.weights, a) < impel_at(uint32_t, env.weights, b); });

// Each is false for an element and itself, so that no check at the start of a call sees through it.
IMPEL_LESS_WITH(broken, (int how;), (record a, record b), {
  if (a.origin == b.origin) return false;
  if (env.how == 0) return a.key <= b.key;
  if (env.how == 1) return true;
  return (a.origin * 0x9e3779b97f4a7c15 + b.origin) * 0x9e3779b97f4a7c15 >> 63;
});

// For any element that starts with its key.
static int compare_keys(const void *left, const void *right, bool descending) {
  const uint64_t a = *(const uint64_t *)(descending ? right : left), b = *(const uint64_t *)(descending ? left : right);
  return (a > b) - (a < b);
}

static record *make_records(shape form, size_t length) {
  record *records = allocate(length, sizeof *records);
  for (size_t i = 0; i < length; i++) records[i] = (record){shaped_bits(form, i, length), i};
  return records;
}

static void test_records(shape form, size_t length, bool descending, bool with_values) {
  note_case("%zu records of shape %d, descending %d, values %d", length, form, descending, with_values);
  record *before = make_records(form, length), *after = allocate(length, sizeof *after);
  uint32_t *origins = allocate(length, sizeof *origins);
  for (size_t i = 0; i < length; i++) after[i] = before[i], origins[i] = (uint32_t)i;
  const impel_range keys = impel_wrap(record, after, length);
  if (with_values) {
    IMPEL_CHECK(
        impel_sort(keys, .values = impel_wrap(uint32_t, origins, length), .less = by_key, .descending = descending));
  } else {
    IMPEL_CHECK(impel_sort(keys, .less = by_key, .descending = descending));
    for (size_t i = 0; i < length; i++) origins[i] = (uint32_t)after[i].origin;
  }
  expect_stable_order((sorted_keys){before, after, sizeof *after, length, compare_keys, descending}, origins);
  free(before);
  free(after);
  free(origins);
}

// These are sorted as positions in a table.
static void test_large(shape form, size_t length, bool descending) {
  note_case("%zu large elements of shape %d, descending %d", length, form, descending);
  large *before = allocate(length, sizeof *before), *after = allocate(length, sizeof *after);
  uint32_t *origins = allocate(length, sizeof *origins);
  for (size_t i = 0; i < length; i++) after[i] = before[i] = (large){shaped_bits(form, i, length), {(uint32_t)i}};
  IMPEL_CHECK(impel_sort(impel_wrap(large, after, length), .less = large_by_key, .descending = descending));
  for (size_t i = 0; i < length; i++) origins[i] = after[i].filler[0];
  expect_stable_order((sorted_keys){before, after, sizeof *after, length, compare_keys, descending}, origins);
  free(before);
  free(after);
  free(origins);
}

static void test_broken_order_loses_nothing(int how, shape form, size_t length) {
  note_case("broken order %d on %zu records of shape %d", how, length, form);
  record *records = make_records(form, length);
  bool *seen = allocate(length, sizeof *seen);
  IMPEL_CHECK(impel_sort(impel_wrap(record, records, length), .less = impel_bind(broken, .how = how)));
  for (size_t i = 0; i < length; i++) {
    EXPECT(records[i].origin < length && !seen[records[i].origin]);
    seen[records[i].origin] = true;
  }
  free(records);
  free(seen);
}

// Each segment is longer than a piece, but too short for the whole team.
static void test_middling_segments(void) {
  enum { SEGMENTS = 14, SEGMENT = 20000 };
  note_case("middling segments");
  const size_t length = (size_t)SEGMENTS * SEGMENT;
  record *before = make_records(SHAPE_ANY_MAGNITUDE, length), *after = allocate(length, sizeof *after);
  memcpy(after, before, length * sizeof *after);
  IMPEL_CHECK(impel_sort(impel_wrap(record, after, length), .less = by_key,
                         .segments = impel_sequence(0, SEGMENT, SEGMENTS + 1)));
  for (size_t first = 0; first < length; first += SEGMENT) {
    static uint32_t origins[SEGMENT];
    for (size_t i = 0; i < SEGMENT; i++) origins[i] = (uint32_t)(after[first + i].origin - first);
    expect_stable_order((sorted_keys){before + first, after + first, sizeof *after, SEGMENT, compare_keys, false},
                        origins);
  }
  free(before);
  free(after);
}

// The bad key is met by one worker, while the others wait for it at barriers.
static void test_fault(size_t length) {
  note_case("a fault among %zu keys", length);
  uint32_t *weights = allocate(length, sizeof *weights);
  int64_t *keys = allocate(length, sizeof *keys);
  for (size_t i = 0; i < length; i++) weights[i] = (uint32_t)random_bits(), keys[i] = (int64_t)i;
  const impel_function order = impel_bind(by_weight, .weights = impel_span_of(impel_wrap(uint32_t, weights, length)));
  keys[length / 3] = -1;
  EXPECT(impel_sort(impel_wrap(int64_t, keys, length), .less = order) == IMPEL_ERROR_BOUNDS);

  for (size_t i = 0; i < length; i++) keys[i] = (int64_t)i;
  IMPEL_CHECK(impel_sort(impel_wrap(int64_t, keys, length), .less = order));
  for (size_t i = 1; i < length; i++) EXPECT(weights[keys[i - 1]] <= weights[keys[i]] && keys[i - 1] != keys[i]);
  free(weights);
  free(keys);
}

int main(void) {
  const size_t lengths[] = {2, 7, 129, 5000, 17000, 100003};
  for (shape form = SHAPE_RANDOM; form < SHAPES; form++) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
      for (int variant = 0; variant < 4; variant++) test_records(form, lengths[i], variant & 1, variant & 2);
    test_large(form, 30011, form % 2);
  }
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    for (int how = 0; how < 3; how++) test_broken_order_loses_nothing(how, SHAPE_FEW_VALUES, lengths[i]);
    test_fault(lengths[i]);
  }
  test_middling_segments();
  return EXIT_SUCCESS;
}
