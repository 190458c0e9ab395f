// Elements and segment ends form one sequence of steps, which is cut into chunks of equal length, so the work is even
// whatever the segments' lengths. A chunk writes the segments that end in it; linking carries the one that it leaves
// open.
#include "cpu/engines/engines.h"
#include "cpu/engines/parts/exact_sums.h"
#include "cpu/runtime/chain.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/compact.h"
#include "cpu/tiles/range_fold.h"
#include "cpu/tiles/short_views.h"

enum {
  TILES_IN_A_CHUNK = 32,
  MOST_SEGMENTS = 1024, // in a batch
  FEW_SEGMENTS = 16,    // of a short view, that are folded with no plan
  FOLDED_LENGTH = 48,   // from this mean length on, a call for each segment is faster than a scan of them all
};

typedef struct segments_state {
  const reduce_segments_job *job;
  range_fold plan;
  int64_t segment_count, step_count;
  int64_t tile_length, chunk_length, batch_length;
  buffer offsets, heads, sums, totals, front, back, summary;
  shared_buffer open;
} segments_state;

// A point in the sequence: the segments that have ended, and the next element.
typedef struct point {
  int64_t segment, element;
} point;

typedef struct summary {
  int64_t first_segment;
  bool continues; // the first segment has elements in earlier chunks
  bool closes;    // and ends in this one
  bool has_front; // `front` holds the fold of its elements in this one
  bool has_back;  // `back` holds the fold of a segment that starts in this chunk and does not end in it
} summary;

// Offsets were checked, but a faulting view gives others. These stay within the elements.
static int64_t clamped(int64_t offset, interval bounds) {
  return offset < bounds.begin ? bounds.begin : offset > bounds.end ? bounds.end : offset;
}

static int64_t offset_of(const segments_state *state, const worker *self, int64_t segment) {
  int64_t spare;
  tile at = tile_of(self, segment, 1);
  return clamped(*(const int64_t *)tile_read(&at, state->job->offsets, &spare), (interval){0, state->job->in->length});
}

// Step numbers count from the front of `in`, so the end of segment s is step offsets[s + 1] + s.
static point point_at(const segments_state *state, const worker *self, int64_t step) {
  int64_t low = 0, high = state->segment_count;
  if (step == state->step_count) low = high;
  while (step > 0 && low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (offset_of(state, self, middle + 1) + middle < step)
      low = middle + 1;
    else
      high = middle;
  }
  return (point){
      low, clamped(step - low, (interval){offset_of(state, self, low), offset_of(state, self, state->segment_count)})};
}

// Folds the segments between `count` + 1 offsets, which span at most a tile. Returns how many were not empty.
static size_t fold_short_segments(const segments_state *state, const worker *self, char *totals, const int64_t *offsets,
                                  size_t count) {
  const operation *with = &state->plan.with;
  tile at = tile_of(self, offsets[0], (size_t)(offsets[count] - offsets[0]));
  if (at.count == 0) return 0;
  void *sums = worker_buffer(self, state->sums);
  const void *elements = tile_read(&at, state->job->in, sums);
  size_t filled = 0;
  if (at.count >= count * FOLDED_LENGTH) {
    for (size_t s = 0; s < count; s++)
      if (offsets[s + 1] > offsets[s])
        fold(with, totals + filled++ * with->size, element_at(elements, offsets[s] - at.first, with->size),
             (size_t)(offsets[s + 1] - offsets[s]));
    return filled;
  }
  unsigned char *heads = memset(worker_buffer(self, state->heads), false, at.count + 1);
  for (size_t s = 0; s <= count; s++) heads[offsets[s] - at.first] = true;
  scan_pieces(with, sums, elements, heads, at.count, at.count);
  filled = compact(sums, sums, heads + 1, false, with->size, at.count);
  memcpy(totals, sums, filled * with->size);
  return filled;
}

// How many of the segments from the first on span at most `room` elements.
static size_t segments_within(const int64_t *offsets, size_t count, int64_t room) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = high - (high - low) / 2;
    if (offsets[middle] - offsets[0] <= room)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

static void reduce_batch(const segments_state *state, const worker *self, int64_t first, size_t count) {
  const reduce_segments_job *job = state->job;
  const operation *with = &state->plan.with;
  tile at = tile_of(self, first, count + 1);
  const int64_t *offsets = tile_read(&at, job->offsets, worker_buffer(self, state->offsets));
  if (has_faulted(self->work)) return;

  char *totals = worker_buffer(self, state->totals);
  size_t filled = 0;
  for (size_t done = 0; done < count;) {
    const size_t short_ones = segments_within(offsets + done, count - done, state->tile_length);
    if (short_ones > 0)
      filled += fold_short_segments(state, self, totals + filled * with->size, offsets + done, short_ones);
    else
      range_fold_run(&state->plan, self, totals + filled++ * with->size, (interval){offsets[done], offsets[done + 1]});
    done += short_ones > 0 ? short_ones : 1;
  }
  prepend(with, totals, job->init, totals, filled);

  // Spreads the totals out from the back, to make room for the empty segments.
  for (size_t s = count; filled < s; s--)
    copy_element(totals + (s - 1) * with->size,
                 offsets[s] > offsets[s - 1] ? totals + --filled * with->size : job->empty, with->size);
  at = tile_of(self, first, count);
  tile_write(&at, job->out, totals);
}

