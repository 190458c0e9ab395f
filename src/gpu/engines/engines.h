// The engines of cuda_backend. Each has a launcher here and a kernel of the same name in kernels/.
#ifndef IMPEL_GPU_ENGINES_ENGINES_H
#define IMPEL_GPU_ENGINES_ENGINES_H

#include "engine.h"

bool cuda_move_bytes(work *task, void *to, impel_place to_place, const void *from, impel_place from_place,
                     size_t bytes);

bool cuda_copy(work *task, const copy_job *job);
bool cuda_reduce(work *task, const reduce_job *job);
bool cuda_find(work *task, const find_job *job);
bool cuda_extreme(work *task, const extreme_job *job);
bool cuda_histogram(work *task, const histogram_job *job);
bool cuda_scan(work *task, const scan_job *job);
bool cuda_select(work *task, const select_job *job);
bool cuda_reduce_runs(work *task, const reduce_runs_job *job);
bool cuda_reduce_segments(work *task, const reduce_segments_job *job);

#endif
