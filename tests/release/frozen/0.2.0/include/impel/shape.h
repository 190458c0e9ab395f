// Shapes of up to four axes. A shaped range is still a range: every call reads it in row-major order.
// These views copy nothing. Each is writable if its range is, unless it shows an element more than once.
#ifndef IMPEL_SHAPE_H
#define IMPEL_SHAPE_H

#include <impel/range.h>

/// The same elements with a shape: `impel_shaped(data, rows, columns)`. The extents multiply to the range's length.
#define impel_shaped(...) IMPEL_WITH_NUMBERS(impel_shaped, __VA_ARGS__)
IMPEL_API impel_range(impel_shaped)(const impel_range *range, const int64_t *extents, size_t extent_count);

/// The axes in reverse order, or in the order given: axis 0 of `impel_transposed(cube, 2, 0, 1)` is axis 2 of `cube`.
#define impel_transposed(...) IMPEL_WITH_NUMBERS(impel_transposed, __VA_ARGS__)
IMPEL_API impel_range(impel_transposed)(const impel_range *range, const int64_t *axes, size_t axis_count);

/// A part, by a begin and an end on each axis: `impel_block(grid, 1, rows - 1, 1, columns - 1)`.
#define impel_block(...) IMPEL_WITH_NUMBERS(impel_block, __VA_ARGS__)
IMPEL_API impel_range(impel_block)(const impel_range *range, const int64_t *bounds, size_t bound_count);

/// Repeats a range to fill a larger shape, as NumPy does. Its axes stand for the last ones, and each has that extent or
/// the extent 1.
#define impel_broadcast(...) IMPEL_WITH_NUMBERS(impel_broadcast, __VA_ARGS__)
IMPEL_API impel_range(impel_broadcast)(const impel_range *range, const int64_t *extents, size_t extent_count);

/// Every window of these extents, one for each of the last axes. Those axes then count the windows, and new axes behind
/// them go through one: `impel_windows(samples, 5)` of 100 samples has the shape 96 x 5.
#define impel_windows(...) IMPEL_WITH_NUMBERS(impel_windows, __VA_ARGS__)
IMPEL_API impel_range(impel_windows)(const impel_range *range, const int64_t *extents, size_t extent_count);

/// Each element's index along one axis, as `int64_t`, with the shape of `model`. A negative axis counts from the end.
IMPEL_API impel_range impel_indices(impel_range model, int axis);

/// The number of axes, and the extent of one. A range without a shape has one axis. Both give 0 for a mistake.
IMPEL_API int impel_axis_count(impel_range range);
IMPEL_API size_t impel_extent(impel_range range, int axis);

#define IMPEL_WITH_NUMBERS(call, ...) IMPEL_WITH_NUMBERS_NOW(call, __VA_ARGS__, 0)
#define IMPEL_WITH_NUMBERS_NOW(call, range, ...)              \
  (call)((const impel_range[]){impel_must_be_a_range(range)}, \
         (const int64_t[]){IMPEL_EACH(IMPEL_LISTED_NUMBER, ~, __VA_ARGS__)}, (size_t)IMPEL_COUNT(__VA_ARGS__) - 1)
#define IMPEL_LISTED_NUMBER(unused, k, number) (int64_t)(number),

#endif
