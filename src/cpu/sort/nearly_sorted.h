// Numbers that are in order but for a few strays. The strays are taken out, sorted, and put back among the others.
#ifndef IMPEL_CPU_SORT_NEARLY_SORTED_H
#define IMPEL_CPU_SORT_NEARLY_SORTED_H

#include "cpu/sort/sorter.h"

sort_attempt try_nearly_sorted;

#endif
