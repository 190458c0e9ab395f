// Each fault in the data or in a function that full checking reports, beside a twin that it must let pass.
#include "arrays.h"

#include <math.h>

#define FULL .check = IMPEL_CHECK_FULL

static char phrase_buffer[200];
#define PHRASE(...) (snprintf(phrase_buffer, sizeof phrase_buffer, __VA_ARGS__), phrase_buffer)

static int *ascending(size_t length) {
  int *numbers = HOST(int, length);
  for (size_t i = 0; i < length; i++) numbers[i] = (int)i;
  return numbers;
}

// ---- Sorted input

TEST(case_merging_unsorted_input) {
  const impel_range first = LIST(int, 1, 5, 8), second = LIST(int, 2, 9, 4, 10), out = ROOM(int, 7);
  REFUSED(impel_merge(out, first, second, FULL), UNSORTED, "second input is out of order at position 2", "`second`",
          "4 comes after 9", "preconditions.c:");
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_merge(out, first, LIST(int, 2, 4, 9, 10), FULL));
  EXPECT_LIST(int, out, 1, 2, 4, 5, 8, 9, 10);
}

TEST(case_merging_unsorted_input_of_many_tiles) {
  const size_t n = long_length(sizeof(int)), first_bad = n / 2 + random_below(n / 4);
  int *numbers = ascending(n), *twice = HOST(int, 2 * n);
  const impel_range sorted = PUT(int, numbers, n), out = ROOM(int, 2 * n);
  numbers[first_bad] = numbers[n - 1] = -1;
  REFUSED(impel_merge(out, PUT(int, numbers, n), sorted, FULL), UNSORTED,
          PHRASE("first input is out of order at position %zu:", first_bad));
  EXPECT_UNTOUCHED(out, 0);
  for (size_t i = 0; i < 2 * n; i++) twice[i] = (int)(i / 2);
  OK(impel_merge(out, sorted, sorted, FULL));
  EXPECT_ELEMENTS(out, twice, 2 * n);
}

TEST(each_call_on_sorted_input_names_the_position) {
  const impel_range good = LIST(int, 1, 2, 3), bad = LIST(int, 1, 3, 2), out = ROOM(int, 9);
  const char *first = "first input is out of order at position 2",
             *second = "second input is out of order at position 2",
             *searched = "searched input is out of order at position 2";
  size_t count = 77;
  bool truth;
  REFUSED(impel_set_union(out, &count, bad, good, FULL), UNSORTED, first);
  REFUSED(impel_set_intersection(out, &count, good, bad, FULL), UNSORTED, second);
  REFUSED(impel_set_difference(out, &count, good, bad, FULL), UNSORTED, second);
  REFUSED(impel_set_symmetric_difference(out, &count, bad, good, FULL), UNSORTED, first);
  REFUSED(impel_includes(&truth, bad, good, FULL), UNSORTED, first);
  REFUSED(impel_includes(&truth, good, bad, FULL), UNSORTED, second);
  REFUSED(impel_lower_bound(out, bad, good, FULL), UNSORTED, searched);
  REFUSED(impel_upper_bound(out, bad, good, FULL), UNSORTED, searched);
  REFUSED(impel_binary_search(out, bad, good, FULL), UNSORTED, searched);
  REFUSED(impel_merge(out, good, good, .descending = true, FULL), UNSORTED, "position 1", "2 comes after 1");
  EXPECT_EQ(count, 77);
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_lower_bound(out, good, bad, FULL));
  EXPECT_LIST(int, out, 0, 2, 1);
}

// ---- Comparators

IMPEL_LESS(at_least, (double a, double b), { return a >= b; });
IMPEL_LESS(greater, (double a, double b), { return a > b; });
IMPEL_LESS(beats, (int a, int b), { return (a + 1) % 3 == b % 3; });
IMPEL_LESS(clearly_less, (int a, int b), { return a + 1 < b; });
IMPEL_STRUCT(date, { int month, day; });
IMPEL_LESS(any_field_less, (date a, date b), { return a.month < b.month || a.day < b.day; });

