// Host memory. Blocks are aligned to a cache line. Large ones lie on huge pages, and come untouched the first time, so
// that each page lands near the thread that works on it. Some freed blocks are kept for reuse until memory_trim.
// Under AddressSanitizer or Valgrind each block comes straight from the C library, with its exact size.
#ifndef IMPEL_CPU_RUNTIME_MEMORY_H
#define IMPEL_CPU_RUNTIME_MEMORY_H

#include "core/failure.h"

#include <impel/place.h>

enum { HUGE_PAGE = 2 << 20 };

// Null, with `why` set, if there is no such block. `bytes` is not 0.
void *memory_get(size_t bytes, failure *why);

// The same for a place that may be simulated, and have an allocator of its own.
void *memory_get_for(impel_place place, size_t bytes, failure *why);

// The same for a user's array. Large ones start at different offsets in their huge pages.
void *memory_get_array(impel_place place, size_t bytes, failure *why);

// Null if there is no room. No user's allocator is asked, so a multiple of HUGE_PAGE is whole pages.
void *memory_get_own(size_t bytes);

// Records that there was no room.
void memory_refuse(size_t bytes, failure *why);

// `bytes` is what memory_get was asked for.
void memory_put(void *block, size_t bytes);

void memory_trim(void);

#endif
