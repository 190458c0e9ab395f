// A quick sort of one long stretch by a whole team. It needs no copy of the keys, but passes over them at each split.
#ifndef IMPEL_CPU_SORT_VECTOR_TEAM_SPLIT_H
#define IMPEL_CPU_SORT_VECTOR_TEAM_SPLIT_H

#include "cpu/sort/sorter.h"

// Sets `is_sorted` if the keys suit it. The team has the sorter's buffers. False if there is not enough memory.
bool try_team_split(const sorter *sort, team crew, int64_t length, bool *is_sorted);

#endif