TEST(case_comparator_that_is_true_for_equal_items) {
  const impel_range keys = LIST(double, 2.5, 9, 4, 7.5, 1), positions = LIST(int, 0, 1, 2, 3, 4);
  REFUSED(impel_sort(keys, .values = positions, .less = at_least, FULL), COMPARATOR,
          "comparator puts an item before itself", "`at_least`", "2.5 and itself, at position 0 of `keys`");
  EXPECT_LIST(double, keys, 2.5, 9, 4, 7.5, 1);
  EXPECT_LIST(int, positions, 0, 1, 2, 3, 4);
  OK(impel_sort(keys, .values = positions, .less = greater, FULL));
  EXPECT_LIST(int, positions, 1, 3, 2, 0, 4);
}

TEST(case_comparator_on_many_tiles) {
  const size_t n = long_length(sizeof(double)), odd_one = 1 + random_below(n - 1);
  double *numbers = HOST(double, n);
  int *reversed = HOST(int, n);
  for (size_t i = 0; i < n; i++) numbers[reversed[i] = (int)(n - 1 - i)] = (double)(n - 1 - i);
  const impel_range keys = PUT(double, numbers, n), positions = PUT(int, ascending(n), n);
  REFUSED(impel_sort(keys, .values = positions, .less = at_least, FULL), COMPARATOR, "before itself");
  EXPECT_ELEMENTS(keys, numbers, n);
  numbers[odd_one] = NAN;
  REFUSED(impel_sort(PUT(double, numbers, n), .less = greater, FULL), COMPARATOR, "not transitive", "b is nan",
          PHRASE(" %zu and ", odd_one));
  OK(impel_sort(keys, .values = positions, .less = greater, FULL));
  EXPECT_ELEMENTS(positions, reversed, n);
}

TEST(each_rule_of_an_order_has_a_witness) {
  REFUSED(impel_sort(LIST(int, 0, 1, 2), .less = beats, FULL), COMPARATOR, "a goes before b and b before c, but not",
          "a is 0, b is 1 and c is 2");
  REFUSED(impel_sort(LIST(int, 5, 40, 7, 6), .less = clearly_less, .descending = true, FULL), COMPARATOR,
          "a ties with b and b with c", "a is 5, b is 6 and c is 7, at positions 0, 3 and 2");
  REFUSED(impel_sort(LIST(date, {1, 30}, {2, 3}), .less = any_field_less, FULL), COMPARATOR, "before the other",
          "{.month = 1, .day = 30} and {.month = 2, .day = 3}");
}

