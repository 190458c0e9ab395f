// The memory of simulated devices. Touching it faults, as on a GPU, unless its device has been opened for some work.
#ifndef IMPEL_CPU_RUNTIME_SEALED_MEMORY_H
#define IMPEL_CPU_RUNTIME_SEALED_MEMORY_H

#include "core/failure.h"

// As in cpu/runtime/memory.h.
void *sealed_get(int device, size_t bytes, failure *why);
void sealed_put(int device, void *block, size_t bytes);
void sealed_trim(void);

// A device stays open, to all threads, until each opening that succeeded has had its closing.
bool sealed_open(int device, failure *why);
void sealed_close(int device);

#endif
