// Workers claim blocks from the front, and stop once an earlier block has a hit.
#include "cpu/engines/engines.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

enum {
  FIRST_TILE = 64, // tiles double from here, so that an early hit costs little more than its distance
  LONGEST_TILE = 2048,
  TILES_IN_A_BLOCK = 8,
};

typedef struct find_state {
  const view *in;
  interval searched;
  buffer spare;
  _Atomic int64_t claimed;
  _Alignas(CACHE_LINE) _Atomic int64_t found; // the length until there is a hit
} find_state;

static void report(find_state *state, int64_t position) {
  int64_t known = atomic_load(&state->found);
  while (position < known && !atomic_compare_exchange_weak(&state->found, &known, position)) continue;
}

// False if there is no point in searching further on.
static bool search_block(find_state *state, const worker *self, interval block) {
  for (int64_t first = block.begin; first < block.end;) {
    if (first >= atomic_load_explicit(&state->found, memory_order_relaxed) || has_faulted(self->work)) return false;
    const int64_t wanted = first < FIRST_TILE ? FIRST_TILE : first < LONGEST_TILE ? first : LONGEST_TILE;
    tile at = tile_of(self, first, part_length(first, block.end, wanted));
    const void *flags = tile_read(&at, state->in, worker_buffer(self, state->spare));
    const size_t hit = find_element(flags, &(bool){true}, 1, at.count);
    if (hit < at.count) {
      report(state, first + (int64_t)hit);
      return false;
    }
    first += (int64_t)at.count;
  }
  return true;
}

static void search_blocks(worker *self, void *context) {
  find_state *state = context;
  const int64_t block_length = (int64_t)TILES_IN_A_BLOCK * LONGEST_TILE;
  for (;;) {
    const int64_t first = state->searched.begin + worker_claim(self, &state->claimed) * block_length;
    if (first >= state->searched.end) return;
    const interval block = {first, first + (int64_t)part_length(first, state->searched.end, block_length)};
    if (!search_block(state, self, block)) return;
  }
}

static bool search(team crew, const find_job *job, interval searched, int64_t *found) {
  find_state state = {.in = job->in, .searched = searched, .found = job->in->length};
  state.spare = team_reserve_spare(&crew, job->in, LONGEST_TILE);
  if (!team_run(&crew, search_blocks, &state)) return false;
  *found = state.found;
  return true;
}

LONG_WAY static bool find_by_blocks(struct work *work, const find_job *job, int64_t *found) {
  const int64_t length = job->in->length;
  const size_t cost = view_cost(job->in);
  const team crew = team_for(work, length, cost);
  if (crew.size == 1) return search(crew, job, (interval){0, length}, found);

  // A hit near the front wakes no threads.
  const int64_t front = elements_in(BYTES_FOR_A_THREAD, cost);
  if (!search((team){.work = work, .size = 1}, job, (interval){0, front}, found)) return false;
  return *found < length || search(crew, job, (interval){front, length}, found);
}

bool cpu_find(struct work *work, const find_job *job) {
  int64_t found = 0;
  bool spare[SHORT_LENGTH];
  if (view_is_short(job->in))
    found = (int64_t)find_element(read_short_view(work, job->in, spare), &(bool){true}, 1, (size_t)job->in->length);
  else if (!find_by_blocks(work, job, &found))
    return false;
  scalar_write(job->position, &found);
  return true;
}