TEST(each_call_with_a_comparator_checks_it) {
  const impel_range keys = LIST(double, 3, 2, 1), out = ROOM(double, 6), positions = ROOM(int, 3);
  size_t position;
  bool truth;
  REFUSED(impel_argsort(positions, keys, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_top_k(impel_slice(out, 0, 2), keys, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_partial_sort(keys, 2, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_nth_element(keys, 1, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_max_element(&position, keys, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_is_sorted(&truth, keys, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_merge(out, keys, keys, .less = at_least, FULL), COMPARATOR, "itself");
  REFUSED(impel_lower_bound(positions, keys, keys, .less = at_least, FULL), COMPARATOR, "itself");
}

TEST(items_of_different_segments_are_never_compared) {
  const impel_range keys = LIST(double, NAN, 1, 2, NAN, 3, 4, 5);
  REFUSED(impel_sort(keys, .less = greater, .segments = LIST(int, 1, 4, 7), FULL), COMPARATOR, "positions 2, 3 and 1");
  OK(impel_sort(keys, .less = greater, .segments = LIST(int, 1, 3, 4, 7), FULL));
  EXPECT_LIST(double, keys, NAN, 2, 1, NAN, 5, 4, 3);
}

// ---- Operators

IMPEL_OP(int64_t, plus_square, (int64_t a, int64_t b), { return a + b * b; });
IMPEL_MAP(int64_t, square, (int64_t x), { return x * x; });
IMPEL_OP(int64_t, add, (int64_t a, int64_t b), { return a + b; });
IMPEL_OP(double, midpoint, (double a, double b), { return (a + b) / 2; });

TEST(case_non_associative_operator) {
  const impel_range numbers = LIST(int64_t, 2, 3, 4, 5);
  int64_t total = 77;
  REFUSED(impel_reduce(&total, numbers, .op = plus_square, .init = impel_value(int64_t, 0), FULL), OPERATOR,
          "`plus_square`", "2, 3, 4 give 27 or 363 by grouping", "position 0 of `numbers`");
  EXPECT_EQ(total, 77);
  OK(impel_reduce(&total, impel_map(square, numbers), .op = add, .init = impel_value(int64_t, 0), FULL));
  EXPECT_EQ(total, 54);
}

// The operator is associative on zeroes and ones, so only the last tenth can show the fault.
TEST(case_non_associative_operator_on_many_tiles) {
  const size_t n = long_length(sizeof(int64_t));
  int64_t *values = HOST(int64_t, n), total;
  for (size_t i = n - n / 10; i < n; i++) values[i] = 2;
  const impel_range numbers = PUT(int64_t, values, n);
  REFUSED(impel_inclusive_scan(numbers, numbers, .op = plus_square, FULL), OPERATOR, "not associative");
  EXPECT_ELEMENTS(numbers, values, n);
  OK(impel_reduce(&total, impel_map(square, numbers), .op = add, .init = impel_value(int64_t, 0), FULL));
  EXPECT_EQ(total, 4 * (n / 10));
}

TEST(each_call_with_an_operator_checks_it_within_its_parts) {
  const impel_range numbers = LIST(int64_t, 9, 2, 3, 4), out = ROOM(int64_t, 4), labels = ROOM(int, 4);
  const impel_range long_run = LIST(int, 0, 1, 1, 1), short_runs = LIST(int, 0, 0, 1, 1);
  const char *witness = "2, 3, 4 give 27 or 363 by grouping. They are the elements from position 1";
  size_t count;
  REFUSED(impel_reduce(out, numbers, .op = plus_square, .segments = LIST(int, 0, 1, 4), FULL), OPERATOR, witness);
  REFUSED(impel_inclusive_scan(out, numbers, .op = plus_square, .segments = LIST(int, 1, 4), FULL), OPERATOR, witness);
  REFUSED(impel_inclusive_scan(out, numbers, .op = plus_square, .keys = long_run, FULL), OPERATOR, witness);
  REFUSED(impel_reduce_by_key(labels, out, &count, long_run, numbers, .op = plus_square, FULL), OPERATOR, witness);
  REFUSED(impel_exclusive_scan(out, LIST(int64_t, 3, 4), .op = plus_square, .init = impel_value(int64_t, 2), FULL),
          OPERATOR, "2, 3, 4 give 27 or 363", "`.init`");
  REFUSED(impel_reduce(out, LIST(double, 0, 4, 8), .op = midpoint, FULL), OPERATOR, "0, 4, 8 give 5 or 3");
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_reduce_by_key(labels, out, &count, short_runs, numbers, .op = plus_square, FULL));
  EXPECT_LIST(int64_t, out, 13, 19);
}

IMPEL_OP(float, float_sum, (float a, float b), { return a + b; });
IMPEL_STRUCT(moments, {
  char count; // padding follows
  float mean, spread;
});
IMPEL_OP(moments, pooled, (moments a, moments b), {
  const float n = (float)(a.count + b.count), shift = b.mean - a.mean;
  return (moments){(char)(a.count + b.count), a.mean + shift * (float)b.count / n,
                   a.spread + b.spread + shift * shift * (float)(a.count * b.count) / n};
});
IMPEL_OP(moments, pooled_unweighted, (moments a, moments b), {
  return (moments){(char)(a.count + b.count), (a.mean + b.mean) / 2, 0};
});

TEST(rounding_is_no_fault) {
  float sum;
  OK(impel_reduce(&sum, LIST(float, 3e7F, 1, -3e7F, 3e38F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN, 1), .op = float_sum,
                  FULL));
  enum { COUNT = 100 };
  moments items[COUNT], all;
  for (int i = 0; i < COUNT; i++) items[i] = (moments){1, 1e6F + (float)random_below(100000) / 7, 0};
  OK(impel_reduce(&all, PUT(moments, items, COUNT), .op = pooled, FULL));
  EXPECT_EQ(all.count, COUNT);
  REFUSED(impel_reduce(&all, LIST(moments, {1, 0, 0}, {1, 4, 0}, {1, 8, 0}), .op = pooled_unweighted, FULL), OPERATOR,
          "{.count = 3, .mean = 5, .spread = 0} or {.count = 3, .mean = 3, .spread = 0}");
}

// ---- Writing one place twice

TEST(case_scatter_that_writes_one_place_twice) {
  const size_t n = long_length(sizeof(int)), first = random_below(n / 2), second = n - 1 - random_below(n / 2);
  int *places = HOST(int, n);
  for (size_t i = 0; i < n; i++) places[i] = (int)(n - 1 - i);
  const impel_range out = ROOM(int, n), in = PUT(int, ascending(n), n), distinct = PUT(int, places, n);
  const int kept = places[second];
  places[second] = places[first];
  const impel_range indices = PUT(int, places, n);
  REFUSED(impel_scatter(out, in, indices, FULL), COLLISION,
          PHRASE("in `indices`, indices [%zu] and [%zu] are both %d,", first, second, places[first]));
  EXPECT_UNTOUCHED(out, 0);
  OK(impel_scatter(out, in, distinct, FULL));
  places[second] = kept;
  EXPECT_ELEMENTS(out, places, n);
}

IMPEL_MAP(bool, is_odd, (int x), { return x % 2 == 1; });

TEST(each_write_through_a_permutation_is_checked) {
  const impel_range array = LIST(int, 40, 30, 20, 10), in = LIST(int, 1, 2, 3, 5);
  const impel_range twice = impel_permute(array, LIST(int, 1, 3, 0, 3));
  const char *witness = "indices [1] and [3] are both 3";
  size_t count;
  REFUSED(impel_copy(twice, in, FULL), COLLISION, witness, "`twice`");
  REFUSED(impel_inclusive_scan(twice, in, FULL), COLLISION, witness);
  REFUSED(impel_sort(twice, FULL), COLLISION, witness);
  REFUSED(impel_reverse(twice, FULL), COLLISION, witness);
  REFUSED(impel_partition(twice, &count, in, is_odd, FULL), COLLISION, witness);
  REFUSED(impel_remove_if(twice, &count, twice, is_odd, FULL), COLLISION, witness);
  REFUSED(impel_copy_where(twice, in, LIST(bool, 0, 1, 1, 1), FULL), COLLISION, witness);
  REFUSED(impel_scatter(twice, LIST(int, 7, 8), LIST(int, 3, 1), FULL), COLLISION, "[0] and [1] are both 3");
  EXPECT_LIST(int, array, 40, 30, 20, 10);
  REFUSED(impel_copy_if(twice, &count, LIST(int, 1, 3, 5, 7), is_odd, FULL), COLLISION, witness);
  REFUSED(impel_scatter(array, LIST(int, 7, 8), LIST(int, 9, 9), FULL), BOUNDS, "is 9");
}

TEST(repeats_that_are_not_written_or_write_one_value_pass) {
  const impel_range array = LIST(int, 40, 30, 20, 10), in = LIST(int, 1, 2, 3, 5);
  const impel_range twice = impel_permute(array, LIST(int, 1, 3, 0, 3));
  size_t count;
  OK(impel_copy_where(twice, in, LIST(bool, 1, 0, 0, 1), FULL));
  EXPECT_LIST(int, array, 40, 1, 20, 5);
  OK(impel_copy_if(twice, &count, in, is_odd, FULL));
  EXPECT_LIST(int, array, 5, 1, 20, 3);
  OK(impel_scatter(twice, LIST(int, 7, 8), LIST(int, 3, 2), FULL));
  EXPECT_LIST(int, array, 8, 1, 20, 7);
  OK(impel_fill(twice, 6, FULL));
  EXPECT_LIST(int, array, 6, 6, 20, 6);
}

// ---- Arrays that were never written

IMPEL_MAP_WITH(int, looked_up, (impel_span table;), (int i), { return i < 0 ? 0 : impel_at(int, env.table, i); });
IMPEL_EFFECT_WITH(set_by_span, (impel_writable_span to;), (int i), { impel_at(int, env.to, i) = 3; });
IMPEL_EFFECT_WITH(set_by_address, (int *to;), (int i), { env.to[i] = 3; });

static impel_range fresh(impel_place where) { return owned(impel_alloc(where, int, 2)); }

static void expect_sum(impel_range array, int wanted) {
  int sum;
  OK(impel_reduce(&sum, array, FULL));
  EXPECT_EQ(sum, wanted);
}

TEST(case_reading_an_array_that_was_never_written) {
  const impel_range never = owned(impel_alloc(place, int, long_length(sizeof(int))));
  const char *origin = PHRASE("preconditions.c:%d and never written", __LINE__ - 1);
  int sum = 77, copy[2] = {0};
  REFUSED(impel_reduce(&sum, never, FULL), UNWRITTEN, "`never` reads an array that was allocated at ", origin);
  REFUSED(impel_sort(never, FULL), UNWRITTEN, origin);
  REFUSED(impel_inclusive_scan(never, never, FULL), UNWRITTEN, origin);
  REFUSED(impel_copy(impel_wrap(int, copy, 2), impel_slice(never, 1, 3), FULL), UNWRITTEN, origin);
  REFUSED(impel_copy(impel_permute(ROOM(int, 2), impel_slice(never, 0, 2)), LIST(int, 1, 2), FULL), UNWRITTEN, origin);
  EXPECT_EQ(sum, 77);
  OK(impel_fill(never, 1));
  expect_sum(never, (int)impel_length(never));
}

TEST(a_span_of_an_unwritten_array_is_a_fault_only_if_it_is_used) {
  const impel_function lookup = impel_bind(looked_up, .table = impel_span_of(fresh(place)));
  const impel_range out = ROOM(int, 2);
  REFUSED(impel_transform(out, lookup, LIST(int, -1, 1), FULL), UNWRITTEN, "`looked_up`", "span `.table`",
          "allocated at");
  OK(impel_transform(out, lookup, LIST(int, -1, -1), FULL));
  EXPECT_LIST(int, out, 0, 0);
}

TEST(each_way_to_write_an_array_counts) {
  const impel_range both = LIST(int, 0, 1), threes = LIST(int, 3, 3);
  const impel_range spanned = fresh(place), addressed = fresh(place), scattered = fresh(place), result = fresh(place);
  OK(impel_for_each(impel_bind(set_by_span, impel_writable_span_of(spanned)), both));
  expect_sum(spanned, 6);
  OK(impel_for_each(impel_bind(set_by_address, impel_address(addressed)), both));
  expect_sum(addressed, 6);
  OK(impel_scatter(scattered, threes, both, FULL));
  expect_sum(scattered, 6);
  OK(impel_reduce(result, threes, FULL));
  expect_sum(impel_slice(result, 0, 1), 6);

  const impel_range pointed = fresh(impel_host());
  int *elements;
  OK(impel_host_pointer(&elements, pointed));
  elements[0] = elements[1] = 3;
  expect_sum(pointed, 6);
}

TEST(a_count_on_the_place_and_a_queued_call_count_as_writes) {
  const impel_range count = owned(impel_alloc(place, size_t, 1)), kept = fresh(place);
  impel_queue *queue;
  OK(impel_queue_create(&queue, place));
  OK(impel_copy_if(kept, count, LIST(int, 1, 5), is_odd, .queue = queue));
  expect_sum(kept, 6);
  expect_sum(count, 2);
  REFUSED(impel_merge(ROOM(int, 4), kept, LIST(int, 2, 1), .queue = queue, FULL), UNSORTED, "position 1");
  OK(impel_queue_free(queue));
}

TEST(a_resize_keeps_what_is_known) {
  impel_range array = impel_alloc(place, int, 1), appended = impel_alloc(place, int, 0);
  int sum;
  OK(impel_resize(&array, 100));
  REFUSED(impel_reduce(&sum, array, FULL), UNWRITTEN, "never written");
  OK(impel_set(array, 0, 4));
  OK(impel_resize(&array, 1));
  expect_sum(owned(array), 4);
  OK(impel_append(&appended, LIST(int, 2, 3)));
  expect_sum(owned(appended), 5);
}

static _Alignas(64) int ones[2] = {1, 1};

static void *lend_ones(size_t bytes, void *context) { return bytes == sizeof ones ? context : NULL; }
static void take_back(void *memory, size_t bytes, void *context) { (void)memory, (void)bytes, (void)context; }

TEST(memory_from_a_users_allocator_may_hold_data) {
  OK(impel_set_allocator(impel_host(), &(impel_allocator){lend_ones, take_back, ones}));
  const impel_range array = fresh(impel_host());
  OK(impel_set_allocator(impel_host(), NULL));
  expect_sum(array, 2);
}

TEST(a_level_that_does_not_exist_is_refused) {
  REFUSED(impel_fill(ROOM(int, 1), 0, .check = (impel_check_level)7), ARGUMENT, "`.check` is 7");
}
