#include "kits.h"

#include <math.h>

// A number with its position, for a stable reference sort by qsort.
typedef struct ranked {
  long double value;
  uint32_t position;
} ranked;

static int compare_ranked(const void *first, const void *second) {
  const ranked *a = first, *b = second;
  if (isnan(a->value) != isnan(b->value)) return isnan(a->value) ? 1 : -1;
  if (a->value < b->value || a->value > b->value) return a->value < b->value ? -1 : 1;
  return a->position < b->position ? -1 : 1;
}

// Random bits, few values, a narrow range under a prefix, sorted, or small numbers of both signs.
static uint64_t patterned(size_t pattern, size_t i, size_t size) {
  switch (pattern % 5) {
  case 0: return random_bits();
  case 1: return random_below(4) * 0x7fc0000180ff80ffU;
  case 2: return 0x4142434445464700U + random_below(700);
  case 3: return i / 2;
  default: return random_below(3) << (8 * size - 2) | random_below(2);
  }
}

static void check_number_sort(const impel_type *type, long double (*read)(const void *), bool with_values) {
  const size_t size = impel_type_size(type);
  EACH_LENGTH(n, 2 * size) {
    const bool descending = turn % 2;
    char *in = host_bytes(n * size), *expected = host_bytes(n * size);
    ranked *order = HOST(ranked, n);
    uint32_t *positions = HOST(uint32_t, n);
    for (size_t i = 0, pattern = random_bits(); i < n; i++) {
      memcpy(in + i * size, &(uint64_t){patterned(pattern, i, size)}, size);
      order[i] = (ranked){descending ? -read(in + i * size) : read(in + i * size), positions[i] = (uint32_t)i};
    }
    const impel_range keys = placed(type, in, n), values = with_values ? PUT(uint32_t, positions, n) : (impel_range){0};
    qsort(order, n, sizeof *order, compare_ranked);
    for (size_t i = 0; i < n; i++) memcpy(expected + i * size, in + (positions[i] = order[i].position) * size, size);
    OK(impel_sort(keys, .values = values, .descending = descending));
    EXPECT_ELEMENTS(keys, expected, n);
    if (with_values) EXPECT_ELEMENTS(values, positions, n);
  }
}

// The slow-compiling runs take a few types that cover each width and each kind.
#define NUMBER_TEST(T, is_among_few)                                                                            \
  static long double read_##T(const void *number) { return *(const T *)number; }                                \
  TEST(keys_of_##T) {                                                                                           \
    check_number_sort(impel_type_of(T), read_##T, false);                                                       \
    if ((is_among_few) || !getenv("IMPEL_TEST_FEW_TYPES")) check_number_sort(impel_type_of(T), read_##T, true); \
  }
NUMBER_TEST(int8_t, false)
NUMBER_TEST(uint16_t, false)
NUMBER_TEST(uint32_t, true)
NUMBER_TEST(int64_t, false)
NUMBER_TEST(float, false)
NUMBER_TEST(double, true)

TEST(cell_numbers_keep_their_values_in_order) {
  EACH_LENGTH(n, 2 * sizeof(uint32_t)) {
    const uint32_t cells = 20 + (uint32_t)random_below(200), lowest = (uint32_t)random_below(1000);
    uint32_t *keys = HOST(uint32_t, n), *positions = HOST(uint32_t, n), *expected = HOST(uint32_t, n);
    for (size_t i = 0; i < n; i++) keys[i] = lowest + (uint32_t)random_below(cells), positions[i] = (uint32_t)i;
    size_t filled = 0;
    for (uint32_t cell = lowest; cell < lowest + cells; cell++)
      for (size_t i = 0; i < n; i++)
        if (keys[i] == cell) expected[filled++] = (uint32_t)i;
    const impel_range values = PUT(uint32_t, positions, n);
    OK(impel_sort(PUT(uint32_t, keys, n), .values = values));
    EXPECT_ELEMENTS(values, expected, n);
  }
}

TEST(nans_go_last_and_zeros_stay_in_order) {
  impel_range keys = LIST(double, 4.5, NAN, -2, INFINITY, -NAN, 1), positions = LIST(uint32_t, 0, 1, 2, 3, 4, 5);
  OK(impel_sort(keys, .values = positions));
  EXPECT_LIST(double, keys, -2, 1, 4.5, INFINITY, NAN, -NAN);
  EXPECT_LIST(uint32_t, positions, 2, 5, 0, 3, 1, 4);
  keys = LIST(double, 0.0, -0.0, -3, 0.0, -0.0, 2);
  OK(impel_argsort(positions, keys));
  EXPECT_LIST(uint32_t, positions, 2, 0, 1, 3, 4, 5);
  OK(impel_sort(keys));
  EXPECT_LIST(double, keys, -3, 0.0, -0.0, 0.0, -0.0, 2);
}

TEST(by_a_users_order) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const bool descending = k->size == 4 && turn % 2;
    const void *in = turn % 5 ? random_elements(k, n) : sorted_by_key(k, random_elements(k, n), n, turn % 2);
    const impel_range keys = placed(k->type, in, n);
    OK(impel_sort(keys, .less = k->by_key, .descending = descending));
    EXPECT_ELEMENTS(keys, sorted_by_key(k, in, n, descending), n);
  }
}

