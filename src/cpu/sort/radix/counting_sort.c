#include "cpu/sort/radix/counting_sort.h"

#include "cpu/sort/integers.h"

#include <string.h>

enum {
  MOST_VALUES = 1 << 16,
  KEYS_FOR_A_COUNTER = 8, // at least, so that the counters take no more memory than the keys
  TILE = 1024,
  BOUNDED_TILE = 16 * TILE,
  GLANCE = 128,
};

typedef struct counter {
  const sorter *sort;
  int64_t length;
  uint64_t value_limit;
  buffer bounds, counts;
  bool is_sorted;
} counter;

static bool is_narrow(const counter *count, rank_bounds bounds) {
  return bounds.high - bounds.low < count->value_limit;
}

// Stops as soon as the range is too wide.
static rank_bounds bound_keys(const counter *count, interval keys, int64_t tile, int64_t stride) {
  const key_part *part = count->sort->layout.parts;
  rank_bounds bounds = ranks_bound(part, key_at(count->sort, 0), 1);
  for (int64_t first = keys.begin; first < keys.end && is_narrow(count, bounds); first += stride)
    bounds = join_bounds(bounds, ranks_bound(part, key_at(count->sort, first), part_length(first, keys.end, tile)));
  return bounds;
}

static void count_keys(const sorter *sort, interval keys, rank_window window, int64_t *counts) {
  memset(counts, 0, (window.high - window.low + 1) * sizeof *counts);
  for (int64_t first = keys.begin; first < keys.end; first += TILE) {
    uint32_t windows[TILE];
    const size_t length = part_length(first, keys.end, TILE);
    ranks_to_windows(sort->layout.parts, key_at(sort, first), length, window, windows);
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++) counts[windows[i]]++;
  }
}

// Writes the sorted keys that fall within `keys`.
static void write_keys(const sorter *sort, interval keys, uint64_t low, const int64_t *totals) {
  static const uint32_t zeros[TILE];
  for (int64_t value = 0, end = 0, first = keys.begin; first < keys.end; value++) {
    end = least(end + totals[value], keys.end);
    while (first < end) {
      const size_t length = part_length(first, end, TILE);
      ranks_to_keys(sort->layout.parts, key_at(sort, first), length, low + (uint64_t)value, zeros);
      first += (int64_t)length;
    }
  }
}

static void count_task(worker *self, void *context) {
  counter *count = context;
  const interval keys = worker_share(self, count->length);
  rank_bounds bounds = *(rank_bounds *)worker_buffer(self, count->bounds) =
      bound_keys(count, keys, BOUNDED_TILE, BOUNDED_TILE);
  worker_barrier(self);
  for (int w = 0; w < self->count; w++)
    bounds = join_bounds(bounds, *(rank_bounds *)other_workers_buffer(self, w, count->bounds));
  if (!is_narrow(count, bounds)) return;
  if (self->index == 0) count->is_sorted = true;
  if (bounds.low == bounds.high) return;

  count_keys(count->sort, keys, (rank_window){bounds.low, bounds.high, 0}, worker_buffer(self, count->counts));
  worker_barrier(self);
  int64_t *totals = other_workers_buffer(self, 0, count->counts);
  const interval values = worker_share(self, (int64_t)(bounds.high - bounds.low) + 1);
  for (int w = 1; w < self->count; w++) {
    const int64_t *counts = other_workers_buffer(self, w, count->counts);
    for (int64_t value = values.begin; value < values.end; value++) totals[value] += counts[value];
  }
  worker_barrier(self);
  write_keys(count->sort, keys, bounds.low, totals);
}

bool try_counting_sort(const sorter *sort, team crew, int64_t length, bool *is_sorted) {
  counter count = {sort, length, .value_limit = (uint64_t)least(MOST_VALUES, length / KEYS_FOR_A_COUNTER / crew.size)};
  *is_sorted = false;
  if (!sort->keys_are_ranks) return true;
  // A glance at a few keys turns most away before a thread wakes. Those that seem all equal are only read.
  const rank_bounds glanced = bound_keys(&count, (interval){0, length}, GLANCE, length / 4);
  if (!is_narrow(&count, glanced)) return true;
  if (glanced.low == glanced.high) crew.size = (int)least(crew.size, team_for(crew.work, length, 1).size);
  count.bounds = team_reserve(&crew, sizeof(rank_bounds));
  count.counts = team_reserve(&crew, count.value_limit * sizeof(int64_t));
  const bool ran = team_run(&crew, count_task, &count);
  *is_sorted = count.is_sorted;
  return ran;
}
