// Numbers without values need not move if few of them differ. They are counted and written anew.
#ifndef IMPEL_CPU_SORT_RADIX_COUNTING_SORT_H
#define IMPEL_CPU_SORT_RADIX_COUNTING_SORT_H

#include "cpu/sort/sorter.h"

sort_attempt try_counting_sort;

#endif
