// A quick sort of one long stretch by a whole team. It needs no copy of the keys, but passes over them at each split.
#ifndef IMPEL_CPU_SORT_VECTOR_TEAM_SPLIT_H
#define IMPEL_CPU_SORT_VECTOR_TEAM_SPLIT_H

#include "cpu/sort/sorter.h"

// The team has the sorter's buffers.
sort_attempt try_team_split;

#endif
