// How an impel_range holds a shape, and a layout.
//
// The shape is a note on the whole range, so a shaped array is still one stored node. Only elements that do not lie one
// step apart need a layout. That is a chain of nodes, one for each axis but at least two, over the layout's source.
#ifndef IMPEL_RANGE_SHAPES_H
#define IMPEL_RANGE_SHAPES_H

#include "range/layout.h"
#include "range/range.h"

// It has no axes if the range has no shape.
range_shape shape_of(const impel_range *range);

// The range with a shape of its length, or with none.
impel_range range_shaped(impel_range range, const range_shape *wanted);

// The same with the shape of those of `models` that have one, which must match.
impel_range range_shaped_as_all(impel_range range, const impel_range *models, size_t count);

// The elements of `source` that a layout picks, all of which it has, in the layout's shape.
impel_range range_laid_out(impel_range source, grid_layout places);

// Takes a range apart into a source and a layout in its shape. Without a shape it has one axis.
grid_layout range_layout(const impel_range *range, impel_range *source);

// The layout whose chain starts at `head`. `*next` becomes the root of its source.
grid_layout layout_at(const node *head, const node **next);

#endif