TEST(values_of_any_size) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n);
    uint32_t *labels = HOST(uint32_t, n);
    for (size_t i = 0; i < n; i++) labels[i] = key_at(k, in, i) * 0x10101U;
    const impel_range values = placed(k->type, in, n);
    OK(impel_sort(PUT(uint32_t, labels, n), .values = values));
    EXPECT_ELEMENTS(values, sorted_by_key(k, in, n, false), n);
  }
}

IMPEL_STRUCT(record, {
  int16_t group, day;
  float score;
});

static int compare_records(const void *first, const void *second) {
  const record *a = first, *b = second;
  if (a->group != b->group || a->day != b->day) return a->group != b->group ? a->group - b->group : a->day - b->day;
  return (a->score > b->score) - (a->score < b->score);
}

TEST(structs_and_zips_sort_field_by_field) {
  EACH_LENGTH(n, 4 * sizeof(record)) {
    record *in = HOST(record, n);
    for (size_t i = 0; i < n; i++)
      in[i] = (record){(int16_t)((int)random_below(5) - 2), (int16_t)random_below(9), (float)random_below(99) - 50.5F};
    const impel_range records = PUT(record, in, n),
                      zipped = impel_zip(record, ROOM(int16_t, n), ROOM(int32_t, n), ROOM(float, n));
    OK(impel_copy(zipped, records));
    qsort(in, n, sizeof *in, compare_records);
    OK(impel_sort(records));
    OK(impel_sort(zipped));
    EXPECT_ELEMENTS(records, in, n);
    EXPECT_ELEMENTS(zipped, in, n);
  }
}

IMPEL_STRUCT(cell, {
  int8_t layer;
  uint16_t row;
  int32_t column;
});

static int compare_cells(const void *first, const void *second) {
  const cell *a = first, *b = second;
  if (a->layer != b->layer || a->row != b->row) return a->layer != b->layer ? b->layer - a->layer : b->row - a->row;
  return (b->column > a->column) - (b->column < a->column);
}

TEST(zips_of_integers_sort_field_by_field) {
  const size_t n = long_length(sizeof(cell)) / 8;
  cell *in = HOST(cell, n);
  for (size_t i = 0; i < n; i++)
    in[i] = (cell){(int8_t)random_bits(), (uint16_t)(random_below(4) << 14), (int32_t)random_bits()};
  const impel_range zipped = impel_zip(cell, ROOM(int8_t, n), ROOM(uint16_t, n), ROOM(int32_t, n));
  OK(impel_copy(zipped, PUT(cell, in, n)));
  OK(impel_sort(zipped, .descending = true));
  qsort(in, n, sizeof *in, compare_cells);
  const cell *sorted = fetched(zipped);
  for (size_t i = 0; i < n; i++) EXPECT(compare_cells(&sorted[i], &in[i]) == 0);
}

TEST(by_segments) {
  const kit *const kits[] = {kit_of_size(4), kit_of_size(1000)};
  for (int choice = 0; choice < 2; choice++) EACH_LENGTH(n, 2 * kits[choice]->size) {
      const kit *k = kits[choice];
      const void *in = random_elements(k, n);
      size_t count;
      const int64_t *offsets = random_offsets(n, &count);
      void *expected = host_bytes(n * k->size);
      for (size_t s = 0; s < count; s++) {
        const size_t begin = (size_t)offsets[s], length = (size_t)offsets[s + 1] - begin;
        memcpy(element(k, expected, begin), sorted_by_key(k, element(k, in, begin), length, false), length * k->size);
      }
      const impel_range keys = placed(k->type, in, n), segments = PUT(int64_t, offsets, count + 1);
      OK(impel_sort(keys, .less = k->by_key, .segments = segments));
      EXPECT_ELEMENTS(keys, expected, n);
      if (choice > 0) continue;

      uint32_t *labels = HOST(uint32_t, n);
      for (size_t i = 0; i < n; i++) labels[i] = key_at(k, in, i) * 0x10101U;
      const impel_range values = placed(k->type, in, n);
      OK(impel_sort(PUT(uint32_t, labels, n), .values = values, .segments = segments));
      EXPECT_ELEMENTS(values, expected, n);
    }
}

