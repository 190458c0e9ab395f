#ifndef IMPEL_ALGORITHMS_GROUPS_CHUNKED_GROUPING_H
#define IMPEL_ALGORITHMS_GROUPS_CHUNKED_GROUPING_H

#include "algorithms/groups/grouping.h"

// Before call_start, this lets a call work in chunks if its grouping allows.
void allow_chunked_grouping(call *c, const grouping *what);

// As reduce_groups, in a chunked call. The groups must fit one device.
int64_t reduce_groups_in_chunks(call *c, const grouping *what);

#endif
