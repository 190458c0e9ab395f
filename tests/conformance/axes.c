#include "kits.h"

#include <math.h>

typedef struct box {
  size_t outer, length, inner;
} box;

// Tall, wide, narrow and small shapes, with extents that are not round. Returns false after the last.
static bool box_at(box *found, size_t turn, size_t element_size) {
  end_case();
  const size_t n = long_length(element_size);
  const box boxes[] = {{1, 1, 1},        {3, 1, 5},
                       {1, 7, 3},        {n / 16, 16, 1},
                       {n / 3, 3, 1},    {n / 100, 100, 1},
                       {3, n / 3, 1},    {2, n / 8 * 4, 1},
                       {1, n / 3, 3},    {1, 3, n / 3},
                       {n / 20, 4, 5},   {n / 63, 9, 7},
                       {2, n / 140, 70}, {1, 67, n / 67},
                       {5, n / 155, 31}, {n / 2211, 67, 33},
                       {0, 4, 2},        {1 + random_below(9), 1 + random_below(n / 400 + 1), 1 + random_below(80)}};
  if (turn >= COUNT_OF(boxes)) return false;
  *found = boxes[turn];
  if (found->length == 0) found->length = 1;
  note_case("%zu x %zu x %zu of %zu bytes", found->outer, found->length, found->inner, element_size);
  return true;
}
#define EACH_BOX(b, element_size) for (size_t turn = 0; box_at(&(b), turn, element_size); turn++)

static size_t count_of(box b) { return b.outer * b.length * b.inner; }
static size_t at(box b, size_t line, size_t k) { return (line / b.inner * b.length + k) * b.inner + line % b.inner; }
static impel_range boxed(impel_range range, box b) { return impel_shaped(range, b.outer, b.length, b.inner); }

static int32_t *random_numbers(size_t n, size_t limit) {
  int32_t *all = HOST(int32_t, n);
  for (size_t i = 0; i < n; i++) all[i] = (int32_t)random_below(limit) - 3;
  return all;
}

TEST(sums_and_their_scans) {
  box b;
  EACH_BOX(b, sizeof(int32_t)) {
    const size_t n = count_of(b), lines = b.outer * b.inner;
    const int32_t *in = random_numbers(n, 100);
    int32_t *before = HOST(int32_t, n), *sums = HOST(int32_t, lines);
    for (size_t line = 0; line < lines; line++)
      for (size_t k = 0; k < b.length; sums[line] += in[at(b, line, k++)]) before[at(b, line, k)] = sums[line];
    const impel_range grid = boxed(PUT(int32_t, in, n), b), out = ROOM(int32_t, lines);
    OK(impel_reduce(out, grid, .axis = 1));
    EXPECT_ELEMENTS(out, sums, lines);
    if (b.outer == 1 || b.inner == 1) {
      const impel_range matrix =
          impel_shaped(grid, b.outer > 1 ? b.outer : b.length, b.outer > 1 ? b.length : b.inner * b.outer);
      OK(impel_fill(out, 0));
      OK(impel_reduce(out, impel_transposed(matrix), .axis = b.outer > 1 ? 0 : -1));
      EXPECT_ELEMENTS(out, sums, lines);
    }
    OK(impel_exclusive_scan(grid, grid, .axis = -2));
    EXPECT_ELEMENTS(grid, before, n);
  }
}

