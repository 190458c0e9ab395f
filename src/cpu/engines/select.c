// Each chunk is packed into a buffer, and written out once the chunks before it have been counted. By then they have
// all been read, so the output may be the input.
#include "cpu/engines/engines.h"
#include "cpu/runtime/chain.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/compact.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

typedef struct select_state {
  const select_job *job;
  impel_loop *fused;
  size_t size;
  int64_t tile_length, chunk_length;
  buffer spare, flags, kept, rejected, tally;
  int64_t *count; // of the chunks so far
} select_state;

typedef struct tally {
  int64_t kept, kept_before;
} tally;

// The predicate's own loop, if it has one and nothing is wanted of the rejected elements.
static impel_loop *fused_loop_for(const select_job *job) {
  const view *keep = job->keep;
  if (job->rejected || keep->kind != VIEW_MAP || keep->function->kind != FUNCTION_USER || keep->children[0] != job->in)
    return NULL;
  return best_loop(loops_of(keep->function)->select);
}

// A lone worker must first time the predicate, which the interpreter does.
static bool may_fuse(const select_state *state, const worker *self) {
  return state->fused && self->notes->timings_left == 0;
}

// Short offsets pack faster than a sequence's own elements, of which only the kept ones are then worked out.
static int64_t pack_sequence(const select_state *state, tile *at, int64_t *kept) {
  const view *in = state->job->in;
  const unsigned char *flags = tile_read(at, state->job->keep, worker_buffer(at->worker, state->flags));
  uint16_t offsets[TILE_BYTES / sizeof *kept];
#pragma omp simd
  for (uint16_t i = 0; i < (uint16_t)at->count; i++) offsets[i] = i;
  const size_t count = compact(offsets, offsets, flags, false, sizeof *offsets, at->count);
  const uint64_t first = (uint64_t)in->first + (uint64_t)at->first;
#pragma omp simd
  for (size_t i = 0; i < count; i++) kept[i] = (int64_t)(first + offsets[i]);
  return (int64_t)count;
}

// Returns how many it kept. Unless it is fused, it writes past them.
static int64_t pack_tile(const select_state *state, tile *at, void *kept, void *rejected) {
  const select_job *job = state->job;
  const worker *self = at->worker;
  if (job->in->kind == VIEW_SEQUENCE && job->in->step == 1 && !rejected) return pack_sequence(state, at, kept);
  const void *elements = tile_read(at, job->in, worker_buffer(self, state->spare));
  if (may_fuse(state, self)) {
    impel_tile run = {.out = kept, .in = {elements}, .count = at->count};
    run_loop(self->work, job->keep->function, state->fused, &run);
    return ((char *)run.out - (char *)kept) / (int64_t)state->size;
  }
  const unsigned char *flags = tile_read(at, job->keep, worker_buffer(self, state->flags));
  if (rejected) compact(rejected, elements, flags, true, state->size, at->count);
  return (int64_t)compact(kept, elements, flags, false, state->size, at->count);
}

static void pack_chunk(const worker *self, int64_t index, const void *context) {
  const select_state *state = context;
  const interval chunk = part_of(index, state->chunk_length, state->job->in->length);
  void *rejected = state->job->rejected ? worker_buffer(self, state->rejected) : NULL;
  int64_t kept = 0;
  for (int64_t first = chunk.begin; first < chunk.end; first += state->tile_length) {
    tile at = tile_of(self, first, part_length(first, chunk.end, state->tile_length));
    kept += pack_tile(state, &at, element_at(worker_buffer(self, state->kept), kept, state->size),
                      rejected ? element_at(rejected, first - chunk.begin - kept, state->size) : NULL);
  }
  ((tally *)worker_buffer(self, state->tally))->kept = kept;
}

static void count_chunk(const worker *owner, int64_t index IMPEL_UNUSED, const void *context) {
  const select_state *state = context;
  tally *own = worker_buffer(owner, state->tally);
  own->kept_before = *state->count;
  *state->count = own->kept_before + own->kept;
}

