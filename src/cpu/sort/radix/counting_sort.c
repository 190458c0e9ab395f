// Each distinct key has a slot, and each worker counts its keys by slot. Integers from a narrow range take their slots
// by subtraction. Other keys take them from a hash table that the workers share.
#include "cpu/sort/radix/counting_sort.h"

#include "cpu/tiles/elements.h"

#include <stdlib.h>
#include <string.h>

enum {
  WIDEST_RANGE = 1 << 16,
  KEYS_FOR_A_COUNTER = 8, // at least, so that the counters of a range take no more memory than the keys
  HASH_BITS = 11,
  HASH_SLOTS = 1 << HASH_BITS,
  MOST_HASHED = HASH_SLOTS / 4,
  MOST_PROBES = 16, // keys that crowd into a few slots are left to the other sorts
  SAMPLES = 256,
  MOST_DISTINCT_SAMPLES = 192, // about what MOST_HASHED equally likely keys give
  TILE = 1024,
  BOUNDED_TILE = 16 * TILE,
  GLANCE = 128,
};

typedef struct ranked_slot {
  uint64_t rank;
  uint32_t slot;
} ranked_slot;

typedef struct counting {
  const sorter *sort;
  int64_t length;
  uint64_t range_limit; // 0 if the keys surely span more
  bool may_hash;
  buffer bounds, counts;
  atomic_bool has_failed;

  // The bits of the hashed keys. A free slot repeats those of the first key, whose own slot is `first_slot`.
  _Atomic uint64_t table[HASH_SLOTS];
  uint64_t first_bits;
  uint32_t first_slot;
  atomic_int distinct;
  ranked_slot order[HASH_SLOTS];
} counting;

// Stops as soon as the range is too wide.
static rank_bounds bound_keys(const counting *job, interval keys, int64_t tile, int64_t stride) {
  const key_part *part = job->sort->layout.parts;
  rank_bounds bounds = ranks_bound(part, key_at(job->sort, 0), 1);
  for (int64_t first = keys.begin; first < keys.end && bounds.high - bounds.low < job->range_limit; first += stride)
    bounds = join_bounds(bounds, ranks_bound(part, key_at(job->sort, first), part_length(first, keys.end, tile)));
  return bounds;
}

IMPEL_INLINE uint64_t bits_of(const char *key, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, key, size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t));
  return bits;
}

// Fibonacci hashing.
IMPEL_INLINE uint32_t home_of(uint64_t bits) {
  return (uint32_t)(bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS));
}

static uint32_t find_or_add(counting *job, uint64_t bits) {
  for (uint32_t probe = 0; probe < MOST_PROBES && job->distinct <= MOST_HASHED; probe++) {
    const uint32_t slot = (home_of(bits) + probe) % HASH_SLOTS;
    uint64_t held = job->table[slot];
    if (held == job->first_bits && slot != job->first_slot &&
        atomic_compare_exchange_strong(&job->table[slot], &held, bits)) {
      job->distinct++;
      return slot;
    }
    if (held == bits) return slot;
  }
  job->has_failed = true;
  return 0;
}

IMPEL_INLINE void hash_keys(counting *job, const char *keys, size_t count, size_t size, uint32_t *slots) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    const uint64_t bits = bits_of(keys + i * size, size);
    slots[i] = home_of(bits);
    if (__builtin_expect(atomic_load_explicit(&job->table[slots[i]], memory_order_relaxed) != bits, false))
      slots[i] = find_or_add(job, bits);
  }
}

// `range` is null if the keys are hashed.
static void count_keys(counting *job, interval keys, const rank_bounds *range, int64_t *counts) {
  for (int64_t first = keys.begin; first < keys.end && !job->has_failed; first += TILE) {
    uint32_t slots[TILE];
    const char *tile = key_at(job->sort, first);
    const size_t count = part_length(first, keys.end, TILE);
    if (range)
      ranks_to_windows(job->sort->layout.parts, tile, count, (rank_window){range->low, range->high, 0}, slots);
    else if (job->sort->columns[0].size == sizeof(uint32_t))
      hash_keys(job, tile, count, sizeof(uint32_t), slots);
    else
      hash_keys(job, tile, count, sizeof(uint64_t), slots);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) counts[slots[i]]++;
  }
}