TEST(an_operator_gets_its_operands_in_order) {
  EACH_KIT(k) {
    if (k->size != 4 && k->size != 16 && k->size < 40) continue;
    box b;
    EACH_BOX(b, 2 * k->size) {
      const size_t n = count_of(b), lines = b.outer * b.inner;
      const void *in = random_elements(k, n), *init = turn % 2 ? random_elements(k, 1) : NULL;
      void *scanned = host_bytes(n * k->size), *totals = host_bytes(lines * k->size);
      for (size_t line = 0; line < lines; line++) {
        const void *before = init;
        for (size_t i = 0; i < b.length; before = element(k, scanned, at(b, line, i++)))
          if (before)
            k->compose_on_host(element(k, scanned, at(b, line, i)), before, element(k, in, at(b, line, i)));
          else
            put_element(k, scanned, at(b, line, i), in, at(b, line, i));
        put_element(k, totals, line, before, 0);
      }
      const impel_range grid = boxed(placed(k->type, in, n), b), out = placed(k->type, NULL, n);
      const impel_value start = init ? impel_value_at(k->type, init) : (impel_value){0};
      OK(impel_reduce(out, grid, .axis = 1, .op = k->compose, .init = start));
      EXPECT_ELEMENTS(out, totals, lines);
      EXPECT_UNTOUCHED(out, lines);
      OK(impel_inclusive_scan(out, grid, .axis = 1, .op = k->compose, .init = start));
      EXPECT_ELEMENTS(out, scanned, n);
    }
  }
}

TEST(float_sums_have_the_same_bits_on_any_number_of_threads) {
  box b;
  EACH_BOX(b, 4 * sizeof(float)) {
    const size_t lines = b.outer * b.inner;
    const impel_range grid =
        boxed(owned(impel_clone(place, impel_cast(float, impel_random_uniform(turn, 0, 1, count_of(b))))), b);
    const impel_range one = ROOM(float, lines), many = ROOM(float, lines);
    OK(impel_reduce(one, grid, .axis = 1, .threads = 1));
    OK(impel_reduce(many, grid, .axis = 1));
    EXPECT_ELEMENTS(many, fetched(one), lines);
  }
}

TEST(float_sums_of_small_integers_are_exact) {
  box b;
  EACH_BOX(b, 4 * sizeof(double)) {
    const size_t lines = b.outer * b.inner;
    const impel_range digits =
        owned(impel_clone(place, impel_cast(int, impel_random_uniform(turn, 0, 9, count_of(b)))));
    const impel_range sums = ROOM(int, lines), found = ROOM(int, lines);
    const impel_value start = turn % 2 ? impel_value(int, 7) : (impel_value){0};
    OK(impel_reduce(sums, boxed(digits, b), .axis = 1, .init = start));
    const impel_range inputs[] = {impel_cast(float, digits), impel_cast(double, digits)};
    for (int k = 0; k < 2; k++) {
      const impel_range stored = owned(impel_clone(place, inputs[k])), totals = owned(impel_alloc_like(stored, lines));
      OK(impel_reduce(totals, boxed(stored, b), .axis = 1, .init = start));
      OK(impel_copy(found, impel_cast(int, totals)));
      EXPECT_ELEMENTS(found, fetched(sums), lines);
    }
  }
}

TEST(an_empty_axis_gives_the_start) {
  const impel_range grid = impel_shaped(ROOM(int, 0), 0, 3), out = ROOM(int, 3);
  OK(impel_reduce(out, grid, .axis = 0, .op = impel_times));
  EXPECT_LIST(int, out, 1, 1, 1);
  REFUSED(impel_argmin(out, grid, .axis = 0), ARGUMENT, "empty");
  REFUSED(impel_top_k(out, impel_shaped(LIST(int, 1, 2, 3, 4), 2, 2), .axis = 0), BOUNDS, "each of 2 lines");
}

// The indices of one line in the stable order of its elements, which are from -3 to 6.
static void order_line(int32_t *order, const int32_t *in, box b, size_t line) {
  size_t next = 0;
  for (int32_t value = -3; value < 7; value++)
    for (size_t k = 0; k < b.length; k++)
      if (in[at(b, line, k)] == value) order[at(b, line, next++)] = (int32_t)k;
}

