// The `.axis` option. A line is the elements along the axis whose other indices are the same.
#ifndef IMPEL_ALGORITHMS_AXES_H
#define IMPEL_ALGORITHMS_AXES_H

#include "algorithms/parts/steps.h"

// Where the axis lies in the shape of an argument. It is null after a failure.
axis_cut *open_axis(call *c, const view *in);

static inline int64_t line_count(const axis_cut *cut) { return cut->outer * cut->inner; }

// Refuses an output whose shape is not that of `in` with `along` elements on the axis.
void check_result_shape(call *c, const view *out, const view *in, int64_t along);

// The same elements with each line in one piece, and the offsets of those pieces.
view *line_by_line(call *c, view *range, const axis_cut *cut);
view *line_offsets(call *c, const axis_cut *cut);

// An output that takes positions in such a view, and keeps the indices along the axis.
view *as_indices_in_lines(call *c, view *out, const axis_cut *cut);

// These two do the rest of their call, from call_start on or before.
void reduce_along_axis(call *c, const impel_range *result, view *in);
void top_k_along_axis(call *c, view *out, view *in, view *values, const function *less);

// After call_start, this folds each line, of which none is empty.
void reduce_lines(call *c, view *out, view *in, const function *op, const void *init, axis_cut *cut);

// After call_start, this scans each line as `whole` would scan all.
void scan_along_axis(call *c, const scan_job *whole, axis_cut *cut);

#endif
