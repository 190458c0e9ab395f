#include "kits.h"

#include <math.h>

// A view of an array, and the element that each of its positions stands for.
typedef struct model {
  impel_range range;
  int axes;
  size_t extent[4];
  ptrdiff_t stride[4], offset;
} model;

static size_t length_of(const model *m) {
  size_t length = 1;
  for (int k = 0; k < m->axes; k++) length *= m->extent[k];
  return length;
}

static size_t element_of(const model *m, size_t position) {
  ptrdiff_t at = m->offset;
  for (int k = m->axes - 1; k >= 0; position /= m->extent[k--])
    at += (ptrdiff_t)(position % m->extent[k]) * m->stride[k];
  return (size_t)at;
}

static model shaped(impel_range array, int axes, const size_t *extent) {
  model m = {.axes = axes};
  int64_t extents[4];
  ptrdiff_t stride = 1;
  for (int k = axes - 1; k >= 0; stride *= (ptrdiff_t)extent[k--]) {
    extents[k] = (int64_t)(m.extent[k] = extent[k]);
    m.stride[k] = stride;
  }
  m.range = (impel_shaped)(&array, extents, (size_t)axes);
  return m;
}

static model shuffled_axes(model old) {
  int64_t order[4] = {0};
  for (int k = 0; k < old.axes; k++) {
    const size_t other = random_below((size_t)k + 1);
    order[k] = order[other];
    order[other] = k;
  }
  model m = old;
  for (int k = 0; k < m.axes; k++) {
    m.extent[k] = old.extent[order[k]];
    m.stride[k] = old.stride[order[k]];
  }
  m.range = (impel_transposed)(&old.range, order, (size_t)old.axes);
  return m;
}

static model random_block(model m) {
  int64_t bounds[8];
  for (int k = 0; k < m.axes; k++) {
    const size_t begin = random_below(m.extent[k] / 4 + 1), end = m.extent[k] - random_below(m.extent[k] / 4 + 1);
    bounds[2 * k] = (int64_t)begin;
    bounds[2 * k + 1] = (int64_t)end;
    m.extent[k] = end - begin;
    m.offset += (ptrdiff_t)begin * m.stride[k];
  }
  m.range = (impel_block)(&m.range, bounds, 2 * (size_t)m.axes);
  return m;
}

// One or two axes are long. Returns the number of elements.
static size_t random_extents(size_t *extent, int axes, size_t most) {
  size_t length = 1;
  for (int k = 0; k < axes; k++) length *= extent[k] = 1 + random_below(5);
  for (int turn = 0; turn < 2; turn++) {
    const size_t room = most / length + 1, factor = 1 + random_below(turn ? room : (size_t)sqrt((double)room));
    extent[random_below((size_t)axes)] *= factor;
    length *= factor;
  }
  return length;
}

static void *picked(const kit *k, const model *m, const void *all) {
  void *elements = host_bytes(length_of(m) * k->size);
  for (size_t i = 0; i < length_of(m); i++) put_element(k, elements, i, all, element_of(m, i));
  return elements;
}

TEST(blocks_and_transposes_are_read_and_written) {
  EACH_KIT(k) {
    for (int turn = 0; turn < 12; turn++, end_case()) {
      size_t extent[4];
      const int axes = 2 + turn % 3;
      const size_t n = random_extents(extent, axes, turn < 3 ? 100 : long_length(k->size) / 4);
      note_case("turn %d of %zu elements of %zu bytes", turn, n, k->size);
      void *all = random_elements(k, n);
      const impel_range array = placed(k->type, all, n);
      model m = shaped(array, axes, extent);
      if (turn % 4 != 0) m = random_block(m);
      if (turn % 4 != 1) m = shuffled_axes(m);
      if (turn % 4 == 3) m = random_block(shuffled_axes(m));
      const size_t length = length_of(&m);
      const impel_range out = placed(k->type, NULL, length);
      OK(impel_copy(out, m.range));
      EXPECT_ELEMENTS(out, picked(k, &m, all), length);

      const void *other = random_elements(k, length);
      OK(impel_copy(m.range, placed(k->type, other, length)));
      for (size_t i = 0; i < length; i++) put_element(k, all, element_of(&m, i), other, i);
      EXPECT_ELEMENTS(array, all, n);
    }
  }
}

// A GPU moves whole tiles of aligned rows by wide accesses.
TEST(transposes_of_aligned_rows) {
  enum { ROWS = 144, COLUMNS = 208, COUNT = ROWS * COLUMNS };
  int64_t *expected = HOST(int64_t, COUNT);
  for (size_t i = 0; i < COUNT; i++) expected[i] = (int16_t)(i % ROWS * COLUMNS + i / ROWS);
  const impel_range kinds[] = {impel_cast(int16_t, impel_iota(COUNT)), impel_cast(float, impel_iota(COUNT))};
  for (size_t k = 0; k < COUNT_OF(kinds); k++) {
    const impel_range in = owned(impel_clone(place, kinds[k])), out = owned(impel_alloc_like(in, COUNT));
    OK(impel_copy(out, impel_transposed(impel_shaped(in, ROWS, COLUMNS))));
    EXPECT_ELEMENTS(owned(impel_clone(place, impel_cast(int64_t, out))), expected, COUNT);
  }
}

