// Numbers without values, of which few differ, need not move either: a hash table counts them, however far apart.
#ifndef IMPEL_CPU_SORT_RADIX_TALLY_SORT_H
#define IMPEL_CPU_SORT_RADIX_TALLY_SORT_H

#include "cpu/sort/sorter.h"

// As try_counting_sort.
bool try_tally_sort(const sorter *sort, team crew, int64_t length, bool *is_sorted);

#endif
