// Printing, jagged data, adopted structs and code for any element type.
#include "arrays.h"

struct atom {
  float position[2];
  unsigned char element;
};
IMPEL_ADOPT(struct atom, (float[2], position), (unsigned char, element));
IMPEL_MAP(float, height, (struct atom a), { return a.position[1] + (float)a.element; });

static const char *printed(impel_range range) {
  enum { BYTES = 1 << 22 };
  char *line = host_bytes(BYTES);
  FILE *file = fmemopen(line, BYTES, "w");
  const impel_status status = impel_print(file, range);
  fclose(file);
  OK(status);
  return line;
}

TEST(ranges_print) {
  EXPECT(strcmp(printed(ROOM(int, 0)), "[]\n") == 0);
  EXPECT(strcmp(printed(LIST(uint64_t, 0, UINT64_MAX)), "[0, 18446744073709551615]\n") == 0);
  EXPECT(strcmp(printed(impel_reversed(LIST(double, 0.1 + 0.2, -1e300))), "[-1e+300, 0.30000000000000004]\n") == 0);
  EXPECT(strcmp(printed(LIST(struct atom, {{0.1F, 2}, 6})), "[{.position = {0.1, 2}, .element = 6}]\n") == 0);
  const char *many = printed(impel_iota(140000));
  EXPECT(strstr(many, " 131071, 131072, ") && strstr(many, " 139999]\n"));
}

TEST(an_adopted_struct_works_like_any_other) {
  const impel_range atoms = LIST(struct atom, {{1, 5}, 8}, {{1, 2}, 1});
  OK(impel_sort(atoms));
  EXPECT_LIST(float, impel_map(height, atoms), 3, 13);
  EXPECT_LIST(unsigned char, impel_field(atoms, element), 1, 8);
}

IMPEL_MAP(int, digits_as_number, (impel_span digits), {
  int number = 0;
  for (int64_t i = 0; i < digits.length; i++) number = 10 * number + impel_at(int, digits, i);
  return number;
});
IMPEL_EFFECT(mark_start, (impel_writable_span digits, int64_t row), {
  if (digits.length > 0) impel_at(int, digits, 0) = (int)row;
});

TEST(functions_take_whole_segments) {
  const int first[] = {1, 2, 3}, third[] = {4, 5};
  const int *rows[] = {first, NULL, third};
  impel_range values, offsets;
  OK(impel_jagged(&values, &offsets, place, int, rows, ((const size_t[]){3, 0, 2}), 3));
  owned(values);
  EXPECT_LIST(int64_t, owned(offsets), 0, 3, 3, 5);
  EXPECT_LIST(int, impel_map(digits_as_number, impel_segments(values, offsets)), 123, 0, 45);
  OK(impel_for_each(mark_start, impel_writable_segments(values, offsets), impel_iota(3)));
  EXPECT_LIST(int, values, 0, 2, 3, 2, 5);
  REFUSED(impel_transform(ROOM(int, 1), digits_as_number, impel_segments(values, LIST(int64_t, 2, 9))), BOUNDS, "9",
          "5");
  REFUSED(impel_jagged(&values, &offsets, place, int, rows, ((const size_t[]){3, 1, 2}), 3), ARGUMENT, "row 1");
}

static impel_range distinct_of(impel_range any) {
  impel_range sorted = owned(impel_clone(impel_place_of(any), any)),
              distinct = impel_alloc_like(any, impel_length(any));
  size_t count;
  OK(impel_sort(sorted));
  OK(impel_unique(distinct, &count, sorted));
  OK(impel_resize(&distinct, count));
  return owned(distinct);
}

TEST(code_for_any_element_type) {
  const impel_range distinct = distinct_of(LIST(uint32_t, 3, 1, 3));
  EXPECT(impel_length(distinct) == 2 && strcmp(impel_type_name(impel_element_type(distinct)), "uint32_t") == 0);
  EXPECT_LIST(uint32_t, distinct, 1, 3);
}

// Hands out one array from its start, and counts what is out.
typedef struct arena {
  char *next, *end;
  size_t bytes_out, most_out;
} arena;

static void *carve(size_t bytes, void *context) {
  arena *from = context;
  if (bytes > (size_t)(from->end - from->next)) return NULL;
  from->bytes_out += bytes;
  if (from->bytes_out > from->most_out) from->most_out = from->bytes_out;
  char *memory = from->next;
  from->next += (bytes + 255) / 256 * 256;
  return memory;
}

static void count_return(void *memory, size_t bytes, void *context) {
  (void)memory;
  ((arena *)context)->bytes_out -= bytes;
}

TEST(an_allocator_of_ones_own_serves_arrays_and_scratch) {
  enum { N = 20000, ARENA_BYTES = 1 << 23 };
  const impel_range backing = owned(impel_alloc(place, char, ARENA_BYTES));
  arena mine = {impel_address(backing), (char *)impel_address(backing) + ARENA_BYTES, 0, 0};
  OK(impel_set_allocator(place, &(impel_allocator){carve, count_return, &mine}));
  const impel_range numbers = impel_clone(place, impel_iota(N));
  const impel_status rotated = impel_rotate(numbers, 1),
                     too_large = impel_validate(impel_alloc(place, char, ARENA_BYTES));
  OK(impel_set_allocator(place, NULL));

  OK(rotated);
  REFUSED(too_large, MEMORY, "Your allocator");
  EXPECT_LIST(int64_t, numbers, 1, 2);
  REFUSED(impel_validate(impel_wrap(int64_t, impel_address(numbers), N + 1)), BOUNDS, "room for 20000");
  EXPECT(mine.bytes_out == N * sizeof(int64_t) && mine.most_out >= 2 * mine.bytes_out);
  OK(impel_free(numbers));
  EXPECT_EQ(mine.bytes_out, 0);
  OK(impel_validate(impel_wrap(char, impel_address(backing), ARENA_BYTES)));
  OK(impel_validate(backing));
}

TEST(several_arrays_are_freed_together_or_not_at_all) {
  const impel_range a = impel_alloc(place, int, 5), b = impel_alloc(place, int, 7), none = impel_alloc(place, int, 0);
  REFUSED(impel_free(a, impel_slice(b, 0, 2)), ARGUMENT, "`impel_slice(b, 0, 2)` is a view");
  REFUSED(impel_free(a, b, a), FREED, "`a` and `a` are one array");
  REFUSED(impel_free(a, b, none, none, none, none, none, none, none, none, none, none, none), LIMIT, "at most 12");
  OK(impel_free(a, none, b, none));
  REFUSED(impel_validate(a), FREED, "freed");
  REFUSED(impel_validate(b), FREED, "freed");
}

TEST(flags_of_any_number_type_filter) {
  const impel_range flags = owned(impel_clone(place, impel_wrap(double, ((const double[]){0, 0.25, -0.0, 256}), 4)));
  const impel_range kept = owned(impel_alloc(place, int64_t, 4));
  size_t count;
  OK(impel_copy_if(kept, &count, impel_iota(4), impel_is_true, .keys = flags));
  EXPECT_EQ(count, 2);
  EXPECT_LIST(int64_t, kept, 1, 3);
}
