// The table behind tickets. Only memory/allocations.c changes it, but every call looks into it.
#ifndef IMPEL_MEMORY_SLOTS_H
#define IMPEL_MEMORY_SLOTS_H

#include "memory/allocations.h"

#include <stdatomic.h>

// A ticket is a slot's number and its generation. Slots never move, so checking a ticket takes no lock.
enum { SLOT_BITS = 26, CHUNK_BITS = 10, CHUNK_SLOTS = 1 << CHUNK_BITS, MAX_SLOTS = 1 << SLOT_BITS };

typedef struct slot {
  _Atomic ticket current;
  allocation array;
  uint64_t era; // of the GPU that holds the array, or 0
  struct slot *next_unused;
  bool is_taken;
  atomic_bool is_unwritten;
  unsigned forks_before;
  kept_site allocated;
  struct {
    ticket owner;
    const char *deed;
    kept_site site;
  } ended;
} slot;

extern slot *slot_chunks[MAX_SLOTS / CHUNK_SLOTS];

static inline slot *slot_of(ticket owner) { return &slot_chunks[owner % MAX_SLOTS / CHUNK_SLOTS][owner % CHUNK_SLOTS]; }

// Whether a host array is alive and known to have been written, so that a call need note nothing about it.
static inline bool allocation_is_plain(ticket owner) {
  const slot *held = slot_of(owner);
  return atomic_load_explicit(&held->current, memory_order_relaxed) == owner &&
         !atomic_load_explicit(&held->is_unwritten, memory_order_relaxed);
}

#endif
