// What a grid holds, and the checks behind impel_cell.
#ifndef IMPEL_DETAIL_GRID_ACCESS_H
#define IMPEL_DETAIL_GRID_ACCESS_H

#include <impel/detail/span_access.h>
#include <impel/range.h>

// clang-format off
IMPEL_BEGIN_SHARED_CODE
IMPEL_LIBRARY_CODE(impel_grid_code,
  struct impel_grid_axes {
    int64_t count, extent[4];
    int64_t stride_0, stride_1, stride_2; // the last axis has 1. Guards follow members, but not an array's elements.
  };

  struct impel_any_grid {
    struct impel_span span; // from the first element to the last
    struct impel_grid_axes axes;
  };

  struct impel_any_writable_grid {
    struct impel_writable_span span;
    struct impel_grid_axes axes;
  };
);

// The translator's own: the index, once it is checked against an axis. Only ever named.
int64_t impel_span_axis(struct impel_grid_axes axes, int64_t index, int axis, int index_count, uint64_t site);

// Outside a call a miss returns. These two then give an offset that is past any span.
// A grid that was never set has no axes, and its extents of 0 are reported.
IMPEL_INLINE uint64_t impel_axes_flag(int64_t axis_count, int64_t index_count, uint64_t site) {
  if (axis_count == index_count || axis_count == 0) return 0;
  impel_span_miss(-axis_count, 0, index_count, 0, site);
  return (uint64_t)1 << 61;
}

IMPEL_INLINE uint64_t impel_axis_offset(int64_t index, int64_t limit, int64_t stride, uint64_t site) {
  if ((uint64_t)index < (uint64_t)limit) return (uint64_t)index * (uint64_t)stride;
  impel_span_miss(limit, 0, index, 0, site);
  return (uint64_t)1 << 61;
}

// The innermost index of a loop in place on the CPU.
//
// Checks would keep that loop from vectorising, so the body stands twice. The first copy checks everything, and runs
// near both ends of a row. The second runs where the index is IMPEL_MARGIN or more from the ends of each listed grid's
// last axis, so it skips the check of an index that is as close to that one. The compiler then drops the checks that do
// not change along the row, since the first copy has passed them.
enum { IMPEL_MARGIN = 4 };
typedef struct impel_row {
  bool exists;
  int64_t now;
  const void *inside; // in the second copy, the mark that the loop gives its listed grids; else null
} impel_row;

IMPEL_INLINE int64_t impel_inside_end(int64_t end, const struct impel_grid_axes *axes) {
  const int64_t own = axes->count > 0 ? axes->extent[axes->count - 1] - IMPEL_MARGIN : 0;
  return own < end ? own : end;
}

#ifndef __cplusplus
// A loop hides this with its own.
static const impel_row impel_this_row IMPEL_UNUSED = {.exists = false};
#endif

// In a loop a miss never returns.
IMPEL_INLINE void impel_miss_in_row(int64_t length, uint64_t held, int64_t index, uint64_t wanted, uint64_t site) {
  impel_span_miss(length, held, index, wanted, site);
  __builtin_unreachable();
}

// `mark` is that of the grid if this is its last axis, and else null.
IMPEL_INLINE uint64_t impel_offset_in_row(impel_row row, const void *mark, int64_t index, int64_t limit, int64_t stride,
                                          uint64_t site) {
  if (!row.exists) return impel_axis_offset(index, limit, stride, site);
  const bool is_close = (uint64_t)index - (uint64_t)row.now + IMPEL_MARGIN <= 2 * IMPEL_MARGIN;
  const bool is_inside = __builtin_constant_p(is_close) && is_close && mark && mark == row.inside;
  if (!is_inside && (uint64_t)index >= (uint64_t)limit) impel_miss_in_row(limit, 0, index, 0, site);
  return (uint64_t)index * (uint64_t)stride;
}

IMPEL_INLINE void *impel_cell_in_row(impel_row row, struct impel_span span, int64_t axis_count, int64_t index_count,
                                     uint64_t offset, uint64_t element, uint64_t site) {
  if (!row.exists) return impel_span_element(span, (int64_t)(offset | impel_axes_flag(axis_count, index_count, site)), element, site);
  if (axis_count != index_count) impel_miss_in_row(-axis_count, 0, index_count, 0, site);
  if (span.memory.element != element) impel_miss_in_row(span.length, span.memory.element, 0, element, site);
  return (char *)span.memory.data + offset * (element >> 8);
}
IMPEL_END_SHARED_CODE

// The pointer only gives the type. It is null, or the mark of a loop.
#define IMPEL_GRID_TYPE(kind, T) struct { struct kind any; __typeof__(T) *impel_element; }

#define IMPEL_CELL(T, grid, index_count, ...) \
  (*IMPEL_NATIVE_ELSE( \
      (__typeof__(IMPEL_SPAN_POINTER(T, grid.any.span)))impel_cell_in_row( \
          impel_this_row, impel_read_only(grid.any.span), grid.any.axes.count, index_count, \
          IMPEL_JOIN(IMPEL_OFFSET_, index_count)(IMPEL_NATIVE_AXIS, grid, __VA_ARGS__), IMPEL_ELEMENT_CODE(T), IMPEL_HERE), \
      &impel_at(T, grid.any.span, IMPEL_JOIN(IMPEL_OFFSET_, index_count)(IMPEL_DEVICE_AXIS, grid, __VA_ARGS__))))
#define IMPEL_NATIVE_AXIS(g, n, k, i, stride, mark) \
  impel_offset_in_row(impel_this_row, mark, (int64_t)(i), g.any.axes.extent[k], stride, IMPEL_HERE)
#define IMPEL_DEVICE_AXIS(g, n, k, i, stride, mark) impel_span_axis(g.any.axes, (int64_t)(i), k, n, IMPEL_HERE) * stride
#define IMPEL_OUTER_AXIS(axis, g, n, k, i) axis(g, n, k, i, g.any.axes.stride_##k, (void *)0) +
#define IMPEL_OFFSET_1(axis, g, i) axis(g, 1, 0, i, 1, g.impel_element)
#define IMPEL_OFFSET_2(axis, g, i, j) IMPEL_OUTER_AXIS(axis, g, 2, 0, i) axis(g, 2, 1, j, 1, g.impel_element)
#define IMPEL_OFFSET_3(axis, g, i, j, k) \
  IMPEL_OUTER_AXIS(axis, g, 3, 0, i) IMPEL_OUTER_AXIS(axis, g, 3, 1, j) axis(g, 3, 2, k, 1, g.impel_element)
#define IMPEL_OFFSET_4(axis, g, i, j, k, l) \
  IMPEL_OUTER_AXIS(axis, g, 4, 0, i) IMPEL_OUTER_AXIS(axis, g, 4, 1, j) IMPEL_OUTER_AXIS(axis, g, 4, 2, k) \
  axis(g, 4, 3, l, 1, g.impel_element)
// clang-format on

IMPEL_API struct impel_any_grid impel_make_grid(impel_range range);
IMPEL_API struct impel_any_writable_grid impel_make_writable_grid(impel_range range);

#endif
