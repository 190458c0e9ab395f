// Mistakes that are refused before any work, with what their messages must say.
#include "arrays.h"

IMPEL_STRUCT(point, { int32_t x, y; });
IMPEL_STRUCT(extent, { int32_t width, height; });
IMPEL_MAP(int32_t, twice, (int32_t x), { return 2 * x; });
IMPEL_MAP(int32_t, x_of, (point p), { return p.x; });
IMPEL_MAP(point, diagonal, (int32_t x), { return (point){x, x}; });
IMPEL_MAP(bool, is_less, (int32_t a, int32_t b), { return a < b; });
IMPEL_OP(int32_t, later, (int32_t a, int32_t b), { return b; });
IMPEL_EFFECT(ignore, (int32_t x), {});
IMPEL_MAP_WITH(int32_t, look_up, (impel_span table;), (int32_t i), { return impel_at(int32_t, env.table, i); });
IMPEL_EFFECT_WITH(clear, (impel_writable_span table;), (int32_t i), { impel_at(int32_t, env.table, i) = 0; });

TEST(a_message_starts_with_the_call) {
  int32_t total;
  const impel_range numbers = LIST(int32_t, 1, 2, 3);
  char start[200];
  snprintf(start, sizeof start, "%s:%d: impel_reduce: `impel_slice(numbers, 1, 4)` ", __FILE__, __LINE__ + 1);
  REFUSED(impel_reduce(&total, impel_slice(numbers, 1, 4)), BOUNDS, start, "has 3 elements");
  REFUSED((impel_sort)(&(impel_range){0}, NULL), ARGUMENT, "impel_sort: argument 1", "never set");
}

// Other languages pass any text they like as a call's arguments.
TEST(any_argument_text_gives_a_message) {
  static const char *const pieces[] = {",",  "(", ")",        "[",   "}",  "\"",   "'",
                                       "\\", " ", ".threads", ".op", "%s", "\xff", "keys"};
  const impel_range failed = impel_slice(impel_iota(1), 0, 2), numbers = impel_iota(1);
  for (int round = 0; round < 5000; round++, end_case()) {
    char written[1000] = "", *end = written;
    for (size_t left = random_below(round % 10 ? 8 : 100); left > 0; left--)
      end = stpcpy(end, pieces[random_below(sizeof pieces / sizeof pieces[0])]);
    // An exact copy lets a sanitizer see any read past the end.
    impel_options options = {.size = sizeof options,
                             .site = {"app.c", memcpy(host_bytes(strlen(written)), written, strlen(written) + 1), 1}};
    REFUSED((impel_copy)(&numbers, &failed, &options), BOUNDS, "app.c:1: impel_copy: ", "End at 1 or before.");
    options.op = impel_plus;
    REFUSED((impel_copy)(&numbers, &numbers, &options), ARGUMENT, "has no meaning");
  }
}

TEST(lengths) {
  const impel_range three = LIST(int32_t, 1, 2, 3), two = LIST(int32_t, 7, 8);
  int32_t element;
  REFUSED(impel_transform(two, twice, three), BOUNDS, "`two`", "needs 3, has 2");
  REFUSED(impel_transform(three, impel_plus, three, two), BOUNDS, "`two` has 2", "`three` has 3");
  REFUSED(impel_copy(three, impel_map(impel_plus, three, two)), BOUNDS, "different lengths");
  REFUSED(impel_sort(three, .values = two), BOUNDS, "`.values = two` has 2");
  REFUSED(impel_validate(impel_slice(three, 2, 1)), BOUNDS, "ends before it begins");
  REFUSED(impel_get(&element, three, 3), BOUNDS, "index is 3", "`three` has 3");
  REFUSED(impel_set(three, -1, 0), BOUNDS, "index is -1");
  REFUSED(impel_rotate(three, 4), BOUNDS, "is 4");
  EXPECT_LIST(int32_t, two, 7, 8);
  EXPECT_LIST(int32_t, three, 1, 2, 3);
}

TEST(sizes_that_overflow) {
  int32_t one = 0;
  REFUSED(impel_validate(impel_alloc(place, double, SIZE_MAX / 4)), LIMIT, "refusals.c", "2^60");
  REFUSED(impel_fill(impel_alloc(place, char, (size_t)1 << 59), 0), MEMORY, "could not be allocated");
  REFUSED(impel_validate(impel_wrap(int32_t, &one, -1)), LIMIT, "negative");
  REFUSED(impel_validate(impel_iota(-5)), LIMIT, "negative");
  impel_range array = impel_alloc(place, int32_t, 1);
  REFUSED(impel_resize(&array, SIZE_MAX), LIMIT, "2^60");
  REFUSED(impel_resize(&array, (size_t)1 << 57), MEMORY, "impel_resize");
  OK(impel_free(array));
}

