// Buckets for built-in keys: ranges of ranks that a sample says are about equally full. sort_method states both jobs.
#ifndef IMPEL_CPU_SORT_RADIX_RADIX_PLAN_H
#define IMPEL_CPU_SORT_RADIX_RADIX_PLAN_H

#include "cpu/sort/sorter.h"

void plan_by_ranks(const sorter *sort, const worker *self, plan *cuts, int part, size_t sample_count, int wanted);
void classify_by_ranks(const sorter *sort, const plan *cuts, stretch keys, uint16_t *buckets);

#endif