TEST(bad_segments_are_named) {
  const impel_range keys = LIST(uint32_t, 9, 4, 7, 3, 8, 1, 6);
  REFUSED(impel_sort(keys, .segments = LIST(int64_t, 0, 3, 9)), BOUNDS, "segment 1 ends at 9", "`keys` has 7");
  REFUSED(impel_sort(keys, .segments = LIST(int64_t, 0, 5, 3)), BOUNDS, "segment 1 ends before it starts");
  EXPECT_LIST(uint32_t, keys, 9, 4, 7, 3, 8, 1, 6);
  OK(impel_sort(keys, .segments = LIST(int64_t, 1, 4)));
  EXPECT_LIST(uint32_t, keys, 9, 3, 4, 7, 8, 1, 6);
  OK(impel_copy(keys, LIST(uint32_t, 9, 4, 7, 3, 8, 1, 6)));
  OK(impel_sort(keys, .segments = LIST(int, 0, 3, 7)));
  EXPECT_LIST(uint32_t, keys, 4, 7, 9, 1, 3, 6, 8);
}

TEST(records_of_1000_bytes) {
  enum { N = 11 };
  const kit *k = kit_of_size(1000);
  void *in = host_bytes(N * k->size), *expected = host_bytes(N * k->size);
  for (size_t i = 0; i < N; i++) {
    memset(element(k, in, i), (int)i, k->size);
    element(k, in, i)[k->key_offset] = (char)(7 * i % N);
  }
  for (size_t i = 0; i < N; i++) put_element(k, expected, i, in, (const size_t[]){0, 8, 5, 2, 10, 7, 4, 1, 9, 6, 3}[i]);
  const impel_range records = placed(k->type, in, N);
  OK(impel_sort(records, .less = k->by_key));
  EXPECT_ELEMENTS(records, expected, N);
}

IMPEL_STRUCT(huge, {
  int32_t key;
  uint8_t filling[69996];
});
IMPEL_LESS(huge_by_key, (huge a, huge b), { return a.key < b.key; });

TEST(records_of_70000_bytes) {
  enum { N = 11 };
  huge *in = HOST(huge, N), *expected = HOST(huge, N);
  for (int i = 0; i < N; i++) {
    memset(&in[i], i, sizeof in[i]);
    in[i].key = 7 * i % N;
  }
  for (int i = 0; i < N; i++) expected[i] = in[(const int[]){0, 8, 5, 2, 10, 7, 4, 1, 9, 6, 3}[i]];
  const impel_range records = PUT(huge, in, N);
  OK(impel_sort(records, .less = huge_by_key));
  EXPECT_ELEMENTS(records, expected, N);
}

IMPEL_LESS_WITH(by_lookup, (impel_span weights;), (int32_t a, int32_t b),
                { return impel_at(float, env.weights, a) < impel_at(float, env.weights, b); });
IMPEL_LESS(is_no_order, (uint32_t a, uint32_t b), { return (a * 31 + b) % 7 < 4; });

TEST(a_faulting_order_loses_nothing) {
  const size_t n = long_length(sizeof(int32_t)) / 8;
  int32_t *in = HOST(int32_t, n);
  for (size_t i = 0; i < n; i++) in[i] = (int32_t)random_below(3);
  in[n / 3] = 3;
  const impel_range keys = PUT(int32_t, in, n), weights = LIST(float, 2, 0, 1, -1);
  REFUSED(impel_sort(keys, .less = impel_bind(by_lookup, impel_span_of(impel_slice(weights, 0, 3)))), BOUNDS,
          "`by_lookup`", "index 3");
  EXPECT_ELEMENTS(keys, in, n);
  OK(impel_sort(keys, .less = impel_bind(by_lookup, impel_span_of(weights))));
  EXPECT_LIST(int32_t, keys, 3, 1);
}

// Under IMPEL_CHECK=full the order is reported instead.
static impel_status unless_reported(impel_status status) {
  return (status == IMPEL_ERROR_COMPARATOR || status == IMPEL_ERROR_UNSORTED) && getenv("IMPEL_CHECK") ? IMPEL_OK
                                                                                                       : status;
}