TEST(types) {
  const impel_range points = LIST(point, {1, 2}), extents = LIST(extent, {3, 4}), numbers = LIST(int32_t, 5);
  struct {
    int64_t a, b;
  } too_large;
  point total;
  size_t count;
  REFUSED(impel_copy(points, extents), TYPE, "`points`", "point", "extent");
  REFUSED(impel_transform(numbers, x_of, extents), TYPE, "`extents`", "parameter 1 of `x_of` is point");
  REFUSED(impel_transform(numbers, diagonal, numbers), TYPE, "returns is point");
  REFUSED(impel_reduce(&total, impel_segments(numbers, LIST(int32_t, 0, 1))), TYPE, "`impel_plus` takes numbers",
          "IMPEL_OP");
  REFUSED(impel_reduce(&too_large, points, .op = impel_min), TYPE, "`&too_large`", "sizes");
  REFUSED(impel_reduce(ROOM(float, 1), numbers, .op = impel_bit_or), TYPE, "integers");
  REFUSED(impel_fill(points, 3), TYPE, "`3`", "point");
  REFUSED(impel_copy_if(numbers, &count, numbers, diagonal), TYPE, "predicate");
  REFUSED(impel_gather(numbers, numbers, LIST(float, 0)), TYPE, "integers");
  REFUSED(impel_validate(impel_field(points, z)), TYPE, "`z`");
  REFUSED(impel_validate(impel_zip(point, numbers)), TYPE, "2 fields");
  REFUSED(impel_validate(impel_cast(float, points)), TYPE, "only numbers");
}

typedef struct {
  int32_t a, b;
} undeclared;
typedef unsigned long my_size;

TEST(an_undeclared_struct_moves_but_has_no_order) {
  const impel_range values = LIST(undeclared, {1, 2}, {3, 4});
  REFUSED(impel_sort(values), TYPE, "undeclared", "IMPEL_LESS");
  OK(impel_sort(LIST(my_size, 9, 8), .values = values));
  EXPECT_LIST(undeclared, values, {3, 4}, {1, 2});
  EXPECT(impel_type_of(my_size) == impel_type_of(unsigned long long) &&
         impel_type_of(struct point) == impel_type_of(point));
}

TEST(functions) {
  const impel_range numbers = LIST(int32_t, 0, 1);
  int32_t total;
  REFUSED(impel_transform(numbers, twice, numbers, numbers), ARGUMENT, "`twice`", "gets 2");
  REFUSED((impel_transform)(&numbers, &twice, NULL, 0, NULL), ARGUMENT, "no input");
  REFUSED(impel_transform(numbers, look_up, numbers), ARGUMENT, "impel_bind(look_up");
  REFUSED(impel_copy(numbers, impel_map(look_up, numbers)), ARGUMENT, "impel_bind(look_up");
  REFUSED(impel_transform(numbers, ignore, numbers), ARGUMENT, "impel_for_each");
  REFUSED(impel_for_each(twice, numbers), ARGUMENT, "impel_transform");
  REFUSED(impel_sort(numbers, .less = is_less), ARGUMENT, "IMPEL_LESS");
  REFUSED(impel_reduce(&total, numbers, .op = impel_minus), ARGUMENT, "not associative");
  REFUSED(impel_reduce(&total, impel_slice(numbers, 0, 0), .op = later), ARGUMENT, "is empty", ".init");
  REFUSED(impel_exclusive_scan(numbers, numbers, .op = later), ARGUMENT, "`later`", ".init");
}

TEST(options) {
  const impel_range numbers = LIST(int32_t, 0, 1);
  REFUSED(impel_fill(numbers, 1, .descending = true), ARGUMENT, "`.descending = true` has no meaning");
  REFUSED(impel_sort(numbers, .threads = -2), ARGUMENT, "-2");
  REFUSED(impel_sort(numbers, .on = impel_device(99)), NO_DEVICE, "impel_sort");
  REFUSED(impel_sort(numbers, .values = impel_slice(numbers, 0, 9)), BOUNDS, ".values");
  REFUSED((impel_sort)(&numbers, &(impel_options){.size = sizeof(impel_options) + 8}), ARGUMENT, "newer");
  OK((impel_sort)(&numbers, &(impel_options){.size = offsetof(impel_options, descending), .descending = true}));
  EXPECT_LIST(int32_t, numbers, 0, 1);
}

TEST(writing_what_cannot_be_written) {
  static const int32_t fixed[] = {2, 1};
  const impel_range numbers = LIST(int32_t, 0, 1);
  int32_t *pointer;
  const int32_t *reader;
  REFUSED(impel_sort(impel_wrap(int32_t, fixed, 2)), READ_ONLY, "const");
  REFUSED(impel_copy(impel_map(twice, numbers), numbers), READ_ONLY, "Outputs come first");
  REFUSED(impel_copy(numbers, impel_discard(int32_t, 2)), READ_ONLY, "only be written");
  REFUSED(impel_for_each(impel_bind(clear, impel_writable_span_of(impel_wrap(int32_t, fixed, 2))), numbers), READ_ONLY,
          "`.table`", "const");
  REFUSED(impel_host_pointer(&pointer, impel_wrap(int32_t, fixed, 2)), READ_ONLY, "const");
  OK(impel_host_pointer(&reader, impel_wrap(int32_t, fixed, 2)));
  EXPECT(reader == fixed);
}

