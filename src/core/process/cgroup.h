// The limits that the process's control groups set, as in a container or a batch job. They are read once.
#ifndef IMPEL_CORE_PROCESS_CGROUP_H
#define IMPEL_CORE_PROCESS_CGROUP_H

#include <stddef.h>

// The machine's memory, or the limit if that is less.
size_t cgroup_memory_bytes(void);

// What all processes under that limit hold now, without the cached files that the kernel can drop. 0 with no limit.
size_t cgroup_used_bytes(void);

// The CPU quota in whole cores, rounded up. INT_MAX if there is none.
int cgroup_cores(void);

#endif