static void write_chunk(const worker *self, int64_t index, const void *context) {
  const select_state *state = context;
  const select_job *job = state->job;
  const interval chunk = part_of(index, state->chunk_length, job->in->length);
  const tally *own = worker_buffer(self, state->tally);
  write_what_fits(self, job->out, own->kept_before, own->kept, worker_buffer(self, state->kept));
  if (job->rejected)
    write_what_fits(self, job->rejected, chunk.begin - own->kept_before, chunk.end - chunk.begin - own->kept,
                    worker_buffer(self, state->rejected));
}

// A lone worker knows where each tile goes, so a fused loop writes straight into the output while that has room.
static void select_directly(worker *self, void *context) {
  const select_state *state = context;
  const view *in = state->job->in, *out = state->job->out;
  void *packed = worker_buffer(self, state->kept);
  int64_t kept = 0;
  for (tile at = {0}; at.first + (int64_t)at.count < in->length && !has_faulted(self->work);) {
    const int64_t first = at.first + (int64_t)at.count, room = out->length - kept;
    at = tile_of(self, first, part_length(first, in->length, state->tile_length));
    const bool is_direct = may_fuse(state, self) && (int64_t)at.count <= room;
    if (is_direct && view_is_contiguous(in)) at.count = part_length(first, in->length, room);
    const int64_t count = pack_tile(state, &at, is_direct ? element_at(out->data, kept, state->size) : packed, NULL);
    if (!is_direct) write_what_fits(self, out, kept, count, packed);
    kept += count;
  }
  *state->count = kept;
}

LONG_WAY static bool select_by_chunks(struct work *work, const select_job *job) {
  const int64_t length = job->in->length;
  const size_t size = job->in->type->size;
  team crew = team_for(work, length, view_cost(job->keep) + view_cost(job->in));
  int64_t count = 0;
  select_state state = {.job = job,
                        .count = &count,
                        .fused = fused_loop_for(job),
                        .size = size,
                        .tile_length = elements_in(TILE_BYTES, size)};
  state.chunk_length = elements_in(chunk_bytes_for(&crew, length, size), size);

  const size_t buffer_bytes = part_length(0, length, state.chunk_length) * size;
  state.spare = team_reserve_spare(&crew, job->in, state.tile_length);
  state.flags = team_reserve_spare(&crew, job->keep, state.tile_length);
  state.tally = team_reserve(&crew, sizeof(tally));
  state.kept = team_reserve(&crew, buffer_bytes);
  team_will_use(&crew, job->out);

  if (job->rejected) {
    state.rejected = team_reserve(&crew, buffer_bytes);
    team_will_use(&crew, job->rejected);
  }
  const chain chunks = {parts_needed(length, state.chunk_length), pack_chunk, count_chunk, write_chunk, &state};
  const bool is_direct = state.fused && crew.size == 1 && view_is_contiguous(job->out);
  if (!(is_direct ? team_run(&crew, select_directly, &state) : chain_run(&crew, &chunks))) return false;
  scalar_write(job->count, &count);
  return true;
}

bool cpu_select(struct work *work, const select_job *job) {
  const view *in = job->in;
  if (!view_is_short(in) || !view_is_short(job->keep) || !is_short_output(job->out) ||
      (job->rejected && !is_short_output(job->rejected)))
    return select_by_chunks(work, job);
  const size_t length = (size_t)in->length;
  unsigned char spare_flags[SHORT_LENGTH];
  short_buffer kept, rejected;
  const unsigned char *flags = read_short_view(work, job->keep, spare_flags);
  const void *elements = read_short_view(work, in, &kept);
  if (job->rejected) compact(&rejected, elements, flags, true, in->type->size, length);
  const size_t count = compact(&kept, elements, flags, false, in->type->size, length);
  write_short_view(job->out, &kept, count);
  if (job->rejected) write_short_view(job->rejected, &rejected, length - count);
  scalar_write(job->count, &(int64_t){(int64_t)count});
  return true;
}
