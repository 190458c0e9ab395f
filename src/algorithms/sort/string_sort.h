// Sorts strings in their built-in order, with few comparisons.
#ifndef IMPEL_ALGORITHMS_SORT_STRING_SORT_H
#define IMPEL_ALGORITHMS_SORT_STRING_SORT_H

#include "algorithms/sort/sort.h"

// Whether the keys suit this sort. It waits for its jobs, so it is not for a call that a queue could run later.
bool sorts_as_strings(const call *c, const view *keys, const function *less);

// The positions of the strings in sorted order.
view *sorted_string_positions(call *c, view *strings, const function *less);

#endif
