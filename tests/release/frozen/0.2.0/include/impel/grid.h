// Grids: spans that know their element type and their shape.
#ifndef IMPEL_GRID_H
#define IMPEL_GRID_H

#include <impel/detail/grid_access.h>
#include <impel/span.h>

/// The type of a capture or a field that holds a grid of `T`: `(impel_grid(float) heights;)`.
/// Each use makes a new type, so give it a typedef where two variables must have the same.
#define impel_grid(T) IMPEL_GRID_TYPE(impel_any_grid, T)
#define impel_writable_grid(T) IMPEL_GRID_TYPE(impel_any_writable_grid, T)

/// Initialises a grid from a stored range whose last axis is contiguous, such as an array or a block of one:
/// `impel_bind(f, .heights = impel_grid_of(range))`. If that fails, the call that gets the grid returns the error.
#define impel_grid_of(range) \
  { .any = impel_make_grid(range) }
#define impel_writable_grid_of(range) \
  { .any = impel_make_writable_grid(range) }

/// The element at one index for each axis, as an lvalue: `impel_cell(env.heights, row, column)`. Each index is checked
/// against its own axis, as `impel_at` checks one. `grid` is evaluated several times.
#define impel_cell(grid, ...) \
  IMPEL_CELL(__typeof__(*(grid).impel_element), (grid), IMPEL_COUNT(__VA_ARGS__), __VA_ARGS__)

/// The extent of a grid's axis, as an `int64_t`.
#define impel_grid_extent(grid, axis) (+(grid).any.axes.extent[axis])

#endif