// Each key is its own position, and some of them stand for NaNs.
IMPEL_LESS(has_nans, (uint32_t a, uint32_t b),
           { return a % 23 != 5 && b % 23 != 5 && a * 7919 % 1009 < b * 7919 % 1009; });

static void expect_each_once(impel_range keys, impel_range values, size_t n) {
  const uint32_t *sorted = fetched(keys);
  bool *is_seen = memset(HOST(bool, n), 0, n);
  for (size_t i = 0; i < n; i++) {
    EXPECT(sorted[i] < n && !is_seen[sorted[i]]);
    is_seen[sorted[i]] = true;
  }
  EXPECT_ELEMENTS(values, sorted, n);
}

TEST(a_broken_order_loses_nothing) {
  EACH_LENGTH(n, 8) {
    uint32_t *in = HOST(uint32_t, n);
    for (size_t i = 0; i < n; i++) in[i] = (uint32_t)i;
    const impel_range keys = PUT(uint32_t, in, n), values = PUT(uint32_t, in, n);
    OK(unless_reported(impel_sort(keys, .values = values, .less = has_nans)));
    expect_each_once(keys, values, n);
    size_t count;
    const int64_t *offsets = random_offsets(n, &count);
    OK(unless_reported(
        impel_sort(keys, .values = values, .less = has_nans, .segments = PUT(int64_t, offsets, count + 1))));
    expect_each_once(keys, values, n);
  }
}

// It gives the wrong answer now and then, so two threads can disagree on one pair.
IMPEL_LESS_WITH(is_fickle, (uint32_t * calls; uint32_t period;), (uint32_t a, uint32_t b),
                { return (a * 7919 % 1009 < b * 7919 % 1009) != (impel_atomic_add(env.calls, 1) % env.period == 0); });

TEST(an_order_that_changes_its_answers_loses_nothing) {
  EACH_LENGTH(n, 64) {
    uint32_t *in = HOST(uint32_t, n);
    for (size_t i = 0; i < n; i++) in[i] = (uint32_t)i;
    const impel_range keys = PUT(uint32_t, in, n), values = PUT(uint32_t, in, n);
    const impel_function order = impel_bind(is_fickle, impel_address(LIST(uint32_t, 0)), turn % 2 ? 3 : 1001);
    OK(unless_reported(impel_sort(keys, .values = values, .less = order)));
    expect_each_once(keys, values, n);
  }
}

// Its second answer for the elements 1 and 2 is the opposite of its first, so the counts of two passes still agree.
IMPEL_LESS_WITH(has_second_thoughts, (uint32_t * asked; uint32_t length;), (uint32_t a, uint32_t b), {
  const bool is_odd_one = b == 1 || b == env.length - 1;
  return (a < b) != (is_odd_one && impel_atomic_add(env.asked + (b == 1), 1) > 0);
});

TEST(ranks_by_an_order_that_changes_its_answers_lose_nothing) {
  const uint32_t n = 1 << 14;
  const impel_range keys = ROOM(uint32_t, n);
  OK(impel_copy(keys, impel_iota(n)));
  const impel_function order = impel_bind(has_second_thoughts, impel_address(LIST(uint32_t, 0, 0)), n);
  OK(unless_reported(impel_partial_sort(keys, 100, .less = order)));
  expect_each_once(keys, keys, n);
}

IMPEL_MAP_WITH(bool, is_listed, (impel_span flags;), (int i), { return impel_at(bool, env.flags, i); });

TEST(bad_or_repeated_indices_are_refused_before_elements_move) {
  const impel_range array = LIST(int, 3, 2, 1, 0), other = LIST(int, 5, 6, 7, 8);
  const impel_range twice = impel_permute(array, LIST(int, 0, 3, 1, 3)),
                    past = impel_permute(array, LIST(int, 0, 4, 1));
  const impel_function listed = impel_bind(is_listed, impel_span_of(LIST(bool, 1, 0, 1)));
  size_t count;
  REFUSED(impel_sort(twice), COLLISION, "`twice`", " 3");
  REFUSED(impel_sort(other, .values = twice, .descending = true), COLLISION, "twice`");
  REFUSED(impel_nth_element(twice, 1), COLLISION, "`twice`");
  REFUSED(impel_swap(other, twice), COLLISION, "`twice`");
  REFUSED(impel_rotate(twice, 1), COLLISION, "`twice`");
  REFUSED(impel_shuffle(twice, twice, 1), COLLISION, "`twice`");
  REFUSED(impel_remove(twice, &count, twice, 3), COLLISION, "`twice`");
  REFUSED(impel_unique(twice, &count, twice), COLLISION, "`twice`");
  REFUSED(impel_transform(twice, impel_plus, twice, other), COLLISION, "`twice`");
  REFUSED(impel_inclusive_scan(twice, twice), COLLISION, "`twice`");
  REFUSED(impel_rotate(past, 1), BOUNDS, "`past`", "index [1] is 4");
  REFUSED(impel_partition(array, &count, array, listed), BOUNDS, "`is_listed`");
  EXPECT_LIST(int, array, 3, 2, 1, 0);
  EXPECT_LIST(int, other, 5, 6, 7, 8);
}

