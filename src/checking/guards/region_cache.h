// The host's care of a device's region_cache. Kernels fill it. The host makes room, and takes out what has ended.
#ifndef IMPEL_CHECKING_GUARDS_REGION_CACHE_H
#define IMPEL_CHECKING_GUARDS_REGION_CACHE_H

#include "checking/guards/regions.h"

typedef struct cache_keeper cache_keeper;

// A small region that starts a block of 256 bytes takes the whole block, which saves two levels.
static inline int level_of(guard_region region) {
  int level = region.begin % (1U << 2 * LEVEL_BITS) == 0 ? 2 : 0;
  while (region.bytes >> level * LEVEL_BITS >= ROW_SLOTS) level++;
  return level;
}

// These need the GPU's context to be current.
cache_keeper *cache_open(failure *why);
void cache_close(cache_keeper *cache);
bool cache_prepare(cache_keeper *cache, guard_words *words, bool is_thorough, failure *why);
void cache_retract(cache_keeper *cache, uint64_t begin);

// These never wait for the driver.

// Notes that a kernel is about to add the region.
void cache_note(cache_keeper *cache, guard_region region, bool is_foreign);
bool cache_has(cache_keeper *cache, uint64_t begin);
guard_region cache_latest_freed(cache_keeper *cache);
void cache_forget_freed(cache_keeper *cache);

#endif