TEST(sorts_extremes_and_the_top) {
  box b;
  EACH_BOX(b, 8 * sizeof(int32_t)) {
    const size_t n = count_of(b), lines = b.outer * b.inner;
    const box top = {b.outer, (b.length + 2) / 3, b.inner};
    const int32_t *in = random_numbers(n, 10);
    int32_t *order = HOST(int32_t, n), *sorted = HOST(int32_t, n), *largest = HOST(int32_t, count_of(top));
    int32_t *lowest = HOST(int32_t, lines), *highest = HOST(int32_t, lines);
    for (size_t line = 0; line < lines; line++) {
      order_line(order, in, b, line);
      for (size_t k = 0; k < b.length; k++) sorted[at(b, line, k)] = in[at(b, line, (size_t)order[at(b, line, k)])];
      for (size_t k = 0; k < top.length; k++) largest[at(top, line, k)] = sorted[at(b, line, b.length - 1 - k)];
      lowest[line] = order[at(b, line, 0)];
      while (in[at(b, line, (size_t)highest[line])] != largest[at(top, line, 0)]) highest[line]++;
    }
    const impel_range grid = boxed(PUT(int32_t, in, n), b), out = ROOM(int32_t, n);
    OK(impel_argmin(out, grid, .axis = 1));
    EXPECT_ELEMENTS(out, lowest, lines);
    OK(impel_argmax(out, grid, .axis = 1));
    EXPECT_ELEMENTS(out, highest, lines);
    OK(impel_top_k(boxed(impel_slice(out, 0, count_of(top)), top), grid, .axis = 1));
    EXPECT_ELEMENTS(out, largest, count_of(top));
    OK(impel_argsort(out, grid, .axis = 1));
    EXPECT_ELEMENTS(out, order, n);
    OK(impel_copy(out, impel_indices(grid, 1)));
    OK(impel_sort(grid, .axis = 1, .values = out));
    EXPECT_ELEMENTS(grid, sorted, n);
    EXPECT_ELEMENTS(out, order, n);
  }
}

IMPEL_STRUCT(couple, { int32_t first, second; });

// Narrow numbers, wide numbers and structs each have a method. A NaN is the largest, and the two zeroes are equal.
TEST(the_first_extreme_of_each_kind_of_element) {
  const impel_range out = ROOM(int32_t, 3);
  const impel_range floats = LIST(float, 0.0F, -2, 1, -0.0F, -INFINITY, NAN, 0.0F, -INFINITY, -NAN);
  const impel_range kinds[] = {
      floats, impel_cast(double, floats),
      LIST(int64_t, 7, -2, INT64_MIN, 7, INT64_MIN, INT64_MAX, 7, INT64_MIN, INT64_MAX),
      impel_zip(couple, LIST(int32_t, 1, 0, 0, 1, 0, 5, 1, 0, 5), LIST(int32_t, 2, 3, 9, 2, -1, 0, 2, -1, 0))};
  for (size_t k = 0; k < COUNT_OF(kinds); k++) {
    OK(impel_argmin(out, impel_shaped(kinds[k], 3, 3), .axis = 0));
    EXPECT_ELEMENTS(out, ((const int32_t[]){0, 1, 0}), 3);
    OK(impel_argmax(out, impel_shaped(kinds[k], 3, 3), .axis = 0));
    EXPECT_ELEMENTS(out, ((const int32_t[]){0, 0, 1}), 3);
  }
}

// Most addends are 0, so a sum that is grouped in two ways shows as a fall. The last column has negative ones too.
TEST(running_sums_of_floats_from_zero_up_never_fall) {
  for (size_t columns = 3; columns <= 33; columns += 30, end_case()) {
    const size_t rows = 300000 / columns, n = rows * columns;
    float *in = HOST(float, n);
    for (size_t i = 0; i < n; i++)
      in[i] = i % columns == columns - 1 ? (float)random_below(5) - 2
              : random_below(3)          ? 0
                                         : (float)random_below(1 << 24) / 3e5F;
    const impel_range grid = impel_shaped(PUT(float, in, n), rows, columns);
    OK(impel_inclusive_scan(grid, grid, .axis = 0));
    const float *sums = fetched(grid);
    double *exact = HOST(double, columns);
    for (size_t i = 0; i < n; i++) {
      const double sum = exact[i % columns] += in[i];
      if (i % columns == columns - 1)
        EXPECT(sums[i] == sum);
      else
        EXPECT(sums[i] >= sum * 0.9999 && sums[i] <= sum * 1.0001 && (i < columns || sums[i] >= sums[i - columns]));
    }
  }
}
