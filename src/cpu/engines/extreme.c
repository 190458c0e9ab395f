// Each worker notes which of its tiles holds the best element. The last one to finish picks the best of those tiles,
// and only there looks for the position.
#include "cpu/engines/engines.h"
#include "cpu/tiles/operators.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

typedef struct extreme_state {
  const extreme_job *job;
  int64_t tile_length, block_length;
  buffer spare, challenger, best, best_tile;
} extreme_state;

// An element, and the first position of its tile, which is -1 if there is none yet.
typedef struct candidate {
  void *element;
  int64_t *tile_first;
} candidate;

static candidate best_of(const extreme_state *state, const worker *self, int index) {
  return (candidate){other_workers_buffer(self, index, state->best),
                     other_workers_buffer(self, index, state->best_tile)};
}

static bool is_more_extreme(struct work *work, const extreme_job *job, const void *a, const void *b) {
  return job->largest ? test_pair(work, job->less, b, a) : test_pair(work, job->less, a, b);
}

static void consider(struct work *work, const extreme_job *job, candidate best, candidate other) {
  if (*other.tile_first < 0) return;
  if (*best.tile_first >= 0) {
    const bool wins = *other.tile_first < *best.tile_first ? !is_more_extreme(work, job, best.element, other.element)
                                                           : is_more_extreme(work, job, other.element, best.element);
    if (!wins) return;
  }
  copy_element(best.element, other.element, job->in->type->size);
  *best.tile_first = *other.tile_first;
}

static void locate_in_tile(const extreme_state *state, const worker *self, int64_t first) {
  const extreme_job *job = state->job;
  tile at = tile_of(self, first, part_length(first, job->in->length, state->tile_length));
  const void *elements = tile_read(&at, job->in, worker_buffer(self, state->spare));
  scalar_write(job->position,
               &(int64_t){first + (int64_t)extreme_position(self->work, job->less, job->largest, elements, at.count)});
}

static void search_only_tile(worker *self, void *context) { locate_in_tile(context, self, 0); }

static void search_blocks(worker *self, void *context) {
  const extreme_state *state = context;
  const extreme_job *job = state->job;
  const int64_t length = job->in->length, block_length = state->block_length;
  const candidate best = best_of(state, self, self->index);
  *best.tile_first = -1;
  for (int64_t block; (block = worker_take(self, parts_needed(length, block_length))) >= 0;) {
    const interval own = part_of(block, block_length, length);
    for (int64_t first = own.begin; first < own.end; first += state->tile_length) {
      tile at = tile_of(self, first, part_length(first, own.end, state->tile_length));
      const candidate challenger = {worker_buffer(self, state->challenger), &at.first};
      const void *elements = tile_read(&at, job->in, worker_buffer(self, state->spare));
      extreme_element(self->work, job->less, job->largest, challenger.element, elements, at.count);
      consider(self->work, job, best, challenger);
    }
  }
  if (!worker_is_last(self)) return;
  for (int index = 0; index < self->count; index++)
    if (index != self->index) consider(self->work, job, best, best_of(state, self, index));
  locate_in_tile(state, self, *best.tile_first >= 0 ? *best.tile_first : 0);
}

LONG_WAY static bool search_by_tiles(struct work *work, const extreme_job *job) {
  const size_t size = job->in->type->size;
  team crew = team_for(work, job->in->length, view_cost(job->in) + function_cost(job->less));
  extreme_state state = {.job = job, .tile_length = read_tile_length(job->in)};
  state.block_length = elements_in(LONG_TILE_BYTES, size);
  state.spare = team_reserve_spare(&crew, job->in, state.tile_length);
  if (job->in->length <= state.tile_length) {
    crew.size = 1;
    return team_run(&crew, search_only_tile, &state);
  }
  state.challenger = team_reserve(&crew, size);
  state.best = team_reserve(&crew, size);
  state.best_tile = team_reserve(&crew, sizeof(int64_t));
  return team_run(&crew, search_blocks, &state);
}

bool cpu_extreme(struct work *work, const extreme_job *job) {
  if (!view_is_short(job->in)) return search_by_tiles(work, job);
  short_buffer spare;
  const void *elements = read_short_view(work, job->in, &spare);
  scalar_write(job->position,
               &(int64_t){(int64_t)extreme_position(work, job->less, job->largest, elements, (size_t)job->in->length)});
  return true;
}
