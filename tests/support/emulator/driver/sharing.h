#ifndef IMPEL_EMULATOR_SHARING_H
#define IMPEL_EMULATOR_SHARING_H

#include <stddef.h>

// Adds a copy to the census, if it goes peer to peer.
void count_copy(const void *to, const void *from, size_t bytes);

#endif
