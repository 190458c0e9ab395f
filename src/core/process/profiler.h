// Shows calls to a profiler such as Nsight Systems, as NVTX ranges in the domain "Impel".
#ifndef IMPEL_CORE_PROCESS_PROFILER_H
#define IMPEL_CORE_PROCESS_PROFILER_H

#include <impel/error.h>

// Whether the process was started under one, and the library was built with NVTX. It never changes.
extern __attribute__((visibility("hidden"))) bool profiler_listens;

// These nest, on each thread. `site` may be null.
void profiler_begin(const char *name, const impel_site *site);
void profiler_end(void);

#endif
