// Sorts numbers of one or two bytes in the built-in order, if they have no values, by counting how often each occurs.
#ifndef IMPEL_GPU_ENGINES_SORT_COUNTING_SORT_H
#define IMPEL_GPU_ENGINES_SORT_COUNTING_SORT_H

#include "gpu/engines/sort/sorter.h"

// For numbers in the built-in order.
bool counting_sort_suits(const sorter *sort);

bool counting_sort(sorter *sort);

#endif
