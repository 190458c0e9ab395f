// Elements and segment ends form one sequence of steps, which is cut into chunks of equal length. A chunk writes the
// segments that lie within it. The last worker joins the pieces of the others. A whole range is one segment.
#include "cpu/engines/parts/exact_sums.h"

#include "core/unrounded.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/builtin/exact_terms.h"
#include "cpu/tiles/tiles.h"

enum { CHUNKS_FOR_A_WORKER = 8, BATCH_SEGMENTS = 512, TERM_COST = 8 };

// What a chunk holds of the first segment that ends in it, and of the one that it leaves open.
typedef struct pieces {
  exact_sum first, open;
  int64_t first_segment;
  bool has_first;
} pieces;

typedef struct sums_state {
  const reduce_segments_job *job;
  int64_t segment_count, step_count, chunk_length, chunk_count, tile_length;
  buffer terms, offsets, totals;
  shared_buffer pieces;
} sums_state;

// Goes through a chunk's elements, which it reads a tile at a time.
typedef struct reader {
  const sums_state *state;
  const worker *worker;
  int64_t next, tile_end, end;
  const char *terms; // from `next` on
} reader;

// Offsets were checked, but a faulting view gives others. This stays within the chunk.
static void add_until(reader *from, exact_sum *sum, int64_t end) {
  const view *in = from->state->job->in;
  if (end > from->end) end = from->end;
  while (from->next < end) {
    if (from->next == from->tile_end) {
      tile at = tile_of(from->worker, from->next, part_length(from->next, from->end, from->state->tile_length));
      from->terms = tile_read(&at, in, worker_buffer(from->worker, from->state->terms));
      if (has_faulted(from->worker->work)) return;
      from->tile_end += (int64_t)at.count;
    }
    const size_t count = part_length(from->next, end, from->tile_end - from->next);
    exact_add_all(sum, from->terms, in->type->size, count);
    from->terms += count * in->type->size;
    from->next += (int64_t)count;
  }
}

static int64_t offset_of(const sums_state *state, const worker *self, int64_t segment) {
  int64_t spare;
  tile at = tile_of(self, segment, 1);
  const int64_t offset = *(const int64_t *)tile_read(&at, state->job->offsets, &spare);
  return offset < 0 ? 0 : offset < state->job->in->length ? offset : state->job->in->length;
}

// How many segments end before a step. The end of segment s is step offsets[s + 1] + s.
static int64_t segments_before(const sums_state *state, const worker *self, int64_t step) {
  int64_t low = 0;
  for (int64_t high = state->segment_count; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (offset_of(state, self, middle + 1) + middle < step)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void write_batch(reader *from, exact_sum *sum, int64_t first, size_t count) {
  const sums_state *state = from->state;
  const impel_type *type = state->job->out->type;
  tile at = tile_of(from->worker, first + 1, count);
  const int64_t *ends = tile_read(&at, state->job->offsets, worker_buffer(from->worker, state->offsets));
  char *totals = worker_buffer(from->worker, state->totals);
  for (size_t s = 0; s < count && !has_faulted(from->worker->work); s++) {
    add_until(from, sum, ends[s]);
    exact_finish(totals + s * type->size, type, sum, state->job->init);
  }
  at = tile_of(from->worker, first, count);
  if (!has_faulted(from->worker->work)) tile_write(&at, state->job->out, totals);
}

static void sum_chunk(const sums_state *state, const worker *self, pieces *own, interval steps) {
  const interval segments = {segments_before(state, self, steps.begin), segments_before(state, self, steps.end)};
  const int64_t start = offset_of(state, self, segments.begin), last = offset_of(state, self, state->segment_count);
  const int64_t begin = steps.begin - segments.begin > start ? steps.begin - segments.begin : start;
  const int64_t end = steps.end - segments.end < last ? steps.end - segments.end : last;
  reader from = {state, self, begin, begin, end, NULL};
  own->first_segment = segments.begin;
  own->has_first = segments.begin < segments.end;
  if (own->has_first) add_until(&from, &own->first, offset_of(state, self, segments.begin + 1));
  for (int64_t first = segments.begin + 1; first < segments.end; first += BATCH_SEGMENTS)
    write_batch(&from, &own->open, first, part_length(first, segments.end, BATCH_SEGMENTS));
  add_until(&from, &own->open, end);
}

static void sum_chunks(worker *self, void *context) {
  const sums_state *state = context;
  pieces *all = worker_shared(self, state->pieces);
  for (int64_t index; (index = worker_take(self, state->chunk_count)) >= 0;)
    sum_chunk(state, self, &all[index], part_of(index, state->chunk_length, state->step_count));
  if (!worker_is_last(self)) return;

  exact_sum open = {0}, total;
  for (const pieces *each = all; each < all + state->chunk_count && !has_faulted(self->work); each++) {
    if (each->has_first) {
      exact_merge(&open, &each->first);
      exact_finish(&total, state->job->out->type, &open, state->job->init);
      write_what_fits(self, state->job->out, each->first_segment, 1, &total);
    }
    if (each->open.marks) exact_merge(&open, &each->open);
  }
}

bool exact_reduce_segments(struct work *work, const reduce_segments_job *job) {
  sums_state state = {.job = job, .segment_count = job->offsets->length - 1};
  state.step_count = job->in->length + state.segment_count;
  team crew = team_for(work, state.step_count, view_cost(job->in) + TERM_COST);
  const int64_t even = parts_needed(state.step_count, crew.size > 1 ? crew.size * CHUNKS_FOR_A_WORKER : 1);
  state.chunk_length = even < MOST_EXACT_TERMS ? even : MOST_EXACT_TERMS;
  state.chunk_count = parts_needed(state.step_count, state.chunk_length);
  state.tile_length = read_tile_length(job->in);
  team_will_use(&crew, job->out);
  state.terms = team_reserve_spare(&crew, job->in, state.tile_length);
  state.offsets = team_reserve_spare(&crew, job->offsets, BATCH_SEGMENTS);
  state.totals = team_reserve(&crew, part_length(1, state.segment_count, BATCH_SEGMENTS) * job->out->type->size);
  state.pieces = team_reserve_shared(&crew, (size_t)state.chunk_count * sizeof(pieces));
  return team_run(&crew, sum_chunks, &state);
}

bool exact_reduce(struct work *work, const reduce_job *job) {
  const view ends = {
      .kind = VIEW_SEQUENCE, .type = type_of_kind(IMPEL_KIND_INT64), .length = 2, .step = job->in->length};
  return exact_reduce_segments(
      work, &(reduce_segments_job){.out = job->result, .in = job->in, .offsets = &ends, .init = job->init});
}
