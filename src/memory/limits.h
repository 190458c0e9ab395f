// How much memory Impel holds on each device, and the user's limit on that. Back ends count their blocks here.
#ifndef IMPEL_MEMORY_LIMITS_H
#define IMPEL_MEMORY_LIMITS_H

#include "core/failure.h"

// Counts a block, unless it would pass the limit.
bool limit_claim(int device, size_t bytes);
void limit_return(int device, size_t bytes);

// How many more bytes may be claimed.
size_t limit_room(int device);

// Fails, and says that the limit has no room for a block.
bool limit_refuse(int device, size_t bytes, failure *why);

#endif