// The CPU writes these past its caches where the rows are whole cache lines.
TEST(large_transposes_on_the_host) {
  SKIP_IF(place.kind != IMPEL_PLACE_HOST, "it is about the CPU's caches");
  enum { COLUMNS = 2061, MOST_ROWS = 1041 };
  const impel_range in = owned(impel_clone(impel_host(), impel_cast(int32_t, impel_iota(MOST_ROWS * COLUMNS))));
  const impel_range out = owned(impel_alloc_like(in, impel_length(in)));
  const int32_t *turned = impel_address(out);
  for (size_t rows = MOST_ROWS - 1; rows <= MOST_ROWS; rows++) {
    const impel_range grid = impel_shaped(impel_slice(in, 0, rows * COLUMNS), rows, COLUMNS);
    OK(impel_copy(impel_slice(out, 0, rows * COLUMNS), impel_transposed(grid)));
    size_t wrong = 0;
    for (size_t c = 0; c < COLUMNS; c++)
      for (size_t r = 0; r < rows; r++) wrong += turned[c * rows + r] != (int32_t)(r * COLUMNS + c);
    EXPECT_EQ(wrong, 0);
  }
}

TEST(a_shaped_range_is_still_a_range) {
  const impel_range array = LIST(int, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), grid = impel_shaped(array, 3, 4);
  const impel_range turned = impel_transposed(grid);
  EXPECT(impel_address(grid) == impel_address(array) && !impel_address(turned));
  EXPECT(impel_axis_count(array) == 1 && impel_axis_count(turned) == 2 &&
         impel_axis_count(impel_slice(turned, 0, 6)) == 1);
  EXPECT(impel_extent(turned, 0) == 4 && impel_extent(turned, -1) == 3 && impel_extent(turned, 2) == 0);
  EXPECT_LIST(int, impel_stride(impel_reversed(impel_slice(turned, 1, 10)), 2), 3, 6, 9, 1, 4);
  EXPECT_LIST(int, impel_transposed(impel_shaped(turned, 2, 6)), 0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11);
  EXPECT_LIST(int, impel_permute(turned, LIST(int, 11, 1, 3)), 11, 4, 1);
  EXPECT_LIST(int, impel_block(impel_map(impel_plus, turned, turned), 1, 3, 1, 3), 10, 18, 12, 20);
  EXPECT_EQ(impel_length(impel_transposed(impel_block(grid, 1, 1, 0, 4))), 0);
  EXPECT_EQ(impel_extent(owned(impel_clone(impel_host(), turned)), 0), 4);
  long sum = 0;
  OK(impel_reduce(&sum, impel_block(grid, 1, 3, 1, 3)));
  EXPECT_EQ(sum, 30);
  OK(impel_sort(impel_block(turned, 0, 2, 0, 3), .descending = true));
  EXPECT_LIST(int, array, 9, 4, 2, 3, 8, 1, 6, 7, 5, 0, 10, 11);
}

IMPEL_MAP(int, cross, (int up, int left, int right, int down), { return up + left + right + down; });

TEST(broadcasts_windows_and_indices) {
  const impel_range row = LIST(int, 1, 2, 3),
                    grid = impel_shaped(LIST(int, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), 4, 3);
  OK(impel_transform(grid, impel_times, grid, impel_broadcast(row, 4, 3)));
  EXPECT_LIST(int, grid, 1, 4, 9, 4, 10, 18, 7, 16, 27, 10, 22, 36);
  EXPECT_LIST(int, impel_broadcast(impel_shaped(row, 3, 1), 2, 3, 2), 1, 1, 2, 2, 3, 3, 1, 1, 2, 2, 3, 3);
  EXPECT_LIST(int, impel_broadcast(impel_slice(row, 2, 3), 3), 3, 3, 3);
  EXPECT_LIST(int, impel_windows(row, 2), 1, 2, 2, 3);
  EXPECT_LIST(int, impel_windows(grid, 4, 2), 1, 4, 4, 10, 7, 16, 10, 22, 4, 9, 10, 18, 16, 27, 22, 36);
  EXPECT_LIST(int64_t, impel_indices(impel_block(grid, 0, 2, 0, 3), 0), 0, 0, 0, 1, 1, 1);
  EXPECT_LIST(int64_t, impel_indices(impel_block(grid, 0, 2, 0, 3), -1), 0, 1, 2, 0, 1, 2);
  const impel_range out = ROOM(int, 2);
  OK(impel_transform(out, cross, impel_block(grid, 0, 2, 1, 2), impel_block(grid, 1, 3, 0, 1),
                     impel_block(grid, 1, 3, 2, 3), impel_block(grid, 2, 4, 1, 2)));
  EXPECT_LIST(int, out, 42, 66);
}

