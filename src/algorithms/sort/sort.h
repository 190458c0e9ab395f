#ifndef IMPEL_ALGORITHMS_SORT_SORT_H
#define IMPEL_ALGORITHMS_SORT_SORT_H

#include "algorithms/sort/low_memory_sort.h"

// These two take any views. They work in `room` as far as it goes, and beyond it in about one copy of the data.

// Sorts in place. `offsets`, which were checked, may be null. A fault changes nothing.
void sort_rows(call *c, rows home, view *offsets, const function *less, workspace room);

// The sorted rows, in scratch.
rows sorted_copy(call *c, const sorting *what, workspace room);

// Sorts in place, in a chunked call. A failure loses no element, but a late one changes their order.
void sort_chunked(call *c, rows home, const function *less);

#endif
