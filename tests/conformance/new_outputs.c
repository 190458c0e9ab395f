// Outputs that size themselves, and scoped ranges.
#include "arrays.h"

IMPEL_MAP_WITH(bool, is_below, (int32_t limit;), (int32_t x), { return x < env.limit; });
IMPEL_OP(double, larger, (double a, double b), { return a < b ? b : a; });

#define EXPECT_ARRAY(T, range, ...)                                               \
  do {                                                                            \
    EXPECT(impel_element_type(range) == impel_type_of(T));                        \
    EXPECT_EQ(impel_length(range), sizeof((const T[]){__VA_ARGS__}) / sizeof(T)); \
    EXPECT_LIST(T, range, __VA_ARGS__);                                           \
    OK(impel_free(range));                                                        \
  } while (0)

TEST(a_filter_makes_an_array_of_the_right_length) {
  EACH_LENGTH(n, sizeof(int32_t)) {
    const int32_t limits[] = {0, 1, 60, 100}, limit = limits[turn % COUNT_OF(limits)];
    int32_t *in = HOST(int32_t, n), *expected = HOST(int32_t, n);
    size_t kept = 0, count = 77;
    for (size_t i = 0; i < n; i++)
      if ((in[i] = (int32_t)random_below(100)) < limit) expected[kept++] = in[i];
    const impel_range source = PUT(int32_t, in, n);
    IMPEL_SCOPED impel_range out = {0};
    OK(impel_copy_if(&out, &count, source, impel_bind(is_below, limit)));
    EXPECT(count == kept && impel_length(out) == kept);
    EXPECT(n == 0 || impel_place_of(out).kind == place.kind);
    EXPECT_ELEMENTS(out, expected, kept);
    OK(impel_append(&out, source));
    EXPECT_ELEMENTS(impel_slice(out, kept, kept + n), in, n);
  }
}

TEST(every_call_with_a_count_can_size_its_outputs) {
  const impel_range in = LIST(int32_t, 5, 5, 1, 7, 7, 7), sorted = LIST(int32_t, 1, 5, 7), few = LIST(int8_t, 5, 6);
  const impel_function is_small = impel_bind(is_below, 6);
  impel_range a = {0}, b = {0};
  size_t count;
  OK(impel_remove_if(&a, &count, in, is_small));
  EXPECT_ARRAY(int32_t, a, 7, 7, 7);
  OK(impel_remove(&a, &count, in, 7));
  EXPECT_ARRAY(int32_t, a, 5, 5, 1);
  OK(impel_partition(&a, &count, impel_reversed(in), is_small));
  EXPECT_ARRAY(int32_t, a, 1, 5, 5, 7, 7, 7);
  OK(impel_partition_copy(&a, &b, &count, sorted, is_small));
  EXPECT_ARRAY(int32_t, a, 1, 5);
  EXPECT_ARRAY(int32_t, b, 7);
  OK(impel_unique(&a, &count, in));
  EXPECT_ARRAY(int32_t, a, 5, 1, 7);
  OK(impel_run_length_encode(&a, &b, &count, in));
  EXPECT_ARRAY(int32_t, a, 5, 1, 7);
  EXPECT_ARRAY(int64_t, b, 2, 1, 3);
  OK(impel_run_length_decode(&a, &count, few, LIST(int32_t, 1, 2)));
  EXPECT_ARRAY(int8_t, a, 5, 6, 6);
  OK(impel_reduce_by_key(&a, &b, &count, in, in));
  EXPECT_ARRAY(int32_t, a, 5, 1, 7);
  EXPECT_ARRAY(int64_t, b, 10, 1, 21);
  OK(impel_reduce_by_unsorted_key(&a, &b, &count, in, impel_iota(6), .op = larger));
  EXPECT_ARRAY(int32_t, a, 1, 5, 7);
  EXPECT_ARRAY(double, b, 2, 1, 5);
  OK(impel_set_union(&a, &count, few, sorted));
  EXPECT_ARRAY(int32_t, a, 1, 5, 6, 7);
  OK(impel_set_intersection(&a, &count, few, sorted));
  EXPECT_ARRAY(int32_t, a, 5);
  OK(impel_set_difference(&a, &count, few, sorted));
  EXPECT_ARRAY(int32_t, a, 6);
  OK(impel_set_symmetric_difference(&a, &count, few, sorted));
  EXPECT_ARRAY(int32_t, a, 1, 6, 7);
  OK(impel_join(&a, &b, &count, sorted, few));
  EXPECT_ARRAY(int64_t, a, 1);
  EXPECT_ARRAY(int64_t, b, 0);
}