TEST(blocks_side_by_side_may_be_copied_and_host_grids_move) {
  int host[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const impel_range grid = impel_shaped(impel_wrap(int, host, 10), 2, 5);
  OK(impel_copy(impel_block(grid, 0, 2, 0, 2), impel_block(grid, 0, 2, 3, 5), .on = place));
  EXPECT_LIST(int, grid, 3, 4, 2, 3, 4, 8, 9, 7, 8, 9);
  REFUSED(impel_copy(impel_block(grid, 0, 2, 0, 3), impel_block(grid, 0, 2, 2, 5)), OVERLAP, "shares memory");
}

TEST(bad_shapes_are_refused) {
  const impel_range array = PUT(int, HOST(int, 12), 12), grid = impel_shaped(array, 3, 4), out = ROOM(int, 12);
  REFUSED(impel_validate(impel_shaped(array, 5, 2)), BOUNDS, "5 x 2", "range of 12");
  REFUSED(impel_validate(impel_shaped(array, -3, -4)), ARGUMENT, "negative");
  REFUSED(impel_validate(impel_shaped(array, 1, 1, 1, 1, 12)), LIMIT, "5 axes");
  REFUSED(impel_validate(impel_shaped(array, INT64_C(1) << 62, 4, 3)), LIMIT, "2^60");
  REFUSED(impel_validate(impel_transposed(grid, 0, 0)), ARGUMENT, "3 x 4", "once");
  REFUSED(impel_validate(impel_block(grid, 0, 2)), ARGUMENT, "2 bounds");
  REFUSED(impel_validate(impel_block(grid, 0, 3, 1, 5)), BOUNDS, "1 to 5", "axis 1");
  REFUSED(impel_validate(impel_broadcast(grid, 3, 8)), BOUNDS, "3 x 4 to 3 x 8");
  REFUSED(impel_validate(impel_windows(grid, 4, 1)), BOUNDS, "4 x 1", "3 x 4");
  REFUSED(impel_validate(impel_indices(grid, 2)), ARGUMENT, "axis 2");
  REFUSED(impel_validate(impel_map(impel_plus, grid, impel_transposed(grid))), BOUNDS, "3 x 4", "4 x 3");
  REFUSED(impel_transform(out, impel_plus, grid, impel_transposed(grid)), BOUNDS, "3 x 4", "4 x 3");
  REFUSED(impel_copy(impel_shaped(out, 3, 4), impel_transposed(grid)), BOUNDS, "3 x 4", "4 x 3");
  REFUSED(impel_copy(impel_shaped(out, 2, 6), grid), BOUNDS, "2 x 6", "3 x 4");
  REFUSED(impel_copy(array, impel_transposed(grid)), OVERLAP, "shares memory");
  REFUSED(impel_fill(impel_windows(out, 2), 1), READ_ONLY, "more than once");
  REFUSED(impel_fill(impel_broadcast(out, 2, 12), 1), READ_ONLY, "more than once");
  REFUSED(impel_reduce(out, grid, .axis = 2), ARGUMENT, "`.axis` is 2", "3 x 4");
  REFUSED(impel_reduce(impel_shaped(out, 2, 6), impel_shaped(grid, 1, 3, 4), .axis = 0), BOUNDS, "2 x 6", "3 x 4");
  REFUSED(impel_reduce(impel_slice(out, 0, 3), grid, .axis = 0), BOUNDS, "needs 4, has 3");
  REFUSED(impel_sort(grid, .axis = 0, .segments = out), ARGUMENT, "`.segments`");
  REFUSED(impel_copy(out, grid, .axis = 0), ARGUMENT, "`.axis = 0`", "no meaning");
  EXPECT_UNTOUCHED(out, 0);
}

// ---- Grids

IMPEL_MAP_WITH(float, looked_up, (impel_grid(float) table; int64_t shift;), (int64_t row, int64_t column),
               { return impel_cell(env.table, row, column + env.shift) * (float)impel_grid_extent(env.table, 1); });
IMPEL_EFFECT_WITH(mark, (impel_writable_grid(int) marks;), (int64_t i), { impel_cell(env.marks, i) = 7; });

TEST(a_grid_checks_each_index_against_its_own_axis) {
  const impel_range all = impel_shaped(LIST(float, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), 3, 4), out = ROOM(float, 4);
  const impel_range part = impel_block(all, 1, 3, 1, 3), rows = impel_indices(part, 0),
                    columns = impel_indices(part, 1);
  OK(impel_transform(out, impel_bind(looked_up, .table = impel_grid_of(part)), rows, columns));
  EXPECT_LIST(float, out, 10, 12, 18, 20);
  REFUSED(impel_transform(out, impel_bind(looked_up, .table = impel_grid_of(all), .shift = 3), rows, columns), BOUNDS,
          "looked_up", "index 4", "length 4");
  REFUSED(
      impel_transform(out, impel_bind(looked_up, .table = impel_grid_of(impel_shaped(all, 3, 2, 2))), rows, columns),
      BOUNDS, "2 indices", "3 axes");
  REFUSED(impel_transform(out, impel_bind(looked_up, .table = impel_grid_of(impel_transposed(all))), rows, columns),
          ARGUMENT, "last axis");
  REFUSED(impel_for_each(impel_bind(mark, .marks = impel_writable_grid_of(out)), impel_iota(2)), TYPE, "float");
  const impel_range marks = LIST(int, 0, 0, 0);
  OK(impel_for_each(impel_bind(mark, .marks = impel_writable_grid_of(marks)), impel_iota(2)));
  EXPECT_LIST(int, marks, 7, 7, 0);
}

// The CPU drops the checks of near neighbours in the middle of a row, so each distance is tried at both ends.
#define EXPECT_EDGE(shift)                                                                                    \
  do {                                                                                                        \
    int sum = 0;                                                                                              \
    OK(impel_for(c, 50, (impel_grid_in(int, narrow), impel_grid_in(int, wide)), impel_sum_of(sum), {          \
      if (c + (shift) >= 0 && c + (shift) < 50) sum += impel_cell(narrow, c + (shift)) * impel_cell(wide, c); \
    }));                                                                                                      \
    EXPECT_EQ(sum, 50 - abs(shift));                                                                          \
    REFUSED(impel_for(c, 50, (impel_grid_in(int, wide), impel_grid_in(int, narrow)), impel_sum_of(sum),       \
                      {                                                                                       \
                        if (c + (shift) >= -1 && c + (shift) <= 50) sum += impel_cell(narrow, c + (shift));   \
                      }),                                                                                     \
            BOUNDS, (shift) < 0 ? "index -1" : "index 50");                                                   \
  } while (0)

TEST(a_loop_checks_the_ends_of_each_row) {
  const impel_range wide = owned(impel_clone(place, impel_constant(1, 100))), narrow = impel_slice(wide, 20, 70);
  EXPECT_EDGE(-5);
  EXPECT_EDGE(-4);
  EXPECT_EDGE(4);
  EXPECT_EDGE(5);
}

TEST(a_column_is_a_grid_too) {
  const impel_range all = impel_shaped(LIST(int, 1, 2, 3, 4, 5, 6), 3, 2), column = impel_block(all, 0, 3, 1, 2);
  OK(impel_for(r, 3, (impel_grid_inout(int, column)), { impel_cell(column, r, 0) *= 10; }));
  EXPECT_LIST(int, all, 1, 20, 3, 40, 5, 60);
  const impel_range repeated = impel_broadcast(all, 2, 3, 2);
  REFUSED(impel_for(r, 1, (impel_grid_inout(int, repeated)), {}), READ_ONLY, "more than once");
}

TEST(a_loop_reads_and_writes_grids) {
  enum { PLANES = 5, ROWS = 7, COLUMNS = 40, CELLS = PLANES * ROWS * COLUMNS };
  int *in = HOST(int, CELLS), *out = HOST(int, CELLS);
  for (int i = 0; i < CELLS; i++) in[i] = (int)random_below(1000);
  const impel_range u = impel_shaped(impel_wrap(int, in, CELLS), PLANES, ROWS, COLUMNS);
  const impel_range v =
      impel_block(impel_shaped(impel_wrap(int, out, CELLS), PLANES, ROWS, COLUMNS), 1, PLANES, 1, ROWS, 1, COLUMNS);
  OK(impel_for_3d(p, 0, PLANES - 1, r, 0, ROWS - 1, c, 0, COLUMNS - 1,
                  (impel_grid_in(int, u), impel_grid_inout(int, v)), (.on = place),
                  { impel_cell(v, p, r, c) = impel_cell(u, p + 1, r, c) - impel_cell(u, p, r + 1, c + 1); }));
  for (int i = 0; i < CELLS; i++) {
    const bool is_inside = i % COLUMNS > 0 && i / COLUMNS % ROWS > 0 && i >= ROWS * COLUMNS;
    EXPECT_EQ(out[i], is_inside ? in[i - COLUMNS - 1] - in[i - ROWS * COLUMNS] : 0);
  }
  REFUSED(impel_for(r, ROWS + 1, (impel_grid_inout(int, u)), (.on = place), { impel_cell(u, 0, r, 0) = 1; }), BOUNDS,
          "index 7");
}
