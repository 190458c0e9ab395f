// Grids are spans with the axes of a layout.
#include "range/shapes.h"

#include <impel/grid.h>

// Sets `*hull` to all that lies from the grid's first element to its last. Returns false if its strides do not suit.
static bool find_axes(struct impel_grid_axes *axes, impel_range *hull, const impel_range *range) {
  *hull = *range;
  if (range_error(range)) return true;
  const grid_layout places = range_layout(range, hull);
  const int last = places.axis_count - 1;
  int64_t *const strides[] = {&axes->stride_0, &axes->stride_1, &axes->stride_2};
  axes->count = places.axis_count;
  for (int k = 0; k <= last; k++) {
    axes->extent[k] = places.extent[k];
    if (k < last) *strides[k] = places.stride[k];
  }
  if (expression_in(hull)->nodes->kind == VIEW_STORED && !range_is_contiguous(hull) && places.extent[last] == 1) {
    // A column: its hull has gaps, which the strides take over.
    node *stored = editable(hull)->nodes;
    const int64_t size = (int64_t)type_at(stored->type)->size, gap = stored->stored.step / size;
    if (gap < 1 || stored->stored.step % size != 0) return true;
    for (int k = 0; k < last; k++) *strides[k] *= gap;
    editable(hull)->length = (expression_in(hull)->length - 1) * gap + 1;
    stored->stored.step = size;
  }
  return places.offset == 0 && (places.stride[last] == 1 || places.extent[last] <= 1);
}

static const char UNSUITED[] =
    "is a grid, so its last axis must be contiguous, and none reversed. Store it with impel_clone.";

struct impel_any_grid impel_make_grid(impel_range range) {
  struct impel_any_grid grid = {0};
  impel_range hull;
  grid.span = find_axes(&grid.axes, &hull, &range) ? impel_span_of(hull) : failed_span(IMPEL_ERROR_ARGUMENT, UNSUITED);
  return grid;
}

struct impel_any_writable_grid impel_make_writable_grid(impel_range range) {
  struct impel_any_writable_grid grid = {0};
  impel_range hull;
  impel_span refusal = failed_span(IMPEL_ERROR_ARGUMENT, UNSUITED);
  const bool suits = find_axes(&grid.axes, &hull, &range);
  const grid_layout places =
      range_error(&range) || impel_length(range) == 0 ? (grid_layout){0} : range_layout(&range, &(impel_range){0});
  if (layout_repeats(&places))
    refusal =
        failed_span(IMPEL_ERROR_READ_ONLY, "is writable, but shows an element more than once. Use an impel_grid.");
  grid.span =
      suits && !layout_repeats(&places) ? impel_writable_span_of(hull) : (impel_writable_span){0, refusal.memory};
  return grid;
}
