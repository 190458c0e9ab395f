// A stable sort for any order: tiles in shared memory, and then passes that each merge four runs.
// A long input is first cut into short segments by rounds of a sample sort, and a short one merges by rank.
#ifndef IMPEL_GPU_ENGINES_SORT_MERGE_SORT_H
#define IMPEL_GPU_ENGINES_SORT_MERGE_SORT_H

#include "gpu/engines/sort/sorter.h"

typedef struct merge_sort {
  sort_program blocks, passes, counting, scattering;
  int rounds;
  sample_parameters round;
  long_segment *lists;          // two, which the rounds fill in turn
  unsigned long long *counters; // the most passes and then the size of each round's list; or a rank merge's drifts
} merge_sort;

bool merge_sort_prepare(merge_sort *merging, sorter *sort);

// The scope's tiles are those of sorter_shape(sort, MERGE_SORT).
bool merge_sort_run(merge_sort *merging, sorter *sort);

#endif
