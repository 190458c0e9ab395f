#ifndef IMPEL_ALGORITHMS_SORT_RANK_H
#define IMPEL_ALGORITHMS_SORT_RANK_H

#include "algorithms/sort/sort.h"

// Flags for elements that are almost surely not among the first `count` of a sort. Null if a sample would not pay.
view *flags_beyond_rank(call *c, view *keys, int64_t count, const function *less);

#endif
