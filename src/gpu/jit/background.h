// Compiles into the disk cache in other processes, which run impel-bundle. Threads would not do: a program could not
// exit while one of them is inside NVRTC, and a short program would never get its slow kernels.
#ifndef IMPEL_GPU_JIT_BACKGROUND_H
#define IMPEL_GPU_JIT_BACKGROUND_H

#include <stdbool.h>

// How often the host or a draft takes a program's place. A loop that uses it more often waits for it, and so runs at
// full speed.
enum { MOST_EARLY_USES = 2 };

// Whether it is allowed, and there is an NVRTC, a tool to run it, a core to spare and a cache to write.
bool background_is_available(void);

// Starts a compile unless it is under way. Returns false if it is not, as when each core has two. One that may not be
// needed starts only on a free core.
bool background_compile(const char *recipe, int compute_capability, bool is_needed);

// Counts a job that did without a compile that is under way. Returns how many have.
int background_count_use(const char *recipe, int compute_capability);

// Whether it has only just begun, and no job has done without it yet.
bool background_is_new(const char *recipe, int compute_capability);

// Waits for a compile, if it is under way. The cache then has the code, unless the compile failed.
void background_await(const char *recipe, int compute_capability);

// The tool's side. If its arguments are such a request, it starts the compile and exits.
void background_serve(int argc, char **argv);

#endif
