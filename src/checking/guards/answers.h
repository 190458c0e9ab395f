// Answers the questions that kernels ask about pointers that they read from memory; see lookup.cuh.
//
// A kernel may run at any time, from a queue or a graph, so each device has a thread that listens for questions. It
// starts with the first kernel that can ask. The device remembers the regions that were allowed, until they end.
#ifndef IMPEL_CHECKING_GUARDS_ANSWERS_H
#define IMPEL_CHECKING_GUARDS_ANSWERS_H

#include "checking/guards/regions.h"

// Tells a kernel where to ask. It needs the GPU's context to be current.
// It also looks whether a few of the remembered allocations of others are still there, or all if it is thorough.
bool answers_prepare(const gpu *device, guard_words *words, bool is_thorough, failure *why);

// Makes all devices forget the region that starts here. That takes nanoseconds unless one has asked about it.
void answers_retract(const void *begin);

// Whether the address is in the latest allocation of others that was found to be gone, which goes to `freed`.
bool answers_recall_freed(int device, uint64_t address, guard_region *freed);

#endif
