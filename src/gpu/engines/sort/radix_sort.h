// A stable sort for numbers in the built-in order. The GPU plans its own work, so the host never waits within a sort.
//
// Rounds cut regions into buckets of neighbouring keys until each piece fits in a block, which finishes it in shared
// memory. 2^28 keys take two rounds. A bucket that is still too long then is sorted in pieces, which are merged.
// Keys of one or two bytes go digit by digit instead, from the lowest up, and so do unevenly spread keys of four bytes
// if they are neither few nor very many.
#ifndef IMPEL_GPU_ENGINES_SORT_RADIX_SORT_H
#define IMPEL_GPU_ENGINES_SORT_RADIX_SORT_H

#include "gpu/engines/sort/sorter.h"

typedef struct radix_sort {
  sort_program survey, count, scatter, digits, finish, merge;
  radix_parameters job;
} radix_sort;

bool radix_sort_prepare(radix_sort *radix, sorter *sort);
bool radix_sort_run(radix_sort *radix, sorter *sort);

// Both steps for a job with a source.
bool radix_sort_from_source(sorter *sort);

#endif
