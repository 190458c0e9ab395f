// A stable sort for any order: tiles in shared memory, and then passes that each merge four runs.
#ifndef IMPEL_GPU_ENGINES_SORT_MERGE_SORT_H
#define IMPEL_GPU_ENGINES_SORT_MERGE_SORT_H

#include "gpu/engines/sort/sorter.h"

typedef struct merge_sort {
  sort_program blocks;
  run_cut *cuts;
  int *have_crossed;
  unsigned long long *drifts;
} merge_sort;

bool merge_sort_prepare(merge_sort *merging, sorter *sort);

// The scope's tiles are those of sorter_shape(sort, MERGE_SORT).
bool merge_sort_run(merge_sort *merging, sorter *sort);

#endif
