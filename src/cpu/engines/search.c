// Binary searches. A tile of queries goes down one level at a time, so that their cache misses overlap.
#include "cpu/engines/engines.h"

#include "cpu/engines/parts/search_index.h"
#include "cpu/engines/parts/short_search.h"
#include "cpu/runtime/faults.h"
#include "cpu/runtime/memory.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

#include <string.h>

enum {

  MOST_QUERIES = 256, // in a tile
  TILES_IN_A_CLAIM = 16,
  LEVEL_COST = 32, // one comparison of one query, in bytes of streaming
};

typedef struct searcher {
  const search_job *job;
  ordering order;
  const char *sorted; // null if each probe is evaluated on its own
  char *copy;         // of a lazy `sorted`, or null
  search_index *index;
  size_t tile_length;
  buffer queries, positions, probes, probed;
  _Atomic int64_t next_claim;
} searcher;

// Searches a range that is not in memory, and may be far too long for it.
static void search_lazily(const searcher *search, const worker *self, int64_t *positions, items queries) {
  int64_t *probes = worker_buffer(self, search->probes);
  memset(positions, 0, queries.count * sizeof *positions);
  for (int64_t remaining = search->job->sorted->length; remaining > 0;) {
    const int64_t step = remaining - remaining / 2;
    for (size_t i = 0; i < queries.count; i++) probes[i] = positions[i] + step - 1;
    tile at = tile_at(self, probes, queries.count);
    const char *probed = tile_read(&at, search->job->sorted, worker_buffer(self, search->probed));

    // Query i is tested against element i of `probed`.
    for (size_t i = 0; i < queries.count; i++) probes[i] = (int64_t)i;
    ordering_probe(&search->order, probes, step, probed, queries, search->job->upper);
    for (size_t i = 0; i < queries.count; i++) positions[i] += probes[i] - (int64_t)i;
    remaining -= step;
  }
}

static void search_tile(const searcher *search, const worker *self, int64_t first, size_t count) {
  const search_job *job = search->job;
  int64_t *positions = worker_buffer(self, search->positions);
  tile at = tile_of(self, first, count);
  const items queries = {tile_read(&at, job->queries, worker_buffer(self, search->queries)), count};
  if (has_faulted(self->work)) return;
  if (!search->sorted)
    search_lazily(search, self, positions, queries);
  else if (!try_short_search(&search->order, positions, search->index->levels[0], queries, job->upper))
    index_search(search->index, &search->order, positions, queries, job->upper);
  tile_write(&at, job->out, positions);
}

static void search_task(worker *self, void *context) {
  searcher *search = context;
  if (search->copy) {
    const interval share = worker_share(self, search->job->sorted->length);
    const tile at = tile_of(self, share.begin, (size_t)(share.end - share.begin));
    if (at.count) tile_read_into(&at, search->job->sorted, search->copy + (size_t)share.begin * search->order.size);
    worker_barrier(self);
  }
  index_fill(search->index, self, search->order.size);
  const int64_t length = search->job->queries->length, tile_length = (int64_t)search->tile_length;
  const int64_t claim = tile_length * TILES_IN_A_CLAIM;
  for (int64_t first; (first = worker_claim(self, &search->next_claim) * claim) < length;)
    for (const int64_t end = smaller(first + claim, length); first < end; first += tile_length)
      search_tile(search, self, first, (size_t)smaller(tile_length, end - first));
}

LONG_WAY static bool search_by_tiles(struct work *work, const search_job *job) {
  key_layout layout;
  search_index index;
  searcher search = {.job = job, .index = &index, .order = ordering_of(work, job->less, &layout)};
  const size_t size = search.order.size;
  const int64_t length = job->sorted->length, query_count = job->queries->length;
  search.tile_length = (size_t)smaller(smaller(elements_in(TILE_BYTES, size), MOST_QUERIES), query_count);

  team crew = team_for(work, query_count, view_cost(job->queries) + LEVEL_COST * (size_t)bit_width((uint64_t)length));
  team_will_use(&crew, job->out);
  team_will_use(&crew, job->sorted);
  team_will_use(&crew, job->queries);
  search.queries = team_reserve(&crew, search.tile_length * size);
  search.positions = team_reserve(&crew, search.tile_length * sizeof(int64_t));

  if (view_is_contiguous(job->sorted)) {
    search.sorted = job->sorted->data;
  } else if (length > MOST_QUERIES && length <= query_count) {
    // So many queries would evaluate each element several times. The copy only saves time, so it may fail.
    search.sorted = search.copy = memory_get((size_t)length * size, &(failure){IMPEL_OK, ""});
  }
  if (!search.sorted) {
    search.probes = team_reserve(&crew, search.tile_length * sizeof(int64_t));
    search.probed = team_reserve(&crew, search.tile_length * size);
  }
  index_plan(&index, (items){search.sorted, search.sorted ? (size_t)length : 0}, size, query_count);
  const bool ran = team_run(&crew, search_task, &search);
  index_free(&index);
  if (search.copy) memory_put(search.copy, (size_t)length * size);
  return ran;
}

bool cpu_search(struct work *work, const search_job *job) {
  if (!view_is_contiguous(job->sorted) || !view_is_short(job->queries) || !is_short_output(job->out))
    return search_by_tiles(work, job);
  key_layout layout;
  const ordering order = ordering_of(work, job->less, &layout);
  short_buffer spare;
  int64_t positions[SHORT_LENGTH];
  const items sorted = {job->sorted->data, (size_t)job->sorted->length};
  const items queries = {read_short_view(work, job->queries, &spare), (size_t)job->queries->length};
  if (!try_short_search(&order, positions, sorted, queries, job->upper))
    ordering_search(&order, positions, sorted, queries, job->upper);
  write_short_view(job->out, positions, queries.count);
  return true;
}
