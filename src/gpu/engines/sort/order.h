// The GPU's engines for ordered data, which engine.h describes.
#ifndef IMPEL_GPU_ENGINES_SORT_ORDER_H
#define IMPEL_GPU_ENGINES_SORT_ORDER_H

#include "engine.h"

bool cuda_sort(work *task, const sort_job *job);
bool cuda_merge(work *task, const merge_job *job);
bool cuda_search(work *task, const search_job *job);

#endif
