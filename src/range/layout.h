// Shapes, and layouts: which element of a source each position of a shaped range stands for.
#ifndef IMPEL_RANGE_LAYOUT_H
#define IMPEL_RANGE_LAYOUT_H

#include "range/view.h"

enum { MAX_AXES = 4 };

typedef struct range_shape {
  int axis_count; // 0 if there is no shape
  int64_t extent[MAX_AXES];
} range_shape;

// Positions count through the shape in row-major order. The one at the indices i, j, ... stands for the element
// offset + i * stride[0] + j * stride[1] + ..., and the lowest of those is 0.
typedef struct grid_layout {
  int axis_count;
  int64_t extent[MAX_AXES], stride[MAX_AXES], offset;
} grid_layout;

// Axes of one element make no difference, and a range without a shape matches any.
bool shapes_match(const range_shape *a, const range_shape *b);

#define MAKE_SHAPES_MATCH "Give them one shape, with impel_transposed, impel_broadcast or impel_shaped."

// An axis as users give it, where a negative one counts from the end, as a number from 0; or -1 if there is none such.
static inline int axis_number(const range_shape *shape, int axis) {
  return axis >= shape->axis_count || axis < -shape->axis_count ? -1 : axis < 0 ? axis + shape->axis_count : axis;
}

// Gives "3 x 4".
enum { SHAPE_TEXT_BYTES = 96 };
const char *shape_text(const range_shape *described, char buffer[SHAPE_TEXT_BYTES]);

grid_layout dense_layout(const range_shape *model);
bool layouts_equal(const grid_layout *a, const grid_layout *b);
int64_t layout_length(const grid_layout *places);

// These take a layout that is not empty.

// The offset at which its lowest element is 0, and how many elements lie from there to its highest.
int64_t layout_origin(const grid_layout *places);
int64_t layout_reach(const grid_layout *places);

// The same positions with the fewest axes, which is at least one.
grid_layout layout_merged(const grid_layout *places);

// Whether two positions may stand for one element.
bool layout_repeats(const grid_layout *places);

// ---- In views

static inline const grid_layout *layout_in(const view *indices) {
  return (const grid_layout *)(const void *)indices->data;
}

// The layout of a view that is laid out, if it has all its positions, in order. Else null.
const grid_layout *whole_layout_of(const view *range);

// A copy that reads neighbours along axis 2 and writes neighbours along axis 3, so that it should go by square tiles.
typedef struct transposition {
  const view *out, *in;
  grid_layout to, from; // they have four axes, and the same extents
} transposition;

// Returns whether out[i] = in[i] is such a copy.
bool find_transposition(transposition *found, const view *out, const view *in);

#endif
