// The CPU's engines, a file each. engine.h has their contracts, and cpu/sort/order.h those that sort and search.
#ifndef IMPEL_CPU_ENGINES_H
#define IMPEL_CPU_ENGINES_H

#include "engine.h"

bool cpu_move_bytes(work *call, void *to, impel_place to_place, const void *from, impel_place from_place, size_t bytes);
bool cpu_copy(work *call, const copy_job *job);
bool cpu_reduce(work *call, const reduce_job *job);
bool cpu_find(work *call, const find_job *job);
bool cpu_extreme(work *call, const extreme_job *job);
bool cpu_scan(work *call, const scan_job *job);
bool cpu_select(work *call, const select_job *job);
bool cpu_reduce_runs(work *call, const reduce_runs_job *job);
bool cpu_reduce_segments(work *call, const reduce_segments_job *job);
bool cpu_histogram(work *call, const histogram_job *job);

#endif
