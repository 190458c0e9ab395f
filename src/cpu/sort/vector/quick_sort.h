// Sorts keys that can be rebuilt from their ranks, so the sort need not be stable. Keys of 32 bits are split in place
// around sampled pivots, until they are few enough for a sorting network. That costs the same however they are spread.
#ifndef IMPEL_CPU_SORT_VECTOR_QUICK_SORT_H
#define IMPEL_CPU_SORT_VECTOR_QUICK_SORT_H

#include "cpu/sort/sorter.h"

// Keys whose ranks are known to lie within bounds that are at most 32 bits apart.
typedef struct bounded {
  stretch keys;
  rank_bounds ranks;
} bounded;

typedef struct fraction {
  int numerator, denominator;
} fraction;

// Unless the sorter can `split`, the keys are a piece.
void quick_sort(const sorter *sort, const worker *self, bounded all);

// Leaves the lower side in `lower` and the other in `upper`. False if the keys are better sorted as they are.
bool try_split(const sorter *sort, bounded *lower, bounded *upper);

// A rank below the upper bound, which about this fraction of the keys do not pass. The bounds differ.
uint64_t choose_pivot(const sorter *sort, bounded all, fraction lower);

// Moves the keys whose ranks pass the pivot to the back, and counts the others. There are at least FEWEST_SPLIT.
int64_t split_keys(const sorter *sort, stretch keys, uint64_t pivot);

// One side of keys that were split.
bounded side_of(bounded all, uint64_t pivot, int64_t lower_count, bool is_upper);

#endif
