// Integers without values, from a narrow range, need not move: they are counted and written anew.
#ifndef IMPEL_CPU_SORT_RADIX_COUNTING_SORT_H
#define IMPEL_CPU_SORT_RADIX_COUNTING_SORT_H

#include "cpu/sort/sorter.h"

// Sets `is_sorted` if the keys suit it, and else leaves them as they are. False if there is not enough memory.
bool try_counting_sort(const sorter *sort, team crew, int64_t length, bool *is_sorted);

#endif
