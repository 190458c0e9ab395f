// Searches among a few numbers, as when keys are put into buckets.
#ifndef IMPEL_CPU_ENGINES_PARTS_SHORT_SEARCH_H
#define IMPEL_CPU_ENGINES_PARTS_SHORT_SEARCH_H

#include "cpu/sort/ordering.h"

// As ordering_search. Returns false, with nothing done, if a binary search suits these arguments better.
bool try_short_search(const ordering *order, int64_t *positions, items sorted, items queries, bool upper);

#endif