static int compare_ranks(const void *left, const void *right) {
  const ranked_slot *a = left, *b = right;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

// Fails if two keys differ and yet are equal, as zeroes and NaNs can be, since those have to keep their order.
static void order_slots(counting *job) {
  size_t count = 0;
  for (uint32_t slot = 0; slot < HASH_SLOTS; slot++) {
    const uint64_t bits = job->table[slot];
    if (bits != job->first_bits || slot == job->first_slot)
      job->order[count++] = (ranked_slot){rank_of(job->sort->layout.parts, (const char *)&bits), slot};
  }
  qsort(job->order, count, sizeof *job->order, compare_ranks);
  for (size_t i = 1; i < count; i++)
    if (job->order[i].rank == job->order[i - 1].rank) job->has_failed = true;
}

// Writes the sorted keys that fall within `keys`.
static void write_keys(const counting *job, interval keys, const rank_bounds *range, const int64_t *totals) {
  const size_t size = job->sort->columns[0].size;
  for (int64_t next = 0, end = 0, first = keys.begin; first < keys.end; next++) {
    const uint32_t slot = range ? (uint32_t)next : job->order[next].slot;
    end = smaller(end + totals[slot], keys.end);
    if (end <= first) continue;
    uint64_t bits = range ? 0 : job->table[slot];
    if (range) ranks_to_keys(job->sort->layout.parts, (char *)&bits, 1, range->low, &slot);
    copy_strided(key_at(job->sort, first), (int64_t)size, &bits, 0, size, (size_t)(end - first));
    first = end;
  }
}

static void count_task(worker *self, void *context) {
  counting *job = context;
  const interval keys = worker_share(self, job->length);
  const rank_bounds bounds = join_workers_bounds(self, job->bounds, bound_keys(job, keys, BOUNDED_TILE, BOUNDED_TILE));
  const rank_bounds *range = bounds.high - bounds.low < job->range_limit ? &bounds : NULL;
  if (!range && !job->may_hash) job->has_failed = true;
  if (range ? bounds.low == bounds.high : !job->may_hash) return;

  const int64_t slot_count = range ? (int64_t)(bounds.high - bounds.low) + 1 : HASH_SLOTS;
  count_keys(job, keys, range, memset(worker_buffer(self, job->counts), 0, (size_t)slot_count * sizeof(int64_t)));
  worker_barrier(self);
  int64_t *totals = other_workers_buffer(self, 0, job->counts);
  const interval slots = worker_share(self, slot_count);
  for (int w = 1; w < self->count; w++) {
    const int64_t *counts = other_workers_buffer(self, w, job->counts);
    for (int64_t slot = slots.begin; slot < slots.end; slot++) totals[slot] += counts[slot];
  }
  if (!range && self->index == 0) order_slots(job);
  worker_barrier(self);
  if (!job->has_failed) write_keys(job, keys, range, totals);
}

static bool samples_repeat(const sorter *sort, int64_t length) {
  bool is_taken[HASH_SLOTS] = {false};
  int distinct = 0;
  for (int64_t i = 0; i < SAMPLES; i++) {
    bool *home = &is_taken[home_of(bits_of(key_at(sort, i * (length / SAMPLES)), sort->columns[0].size))];
    distinct += !*home;
    *home = true;
  }
  return distinct <= MOST_DISTINCT_SAMPLES;
}

static void start_table(counting *job) {
  job->first_bits = bits_of(key_at(job->sort, 0), job->sort->columns[0].size);
  job->first_slot = home_of(job->first_bits);
  atomic_init(&job->distinct, 1);
  for (int slot = 0; slot < HASH_SLOTS; slot++) atomic_init(&job->table[slot], job->first_bits);
}

// A glance at some keys turns most away before a thread wakes.
attempt_outcome try_counting_sort(const sorter *sort, team crew, int64_t length) {
  if (!sort->keys_are_numbers) return KEYS_UNSUITED;
  counting job; // not cleared, since the tables are large
  job.sort = sort;
  job.length = length;
  atomic_init(&job.has_failed, false);
  job.range_limit = sort->keys_are_ranks ? (uint64_t)smaller(WIDEST_RANGE, length / KEYS_FOR_A_COUNTER / crew.size) : 0;
  const rank_bounds glanced = bound_keys(&job, (interval){0, length}, GLANCE, length / 4);
  if (glanced.high - glanced.low >= job.range_limit) job.range_limit = 0;
  // A lone worker splits few distinct keys faster than it hashes them.
  job.may_hash =
      sort->columns[0].size >= sizeof(uint32_t) && (crew.size > 1 || !sort->split) && samples_repeat(sort, length);
  if (job.range_limit == 0 && !job.may_hash) return KEYS_UNSUITED;

  // Keys that seem all equal are only read.
  if (job.range_limit > 0 && glanced.low == glanced.high)
    crew.size = (int)smaller(crew.size, team_for(crew.work, length, 1).size);
  if (job.may_hash) start_table(&job);
  job.bounds = team_reserve(&crew, sizeof(rank_bounds));
  job.counts = team_reserve(&crew, (size_t)larger((int64_t)job.range_limit, HASH_SLOTS) * sizeof(int64_t));
  return !team_run(&crew, count_task, &job) ? OUT_OF_MEMORY : job.has_failed ? KEYS_UNSUITED : KEYS_SORTED;
}
