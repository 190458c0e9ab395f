#ifndef IMPEL_ALGORITHMS_SORT_SORT_H
#define IMPEL_ALGORITHMS_SORT_SORT_H

#include "algorithms/sort/low_memory_sort.h"

// What to sort so that these keys and values move as they are stored. It may come before call_start.
sorting sorting_in_place(call *c, view *keys, view *values, const function *less);

// The rows as they are, in `room` as far as it goes.
rows copy_of_rows(call *c, workspace *room, rows source);

// These two take any views. They work in `room` as far as it goes, and beyond it in about one copy of the data.

// Sorts in place. A fault changes nothing.
void sort_rows(call *c, const sorting *what, workspace room);

// The sorted rows, in scratch.
rows sorted_copy(call *c, const sorting *what, workspace room);

// Sorts in place, in a chunked call. A failure loses no element, but a late one changes their order.
void sort_chunked(call *c, const sorting *what);

#endif