TEST(so_can_merges_gathers_and_argsorts) {
  const impel_range in = LIST(int32_t, 9, 4, 6);
  impel_range order = {0}, sorted = {0}, twice = {0};
  OK(impel_argsort(&order, in));
  OK(impel_gather(&sorted, in, order));
  OK(impel_merge(&twice, sorted, sorted));
  EXPECT_ARRAY(int64_t, order, 1, 2, 0);
  EXPECT_ARRAY(int32_t, sorted, 4, 6, 9);
  EXPECT_ARRAY(int32_t, twice, 4, 4, 6, 6, 9, 9);
}

TEST(the_array_lies_where_the_call_ran) {
  const int32_t numbers[] = {3, 9, 2};
  IMPEL_SCOPED impel_range out = {0};
  size_t count;
  OK(impel_copy_if(&out, &count, impel_wrap(int32_t, numbers, 3), impel_bind(is_below, 5), .on = place));
  EXPECT(impel_place_of(out).kind == place.kind);
  EXPECT_LIST(int32_t, out, 3, 2);
}

TEST(a_count_from_an_earlier_call_limits_the_input) {
  const impel_range in = LIST(int32_t, 1, 8, 2, 3), taken = owned(impel_clone(place, LIST(size_t, 3)));
  impel_range out = {0};
  size_t count;
  OK(impel_copy_if(&out, &count, impel_take(in, taken), impel_bind(is_below, 5)));
  EXPECT_ARRAY(int32_t, out, 1, 2);
}

TEST(a_failed_call_leaves_the_output_empty) {
  const impel_range in = LIST(int32_t, 1, 2, 3);
  impel_range out = {0};
  size_t count;
  REFUSED(impel_unique(&out, &count, impel_permute(in, LIST(int64_t, 0, 3))), BOUNDS, "index");
  EXPECT_EQ(impel_length(out), 0);
  REFUSED(impel_run_length_encode(&out, ROOM(int64_t, 1), &count, in), BOUNDS, "needs 3");
  EXPECT(count == 3 && impel_length(out) == 0);
  REFUSED(impel_run_length_encode(&out, &out, &count, in), OVERLAP, "one range");
  REFUSED(impel_set_union(&out, &count, in, LIST(uint32_t, 1)), TYPE, "int32_t and uint32_t");
  REFUSED(impel_run_length_decode(&out, &count, LIST(int8_t, 1), LIST(int64_t, INT64_C(1) << 48)), MEMORY,
          "281474976710656 elements");
  REFUSED(impel_sort(impel_new_output(&out)), ARGUMENT, "size itself");

  out = owned(impel_clone(place, in));
  REFUSED(impel_unique(&out, &count, in), ARGUMENT, "`&out`", "has 3 elements");
  EXPECT_LIST(int32_t, out, 1, 2, 3);
}

TEST(a_scope_frees_only_a_live_array) {
  const impel_range kept = owned(impel_clone(place, LIST(int32_t, 1, 2)));
  impel_range copy;
  {
    IMPEL_SCOPED impel_range array = impel_clone(place, kept), freed = impel_clone(place, kept), never_set = {0};
    IMPEL_SCOPED const impel_range part = impel_slice(kept, 0, 1), failed = impel_slice(kept, 0, 3);
    copy = array;
    OK(impel_free(freed));
    REFUSED(impel_validate(failed), BOUNDS, "slices");
    EXPECT(impel_length(never_set) == 0 && impel_length(part) == 1);
  }
  EXPECT(last_error_has("slices"));
  REFUSED(impel_validate(copy), FREED, "freed");
  EXPECT_LIST(int32_t, kept, 1, 2);
}
