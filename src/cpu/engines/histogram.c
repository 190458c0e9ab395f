// Each worker counts in tables of its own, and then adds up its share of the bins from everyone's.
#include "cpu/engines/engines.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

#include <string.h>

enum {
  TILE_LENGTH = TILE_BYTES / sizeof(int32_t),
  BLOCK_LENGTH = 16 * TILE_LENGTH,
  // Neighbours go to different tables, or a run of equal values would wait for its own stores.
  TABLES = 4,
  MOST_BINS_FOR_TABLES = 1024,
  ELEMENTS_FOR_A_COUNTER = 4, // fewer are not worth clearing and adding up a worker's own counter
  COUNTING_COST = 8,
};

typedef struct histogram_state {
  const histogram_job *job;
  int64_t bin_count;
  int table_count; // of each worker; 0 if the one worker counts straight into the output
  buffer spare, tables;
} histogram_state;

// Table t keeps bin b at counters[b * table_count + t].
IMPEL_INLINE void count_tile(uint64_t *counters, size_t table_count, uint32_t limit, const uint32_t *bins,
                             size_t count) {
  size_t done = 0;
  for (; done + TABLES <= count; done += TABLES) {
#pragma GCC unroll 4
    for (size_t t = 0; t < TABLES; t++)
      if (__builtin_expect(bins[done + t] < limit, true)) counters[bins[done + t] * table_count + t % table_count]++;
  }
  for (; done < count; done++)
    if (bins[done] < limit) counters[bins[done] * table_count]++;
}

static uint32_t bin_limit(const histogram_job *job) {
  return (uint32_t)part_length(0, job->counts->length, (int64_t)INT32_MAX + 1);
}

static void count_blocks(const histogram_state *state, worker *self, uint64_t *counters) {
  const view *in = state->job->bins;
  const uint32_t limit = bin_limit(state->job);
  for (int64_t block; (block = worker_take(self, parts_needed(in->length, BLOCK_LENGTH))) >= 0;) {
    const interval own = part_of(block, BLOCK_LENGTH, in->length);
    for (int64_t first = own.begin; first < own.end; first += TILE_LENGTH) {
      tile at = tile_of(self, first, part_length(first, own.end, TILE_LENGTH));
      const uint32_t *bins = tile_read(&at, in, worker_buffer(self, state->spare));
      if (state->table_count == TABLES)
        count_tile(counters, TABLES, limit, bins, at.count);
      else
        count_tile(counters, 1, limit, bins, at.count);
    }
  }
}

static void count_and_add_up(worker *self, void *context) {
  const histogram_state *state = context;
  uint64_t *counts = (uint64_t *)state->job->counts->data;
  if (state->table_count == 0) {
    count_blocks(state, self, memset(counts, 0, (size_t)state->bin_count * sizeof *counts));
    return;
  }
  const size_t table_bytes = (size_t)(state->bin_count * state->table_count) * sizeof *counts;
  count_blocks(state, self, memset(worker_buffer(self, state->tables), 0, table_bytes));
  worker_barrier(self);

  const interval own = worker_share(self, state->bin_count);
  for (int64_t bin = own.begin; bin < own.end; bin++) {
    uint64_t total = 0;
    for (int index = 0; index < self->count; index++) {
      const uint64_t *counters = other_workers_buffer(self, index, state->tables);
      for (int t = 0; t < state->table_count; t++) total += counters[bin * state->table_count + t];
    }
    counts[bin] = total;
  }
}

LONG_WAY static bool count_by_team(struct work *work, const histogram_job *job) {
  histogram_state state = {.job = job, .bin_count = job->counts->length};
  team crew = team_for(work, job->bins->length, view_cost(job->bins) + COUNTING_COST);
  const int64_t affordable_tables = job->bins->length / ELEMENTS_FOR_A_COUNTER / state.bin_count;
  if (crew.size > affordable_tables) crew.size = affordable_tables > 1 ? (int)affordable_tables : 1;
  if (state.bin_count <= MOST_BINS_FOR_TABLES && affordable_tables >= (int64_t)TABLES * crew.size)
    state.table_count = TABLES;
  else
    state.table_count = crew.size > 1;
  state.spare = team_reserve_spare(&crew, job->bins, TILE_LENGTH);
  state.tables = team_reserve(&crew, (size_t)(state.bin_count * state.table_count) * sizeof(uint64_t));
  return team_run(&crew, count_and_add_up, &state);
}

bool cpu_histogram(struct work *work, const histogram_job *job) {
  if (job->counts->length == 0) return true;
  if (!view_is_short(job->bins)) return count_by_team(work, job);
  uint32_t spare[SHORT_LENGTH];
  const uint32_t *bins = read_short_view(work, job->bins, spare);
  uint64_t *counts = memset(job->counts->data, 0, (size_t)job->counts->length * sizeof *counts);
  count_tile(counts, 1, bin_limit(job), bins, (size_t)job->bins->length);
  return true;
}
