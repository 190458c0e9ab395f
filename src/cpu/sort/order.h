// The CPU engines that work with an order. engine.h states their jobs.
#ifndef IMPEL_CPU_SORT_ORDER_H
#define IMPEL_CPU_SORT_ORDER_H

#include "engine.h"

bool cpu_sort(work *call, const sort_job *job);
bool cpu_merge(work *call, const merge_job *job);
bool cpu_search(work *call, const search_job *job);

#endif
