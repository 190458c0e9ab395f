#include "checking/guards/region_cache.h"

#include "gpu/memory/foreign_memory.h"
#include "memory/allocations.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum {
  FEWEST_SLOTS = 1 << 16,
  SLOTS_PER_REGION = 32,
  GROWTH = 4,
  MAX_TABLES = 7,
  LEVEL_COUNT = 64 / LEVEL_BITS,
  PROBED_SLOTS = PROBED_ROWS * ROW_SLOTS,
  LOOKS_PER_LAUNCH = 2, // at allocations of others, which take the driver a tenth of a microsecond each
};

// A region that kernels were told of.
typedef struct record {
  guard_region region;
  unsigned levels;                // under which it may be filed, since its size can change
  struct record *next, *previous; // in the ring of foreign ones; else null
} record;

struct cache_keeper {
  cuda_stream stream; // it waits for no other

  // Graphs and queues may still use a table that was outgrown, so all stay.
  pthread_mutex_t growth_lock;
  region_cache *tables[MAX_TABLES];
  atomic_int table_count;

  pthread_mutex_t lock; // for the rest
  void *by_begin;
  record *foreign;
  atomic_size_t record_count, foreign_count;
  guard_region latest_freed;
  size_t records_at[LEVEL_COUNT];
  atomic_uint levels; // those that have records
};

static size_t slot_count(int table) {
  size_t count = FEWEST_SLOTS;
  while (table-- > 0) count *= GROWTH;
  return count;
}

static bool add_table(cache_keeper *cache, failure *why) {
  static const char action[] = "make room for the guards";
  const size_t bytes = sizeof(region_cache) + (slot_count(cache->table_count) + PROBED_SLOTS) * sizeof(guard_region);
  void *table = NULL;
  if (!driver_check(driver.cuMemAlloc_v2(&table, bytes), action, why)) return false;
  if (!driver_check(driver.cuMemsetD8Async(table, 0, bytes, cache->stream), action, why) ||
      !driver_check(driver.cuStreamSynchronize(cache->stream), action, why)) {
    driver.cuMemFree_v2(table);
    return false;
  }
  cache->tables[cache->table_count] = table;
  cache->table_count++;
  return true;
}