static bool fold_if_any(const segments_state *state, const worker *self, buffer result, interval stretch) {
  if (stretch.begin >= stretch.end || has_faulted(self->work)) return false;
  range_fold_run(&state->plan, self, worker_buffer(self, result), stretch);
  return true;
}

static void reduce_chunk(const worker *self, int64_t index, const void *context) {
  const segments_state *state = context;
  const interval steps = part_of(index, state->chunk_length, state->step_count);
  const point from = point_at(state, self, steps.begin), to = point_at(state, self, steps.end);
  summary *own = worker_buffer(self, state->summary);
  *own = (summary){.first_segment = from.segment, .continues = offset_of(state, self, from.segment) < from.element};
  if (own->continues) {
    own->closes = to.segment > from.segment;
    const int64_t end = own->closes ? offset_of(state, self, from.segment + 1) : to.element;
    own->has_front = fold_if_any(state, self, state->front, (interval){from.element, end});
    if (!own->closes) return;
  }
  for (int64_t first = from.segment + own->continues; first < to.segment; first += state->batch_length)
    reduce_batch(state, self, first, part_length(first, to.segment, state->batch_length));
  own->has_back = fold_if_any(state, self, state->back, (interval){offset_of(state, self, to.segment), to.element});
}

static void carry_open_segment(const worker *owner, int64_t index, const void *context) {
  (void)index;
  const segments_state *state = context;
  const operation *with = &state->plan.with;
  const summary *own = worker_buffer(owner, state->summary);
  void *open = worker_shared(owner, state->open), *front = worker_buffer(owner, state->front);
  if (own->has_front) combine(with, open, open, front);
  if (own->closes) prepend(with, front, state->job->init, open, 1);
  if (own->has_back) copy_element(open, worker_buffer(owner, state->back), with->size);
}

static void close_first_segment(const worker *self, int64_t index, const void *context) {
  (void)index;
  const segments_state *state = context;
  const summary *own = worker_buffer(self, state->summary);
  if (own->closes) write_what_fits(self, state->job->out, own->first_segment, 1, worker_buffer(self, state->front));
}

LONG_WAY static bool reduce_by_chunks(struct work *work, const reduce_segments_job *job) {
  const size_t size = job->in->type->size;
  segments_state state = {.job = job, .segment_count = job->offsets->length - 1};
  state.step_count = job->in->length + state.segment_count;
  team crew = team_for(work, state.step_count, view_cost(job->in) + function_cost(job->op));
  state.plan = range_fold_plan(&crew, job->op, job->in);
  state.tile_length = elements_in(TILE_BYTES, size);
  state.chunk_length = TILES_IN_A_CHUNK * state.tile_length;
  state.batch_length = (int64_t)part_length(0, state.tile_length, MOST_SEGMENTS);

  const size_t longest_tile = part_length(0, job->in->length, state.tile_length);
  team_will_use(&crew, job->out);
  state.offsets = team_reserve_spare(&crew, job->offsets, state.batch_length + 1);
  state.heads = team_reserve(&crew, longest_tile + 1);
  state.sums = team_reserve(&crew, longest_tile * size);
  state.totals = team_reserve(&crew, part_length(0, state.segment_count, state.batch_length) * size);
  state.front = team_reserve(&crew, size);
  state.back = team_reserve(&crew, size);
  state.summary = team_reserve(&crew, sizeof(summary));
  state.open = team_reserve_shared(&crew, size);
  return chain_run(&crew, &(chain){parts_needed(state.step_count, state.chunk_length), reduce_chunk, carry_open_segment,
                                   close_first_segment, &state});
}

static void reduce_each_segment(struct work *work, const reduce_segments_job *job) {
  const operation with = operation_of(work, job->op);
  short_buffer spare_offsets, spare, total;
  const int64_t *offsets = read_short_view(work, job->offsets, &spare_offsets);
  const void *elements = read_short_view(work, job->in, &spare);
  for (int64_t s = 0; s + 1 < job->offsets->length && !has_faulted(work); s++) {
    void *result = element_at(job->out->data, s, with.size);
    if (offsets[s + 1] == offsets[s]) {
      copy_element(result, job->empty, with.size);
    } else {
      fold(&with, &total, element_at(elements, offsets[s], with.size), (size_t)(offsets[s + 1] - offsets[s]));
      prepend(&with, result, job->init, &total, 1);
    }
  }
}

bool cpu_reduce_segments(struct work *work, const reduce_segments_job *job) {
  const int64_t segment_count = job->offsets->length - 1;
  if (segment_count <= 0) return true;
  if (job->op->kind == FUNCTION_EXACT_PLUS) return exact_reduce_segments(work, job);
  if (segment_count > FEW_SEGMENTS || !view_is_short(job->offsets) || !view_is_short(job->in) ||
      !view_is_contiguous(job->out))
    return reduce_by_chunks(work, job);
  reduce_each_segment(work, job);
  return true;
}
