// Users' own allocators. Back ends ask here before they take or return any block.
#ifndef IMPEL_MEMORY_ALLOCATORS_H
#define IMPEL_MEMORY_ALLOCATORS_H

#include "core/failure.h"

#include <impel/place.h>

// Whether a user's allocator serves this place. If so, `*memory` is its block, or null with `why` set.
bool allocator_take(impel_place place, size_t bytes, void **memory, failure *why);

bool allocator_has_lent(void *memory);

// Whether the block came from a user's allocator, which then has it back.
bool allocator_give_back(void *memory);

#endif