TEST(a_short_output_is_refused_before_work_in_place) {
  const impel_range keys = LIST(int, 0, 2, 2, 1), one = impel_slice(keys, 0, 1), elsewhere = ROOM(int, 1);
  size_t count;
  REFUSED(impel_remove(one, &count, keys, 0), BOUNDS, "needs 3, has 1");
  REFUSED(impel_partition_copy(elsewhere, keys, &count, keys, impel_is_true), BOUNDS, "needs 3, has 1");
  REFUSED(impel_run_length_encode(keys, elsewhere, &count, keys), BOUNDS, "needs 3, has 1");
  REFUSED(impel_distinct(impel_slice(keys, 0, 2), &count, keys), BOUNDS, "needs 3, has 2");
  EXPECT_LIST(int, keys, 0, 2, 2, 1);
  OK(impel_distinct(impel_slice(keys, 0, 3), &count, keys));
  EXPECT_LIST(int, keys, 0, 1, 2, 1);
}

// Keys are compared through the cast, so those with one whole part keep their order.
TEST(keys_and_values_keep_what_a_cast_drops) {
  EACH_LENGTH(n, 32) {
    double *in = HOST(double, n), *expected = HOST(double, n);
    ranked *order = HOST(ranked, n);
    for (size_t i = 0; i < n; i++) {
      in[i] = (double)random_below(4000) / 16;
      order[i] = (ranked){(int)in[i], (uint32_t)i};
    }
    qsort(order, n, sizeof *order, compare_ranked);
    for (size_t i = 0; i < n; i++) expected[i] = in[order[i].position];
    const impel_range keys = PUT(double, in, n), values = PUT(double, in, n), part = PUT(double, in, n);
    OK(impel_sort(impel_cast(int, keys), .values = impel_cast(int8_t, values)));
    EXPECT_ELEMENTS(keys, expected, n);
    EXPECT_ELEMENTS(values, expected, n);
    OK(impel_partial_sort(impel_cast(int, part), n / 9));
    EXPECT_ELEMENTS(impel_slice(part, 0, n / 9), expected, n / 9);
  }
}

TEST(conversions_inside_views_drop_nothing) {
  const impel_range days = LIST(int32_t, 70001, 65536, 3), scores = LIST(double, 0.1, 0.2, 0.3);
  OK(impel_sort(impel_zip(record, LIST(int16_t, 0, 0, 0), days, scores)));
  EXPECT_LIST(int32_t, days, 65536, 3, 70001);
  EXPECT_LIST(double, scores, 0.2, 0.3, 0.1);
  const impel_range numbers = LIST(double, 2.5, 9.5, 1.25, 0.5);
  OK(impel_sort(impel_cast(double, impel_permute(impel_cast(int, numbers), LIST(int, 0, 2, 3))),
                .segments = LIST(int, 0, 2, 3)));
  EXPECT_LIST(double, numbers, 1.25, 9.5, 2.5, 0.5);
  OK(impel_sort(impel_shaped(impel_cast(int, numbers), 2, 2), .axis = 0));
  EXPECT_LIST(double, numbers, 1.25, 0.5, 2.5, 9.5);
}

TEST(a_broken_order_stays_inside_the_range) {
  EACH_LENGTH(n, 8) {
    const uint32_t *in = random_elements(kit_of_size(4), n);
    const impel_range keys = PUT(uint32_t, in, n), other = PUT(uint32_t, in, n), out = ROOM(uint32_t, 2 * n);
    size_t count;
    OK(unless_reported(impel_sort(keys, .less = is_no_order)));
    OK(unless_reported(impel_merge(out, keys, other, .less = is_no_order)));
    OK(unless_reported(impel_set_union(out, &count, keys, other, .less = is_no_order)));
    OK(unless_reported(impel_lower_bound(out, keys, other, .less = is_no_order)));
    EXPECT_ELEMENTS(other, in, n);
  }
}
