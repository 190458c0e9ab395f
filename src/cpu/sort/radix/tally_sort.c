#include "cpu/sort/radix/tally_sort.h"

#include "cpu/sort/integers.h"
#include "cpu/tiles/elements.h"

#include <stdlib.h>
#include <string.h>

enum {
  SLOT_BITS = 11,
  SLOTS = 1 << SLOT_BITS,
  MOST_DISTINCT = SLOTS / 4,
  MOST_PROBES = 16, // keys that crowd into a few slots are left to the other sorts
  SAMPLES = 256,
  MOST_DISTINCT_SAMPLES = 192, // about what MOST_DISTINCT equally likely keys give
  GROUP = 8,                   // keys that are loaded before any is counted; see columns.c
  TILE = 4096,
};

typedef struct entry {
  uint64_t bits;
  int64_t count; // 0 in a free slot
} entry;

typedef struct table {
  entry slots[SLOTS];
  int distinct;
} table;

typedef struct ranked_entry {
  uint64_t rank;
  entry keys;
} ranked_entry;

typedef struct tally {
  const sorter *sort;
  int64_t length;
  buffer tables;
  shared_buffer ranked;
  atomic_bool has_failed;
  bool is_sorted;
} tally;

IMPEL_INLINE uint64_t bits_of(const char *key, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, key, size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t));
  return bits;
}

// Fibonacci hashing.
IMPEL_INLINE size_t home_of(uint64_t bits) { return bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS); }

// False if the table is too full.
static bool add_keys(table *counts, entry keys) {
  for (size_t probe = 0; probe < MOST_PROBES; probe++) {
    entry *slot = &counts->slots[(home_of(keys.bits) + probe) % SLOTS];
    if (slot->count > 0 && slot->bits != keys.bits) continue;
    counts->distinct += slot->count == 0;
    *slot = (entry){keys.bits, slot->count + keys.count};
    return counts->distinct <= MOST_DISTINCT;
  }
  return false;
}

IMPEL_INLINE bool count_keys(table *counts, const char *keys, size_t count, size_t size) {
  size_t done = 0;
  for (uint64_t group[GROUP]; done + GROUP <= count; done += GROUP) {
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) group[i] = bits_of(keys + (done + i) * size, size);
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) {
      entry *home = &counts->slots[home_of(group[i])];
      if (__builtin_expect(home->bits == group[i] && home->count > 0, true))
        home->count++;
      else if (!add_keys(counts, (entry){group[i], 1}))
        return false;
    }
  }
  for (; done < count; done++)
    if (!add_keys(counts, (entry){bits_of(keys + done * size, size), 1})) return false;
  return true;
}

static void count_share(tally *job, table *counts, interval share) {
  memset(counts, 0, sizeof *counts);
  for (int64_t first = share.begin; first < share.end && !atomic_load(&job->has_failed); first += TILE) {
    const char *keys = key_at(job->sort, first);
    const size_t count = part_length(first, share.end, TILE);
    const bool fits = job->sort->columns[0].size == sizeof(uint32_t)
                          ? count_keys(counts, keys, count, sizeof(uint32_t))
                          : count_keys(counts, keys, count, sizeof(uint64_t));
    if (!fits) atomic_store(&job->has_failed, true);
  }
}

static bool join_tables(const tally *job, const worker *self, table *all) {
  for (int w = 1; w < self->count; w++) {
    const table *other = other_workers_buffer(self, w, job->tables);
    for (const entry *slot = other->slots; slot < other->slots + SLOTS; slot++)
      if (slot->count > 0 && !add_keys(all, *slot)) return false;
  }
  return true;
}

static int compare_ranks(const void *left, const void *right) {
  const ranked_entry *a = left, *b = right;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

// False if two keys differ and yet are equal, as the zeroes or NaNs, since those have to keep their order.
static bool rank_entries(const tally *job, const table *all, ranked_entry *ranked) {
  size_t count = 0;
  for (const entry *slot = all->slots; slot < all->slots + SLOTS; slot++)
    if (slot->count > 0)
      ranked[count++] = (ranked_entry){rank_of(job->sort->layout.parts, (const char *)&slot->bits), *slot};
  qsort(ranked, count, sizeof *ranked, compare_ranks);
  for (size_t i = 1; i < count; i++)
    if (ranked[i].rank == ranked[i - 1].rank) return false;
  return true;
}

static void write_share(const sorter *sort, const ranked_entry *next, interval share) {
  const size_t size = sort->columns[0].size;
  for (int64_t end = 0, first = share.begin; first < share.end; next++) {
    end = least(end + next->keys.count, share.end);
    if (end <= first) continue;
    copy_strided(key_at(sort, first), (int64_t)size, &next->keys.bits, 0, size, (size_t)(end - first));
    first = end;
  }
}

static void tally_task(worker *self, void *context) {
  tally *job = context;
  const interval share = worker_share(self, job->length);
  table *counts = worker_buffer(self, job->tables);
  ranked_entry *ranked = worker_shared(self, job->ranked);
  count_share(job, counts, share);
  worker_barrier(self);
  if (self->index == 0)
    job->is_sorted =
        !atomic_load(&job->has_failed) && join_tables(job, self, counts) && rank_entries(job, counts, ranked);
  worker_barrier(self);
  if (job->is_sorted) write_share(job->sort, ranked, share);
}

// A glance at some keys turns most away before a thread wakes.
static bool samples_repeat(const sorter *sort, int64_t length) {
  bool is_taken[SLOTS] = {false};
  int distinct = 0;
  for (int64_t i = 0; i < SAMPLES; i++) {
    bool *home = &is_taken[home_of(bits_of(key_at(sort, i * (length / SAMPLES)), sort->columns[0].size))];
    distinct += !*home;
    *home = true;
  }
  return distinct <= MOST_DISTINCT_SAMPLES;
}

bool try_tally_sort(const sorter *sort, team crew, int64_t length, bool *is_sorted) {
  tally job = {.sort = sort, .length = length};
  *is_sorted = false;
  if (!sort->keys_are_numbers || sort->columns[0].size < sizeof(uint32_t) || !samples_repeat(sort, length)) return true;
  job.tables = team_reserve(&crew, sizeof(table));
  job.ranked = team_reserve_shared(&crew, MOST_DISTINCT * sizeof(ranked_entry));
  const bool ran = team_run(&crew, tally_task, &job);
  *is_sorted = job.is_sorted;
  return ran;
}
