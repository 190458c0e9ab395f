// Comparing elements of different types by value.
#ifndef IMPEL_ALGORITHMS_PARTS_COMPARE_H
#define IMPEL_ALGORITHMS_PARTS_COMPARE_H

#include "algorithms/parts/steps.h"

// No arithmetic type holds both an int64_t and a uint64_t or a double, but this pair does, and sorts as they do.
IMPEL_STRUCT(exact_number, { double nearest, remainder; });

// Any numbers as exact_number.
view *view_exactly(call *c, view *numbers);

// The call's order or equality, with both views converted to its parameters.
const function *open_less_between(call *c, view **first, view **second);
const function *open_equal_between(call *c, view **first, view **second);

// `range` as the parameter of `comparison`, for an engine that also writes those elements out. A loss is refused.
view *view_as_compared(call *c, view *range, const function *comparison);

// The runs of `keys` under the call's equality.
runs open_runs(call *c, view *keys);

// Flags for less(first[i], second[i]), which heed the order's direction.
view *goes_before(call *c, const function *less, view *first, view *second);

// Whether a view, or a function, surely gives the same answers each time. A function that writes memory may not, and
// neither may one that only the user's compiler can read.
bool view_is_pure(const view *range);
bool function_is_pure(const function *applied);

// The position of the first element that belongs before its left neighbour, else the length.
int64_t first_out_of_order(call *c, view *range, const function *less);

// A value that elements will be compared with. Opening it comes before call_start, and `matches` after.
typedef struct wanted_value {
  int argument;
  const impel_type *type;
  const void *value;
  const function *equal;
} wanted_value;

wanted_value open_wanted(call *c, const view *in, const impel_value *given, int argument);
view *matches(call *c, view *in, const wanted_value *wanted);

#endif
