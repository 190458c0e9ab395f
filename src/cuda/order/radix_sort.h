// A stable sort for numbers in the built-in order, from their most significant bits down.
//
// Rounds cut regions into buckets until each piece fits in a block, which finishes it in shared memory. Random keys
// take two rounds at 2^28. The GPU plans every round itself, so a sort is two launches whatever its keys.
#ifndef IMPEL_CUDA_ORDER_RADIX_SORT_H
#define IMPEL_CUDA_ORDER_RADIX_SORT_H

#include "cuda/order/sorter.h"

typedef struct radix_sort {
  sort_program round, partition, digits, finish;
  radix_parameters job;
} radix_sort;

bool radix_sort_prepare(radix_sort *radix, sorter *sort);
bool radix_sort_run(radix_sort *radix, sorter *sort);

#endif