TEST(bad_pointers) {
  int32_t *nothing = NULL;
  size_t *no_count = NULL;
  const impel_range numbers = LIST(int32_t, 0, 1);
  REFUSED(impel_fill(impel_wrap(int32_t, nothing, 4), 0), ARGUMENT, "null");
  OK(impel_fill(impel_wrap(int32_t, nothing, 0), 0));
  REFUSED(impel_reduce(nothing, numbers), ARGUMENT, "`nothing`", "null");
  REFUSED(impel_unique(numbers, no_count, numbers), ARGUMENT, "`no_count`", "null");
  REFUSED(impel_validate(impel_wrap(int32_t, (void *)((char *)impel_address(numbers) + 1), 1)), ARGUMENT,
          "multiple of 4");
}

TEST(harmful_overlap) {
  const impel_range all = LIST(int32_t, 0, 1, 2, 3), front = impel_slice(all, 0, 3), back = impel_slice(all, 1, 4);
  size_t count;
  REFUSED(impel_copy(front, back), OVERLAP, "`front`", "`back`");
  REFUSED(impel_inclusive_scan(back, front), OVERLAP, "`front`", "`back`");
  REFUSED(impel_copy(all, impel_reversed(all)), OVERLAP, "impel_reversed");
  REFUSED(impel_gather(all, all, LIST(int, 3, 2, 1, 0)), OVERLAP, "`all`");
  REFUSED(impel_sort(all, .values = all), OVERLAP, ".values");
  REFUSED(impel_fill(impel_zip(point, all, all), impel_value(point, 1, 2)), OVERLAP, "another part of itself");
  REFUSED(impel_merge(all, impel_slice(all, 0, 2), impel_slice(all, 2, 4)), OVERLAP, "`all`");
  REFUSED(impel_reduce_by_key(all, all, &count, all, all), OVERLAP, "`all`");
  REFUSED(impel_transform(all, impel_bind(look_up, impel_span_of(all)), impel_iota(4)), OVERLAP,
          "the span `.table` that `look_up` captured");
  EXPECT_LIST(int32_t, all, 0, 1, 2, 3);
  OK(impel_copy(impel_stride(all, 2), impel_stride(back, 2)));
  EXPECT_LIST(int32_t, all, 1, 1, 3, 3);
}

TEST(views_end_with_their_arrays) {
  impel_range array = impel_alloc(place, int32_t, 8);
  const impel_range view = impel_map(twice, array), borrowed = impel_wrap(int32_t, impel_address(array), 8);
  const impel_span span = impel_span_of(array);
  int32_t total;
  REFUSED(impel_free(impel_slice(array, 0, 4)), ARGUMENT, "is a view");
  REFUSED(impel_free(borrowed), ARGUMENT, "borrowed");
  OK(impel_resize(&array, 7));
  REFUSED(impel_reduce(&total, view), FREED, "`view`", "resized at", "refusals.c");
  const impel_range copy = array;
  OK(impel_free(array));

  // This one takes the freed array's place in every table, and most likely its address.
  const impel_range successor = owned(impel_alloc(place, int32_t, 8));
  REFUSED(impel_fill(copy, 0), FREED, "`copy`", "freed at", "refusals.c");
  REFUSED(impel_free(copy), FREED, "freed at");
  REFUSED(impel_fill(borrowed, 0), FREED, "`borrowed`");
  REFUSED(impel_transform(successor, impel_bind(look_up, span), impel_iota(8)), FREED, "`.table`");
  OK(impel_fill(successor, 0));
  OK(impel_free(impel_alloc(place, int32_t, 0)));
  OK(impel_free(impel_alloc(impel_device(-1), int32_t, 1)));
  OK(impel_free((impel_range){0}));
}

TEST(spans_carry_their_errors) {
  const impel_range numbers = LIST(int32_t, 0, 1), out = ROOM(int32_t, 2);
  REFUSED(impel_transform(out, impel_bind(look_up, impel_span_of(impel_iota(2))), numbers), ARGUMENT, "lazy");
  REFUSED(impel_transform(out, impel_bind(look_up, impel_span_of(impel_slice(numbers, 0, 3))), numbers), BOUNDS,
          "`.table`");
}

IMPEL_STRUCT(wide, { char bytes[300]; });

TEST(limits) {
  REFUSED(impel_validate(impel_constant(impel_value(wide, {0}), 1)), LIMIT, "256");
  typedef struct {
    char bytes[(1 << 20) + 1];
  } giant;
  REFUSED(impel_validate(impel_alloc(place, giant, 1)), LIMIT, "1 MiB");
}

static impel_status tried(impel_range range, bool *reached_end) {
  IMPEL_TRY(impel_validate(range));
  *reached_end = true;
  return IMPEL_OK;
}

TEST(try_returns_the_status) {
  bool reached_end = false;
  EXPECT(tried(impel_stride(impel_iota(3), 0), &reached_end) == IMPEL_ERROR_ARGUMENT && !reached_end);
  EXPECT(tried(impel_iota(3), &reached_end) == IMPEL_OK && reached_end);
}
