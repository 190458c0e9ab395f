// What the tests of failure share.
#ifndef IMPEL_FAULTS_HARNESS_H
#define IMPEL_FAULTS_HARNESS_H

#include "expect.h"

#include <limits.h>
#include <sys/types.h>

// Starts this program again with other arguments, which end with a null. It prints to `output`.
pid_t start_self(const char *const *arguments, int output);

// Waits for a child, and tells whether it exited with 0.
bool succeeds(pid_t child);

// Points IMPEL_CACHE_DIR at a new folder, which is removed when the process that made it exits.
const char *use_new_cache(void);

// Calls `visit`, unless it is null, for each file in the cache, and returns how many there are.
int each_cache_file(void (*visit)(const char *path));
void remove_file(const char *path);

int count_open_files(void);

#endif