cache_keeper *cache_open(failure *why) {
  cache_keeper *made = malloc(sizeof *made);
  if (!made) {
    fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's guards.");
    return NULL;
  }
  *made = (cache_keeper){.growth_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (driver_check(driver.cuStreamCreate(&made->stream, CU_STREAM_NON_BLOCKING), "create a stream", why) &&
      add_table(made, why))
    return made;
  cache_close(made);
  return NULL;
}

// It has no records yet.
void cache_close(cache_keeper *cache) {
  if (cache->stream) driver.cuStreamDestroy_v2(cache->stream);
  for (int k = 0; k < cache->table_count; k++) driver.cuMemFree_v2(cache->tables[k]);
  free(cache);
}

// ---- Records

static int compare_beginnings(const void *first, const void *second) {
  const guard_region *a = first, *b = second;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

static record *find(cache_keeper *cache, uint64_t begin) {
  record **found = (record **)tfind(&(guard_region){.begin = begin}, &cache->by_begin, compare_beginnings);
  return found ? *found : NULL;
}

static record *add(cache_keeper *cache, guard_region region, bool is_foreign) {
  record *added = malloc(sizeof *added);
  if (added) *added = (record){.region = region};
  if (!added || !tsearch(added, &cache->by_begin, compare_beginnings)) {
    free(added);
    return NULL;
  }
  cache->record_count++;
  if (!is_foreign) return added;
  added->next = cache->foreign ? cache->foreign : added;
  added->previous = cache->foreign ? cache->foreign->previous : added;
  added->next->previous = added->previous->next = cache->foreign = added;
  cache->foreign_count++;
  return added;
}

static void drop(cache_keeper *cache, record *old) {
  tdelete(old, &cache->by_begin, compare_beginnings);
  cache->record_count--;
  for (int level = 0; level < LEVEL_COUNT; level++)
    if (old->levels >> level & 1 && --cache->records_at[level] == 0) cache->levels &= ~(1U << level);
  if (old->next) {
    old->next->previous = old->previous;
    old->previous->next = old->next;
    if (cache->foreign == old) cache->foreign = old->next == old ? NULL : old->next;
    cache->foreign_count--;
  }
  free(old);
}

// If there is no memory for the record, the region is never taken out.
void cache_note(cache_keeper *cache, guard_region region, bool is_foreign) {
  pthread_mutex_lock(&cache->lock);
  record *known = find(cache, region.begin);
  if (!known) known = add(cache, region, is_foreign);
  const int level = level_of(region);
  if (known && !(known->levels >> level & 1)) {
    known->levels |= 1U << level;
    cache->levels |= 1U << level;
    cache->records_at[level]++;
  }
  pthread_mutex_unlock(&cache->lock);
}

bool cache_has(cache_keeper *cache, uint64_t begin) {
  if (cache->record_count == 0) return false;
  pthread_mutex_lock(&cache->lock);
  const bool has = find(cache, begin) != NULL;
  pthread_mutex_unlock(&cache->lock);
  return has;
}

guard_region cache_latest_freed(cache_keeper *cache) {
  pthread_mutex_lock(&cache->lock);
  const guard_region freed = cache->latest_freed;
  pthread_mutex_unlock(&cache->lock);
  return freed;
}

void cache_forget_freed(cache_keeper *cache) {
  pthread_mutex_lock(&cache->lock);
  cache->latest_freed = (guard_region){0};
  pthread_mutex_unlock(&cache->lock);
}

// ---- Taking regions out

// This clears every slot that the blocks of a row may be in. Kernels ask again for the other regions that were there.
// A copy needs no multiprocessor, and so does not wait for running kernels.
static void clear_rows(const cache_keeper *cache, uint64_t address, int level) {
  static const guard_region zeroes[PROBED_SLOTS];
  for (int k = 0; k < cache->table_count; k++) {
    const unsigned first = guard_slot(address, level, (unsigned)slot_count(k) - ROW_SLOTS);
    driver.cuMemcpyAsync((guard_region *)(cache->tables[k] + 1) + first, zeroes, sizeof zeroes, cache->stream);
  }
}

void cache_retract(cache_keeper *cache, uint64_t begin) {
  pthread_mutex_lock(&cache->lock);
  record *known = find(cache, begin);
  unsigned levels = known ? known->levels : 0;
  if (known) drop(cache, known);
  pthread_mutex_unlock(&cache->lock);
  for (; levels; levels &= levels - 1) {
    const int level = __builtin_ctz(levels);
    const uint64_t row_bytes = (uint64_t)ROW_SLOTS << level * LEVEL_BITS;
    clear_rows(cache, begin, level);
    if (begin % row_bytes != 0) clear_rows(cache, begin + row_bytes, level);
  }
  driver.cuStreamSynchronize(cache->stream);
}

// Impel does not hear of a cudaFree, so it looks at the foreign regions in turn.
static void look_at_next_foreign(cache_keeper *cache) {
  pthread_mutex_lock(&cache->lock);
  const guard_region region = cache->foreign ? cache->foreign->region : (guard_region){0};
  if (cache->foreign) cache->foreign = cache->foreign->next;
  pthread_mutex_unlock(&cache->lock);
  allocation_extent now;
  const bool is_allocated = driver_find_allocation((void *)region.begin, &now); // NOLINT(performance-no-int-to-ptr)
  if (is_allocated && now.place.kind == IMPEL_PLACE_DEVICE) join_reservations(&now);
  if (region.bytes == 0 || (is_allocated && (uintptr_t)now.begin == region.begin && now.bytes == region.bytes)) return;
  pthread_mutex_lock(&cache->lock);
  cache->latest_freed = region;
  pthread_mutex_unlock(&cache->lock);
  cache_retract(cache, region.begin);
}

static bool is_crowded(const cache_keeper *cache) {
  const size_t regions = allocations_most_live() + cache->foreign_count;
  return cache->table_count < MAX_TABLES && slot_count(cache->table_count - 1) < SLOTS_PER_REGION * regions;
}

bool cache_prepare(cache_keeper *cache, guard_words *words, bool is_thorough, failure *why) {
  const size_t foreign_count = cache->foreign_count;
  for (size_t k = 0; k < foreign_count && (is_thorough || k < LOOKS_PER_LAUNCH); k++) look_at_next_foreign(cache);
  bool ok = true;
  if (is_crowded(cache)) {
    pthread_mutex_lock(&cache->growth_lock);
    while (ok && is_crowded(cache)) ok = add_table(cache, why);
    pthread_mutex_unlock(&cache->growth_lock);
  }
  const int latest = cache->table_count - 1;
  words->cache = cache->tables[latest];
  words->levels = cache->levels;
  words->locks = cache->tables[0]->locks;
  words->slot_mask = (unsigned)slot_count(latest) - 1;
  return ok;
}
