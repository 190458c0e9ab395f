#include "cpu/engines/engines.h"
#include "cpu/engines/parts/transpose.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

enum { MOST_MASKED = 1024, BLOCKS_FOR_A_WORKER = 16, MOST_BLOCK_TILES = 256 };

typedef struct copy_state {
  const copy_job *job;
  int64_t tile_length, block_length;
  bool builds_in_place;
  buffer elements, flags, positions;
} copy_state;

// Two stored ranges of words that change places need no pairs in between.
static bool is_word_swap(const copy_job *job) {
  const view *in = job->in, *out = job->out;
  if (job->mask || in->kind != VIEW_ZIP || out->kind != VIEW_ZIP || in->child_count != 2) return false;
  const view *first = in->children[0], *second = in->children[1];
  return first == out->children[1] && second == out->children[0] && first->kind == VIEW_STORED &&
         second->kind == VIEW_STORED && is_word_size(first->type->size);
}

static void swap_tile(const view *first, const view *second, const tile *at) {
  swap_words(first->data + at->first * first->step, first->step, second->data + at->first * second->step, second->step,
             first->type->size, at->count);
}

static void copy_tile(const copy_state *state, tile *at) {
  const copy_job *job = state->job;
  void *spare = worker_buffer(at->worker, state->elements);
  if (!job->out) {
    tile_read_into(at, job->in, NULL);
  } else if (is_word_swap(job)) {
    swap_tile(job->in->children[0], job->in->children[1], at);
  } else if (state->builds_in_place && !at->positions) {
    tile_read_into(at, job->in, tile_target(at, job->out, NULL));
  } else {
    tile_write(at, job->out, tile_read(at, job->in, spare));
  }
}

// Narrows a tile to the positions where the mask is true. A constant word is written at once, which leaves none.
static void apply_mask(const copy_state *state, tile *at) {
  const unsigned char *flags = tile_read(at, state->job->mask, worker_buffer(at->worker, state->flags));
  if (!memchr(flags, false, at->count)) return;
  const view *in = state->job->in, *out = state->job->out;
  if (in->kind == VIEW_CONSTANT && out->kind == VIEW_STORED && is_word_size(in->type->size)) {
    if (!has_faulted(at->worker->work))
      fill_flagged(out->data + at->first * out->step, out->step, in->data, flags, in->type->size, at->count);
    at->count = 0;
    return;
  }
  int64_t *positions = worker_buffer(at->worker, state->positions);
  *at = tile_at(at->worker, positions, list_flagged(positions, at->first, flags, at->count));
}

static void copy_blocks(worker *self, void *context) {
  const copy_state *state = context;
  const int64_t length = state->job->in->length, block_count = parts_needed(length, state->block_length);
  for (int64_t block; (block = worker_take(self, block_count)) >= 0;) {
    const interval own = part_of(block, state->block_length, length);
    // An effect fills no buffer, so it takes its block whole, unless a lone worker has yet to time it.
    const bool is_unbuffered = !state->job->out && !state->job->mask && self->count > 1;
    const int64_t tile_length = is_unbuffered ? state->block_length : state->tile_length;
    for (int64_t first = own.begin; first < own.end; first += tile_length) {
      tile at = tile_of(self, first, part_length(first, own.end, tile_length));
      if (state->job->mask) apply_mask(state, &at);
      if (at.count > 0 && !has_faulted(self->work)) copy_tile(state, &at);
    }
  }
}

// Blocks are short enough that workers can even out their loads, and long enough for the prefetchers.
static int64_t block_length_for(const team *crew, int64_t length, int64_t tile_length) {
  if (crew->size == 1) return length;
  const int64_t tiles = parts_needed(length, tile_length * BLOCKS_FOR_A_WORKER * crew->size);
  return tile_length * (tiles < MOST_BLOCK_TILES ? tiles : MOST_BLOCK_TILES);
}

LONG_WAY static bool copy_by_tiles(struct work *work, const copy_job *job) {
  const view *in = job->in;
  transposition turned;
  if (job->out && !job->mask && find_transposition(&turned, job->out, in) && cpu_can_transpose(&turned))
    return cpu_transpose(work, &turned);
  const size_t size = job->out ? in->type->size : sizeof(int64_t);
  team crew = team_for(work, in->length,
                       view_cost(in) + (job->out ? view_cost(job->out) : 0) + (job->mask ? view_cost(job->mask) : 0));
  copy_state state = {.job = job, .tile_length = elements_in(TILE_BYTES, size)};
  if (job->mask && state.tile_length > MOST_MASKED) state.tile_length = MOST_MASKED;
  state.block_length = block_length_for(&crew, in->length, state.tile_length);

  state.builds_in_place = job->out && is_built_in_place(job->out, in);
  const size_t longest = part_length(0, in->length, state.tile_length);
  team_will_use(&crew, in);
  if (job->out) team_will_use(&crew, job->out);
  if (job->out && (job->mask || !state.builds_in_place)) state.elements = team_reserve(&crew, longest * size);
  if (job->mask) {
    state.flags = team_reserve_spare(&crew, job->mask, state.tile_length);
    state.positions = team_reserve(&crew, longest * sizeof(int64_t));
  }
  return team_run(&crew, copy_blocks, &state);
}

bool cpu_copy(struct work *work, const copy_job *job) {
  const view *in = job->in, *out = job->out;
  if (job->lone_out && !cpu_copy(work, &(copy_job){.out = job->lone_out, .in = job->lone_in})) return false;
  if (job->mask || (out && !view_is_contiguous(out)) || !view_is_short(in)) return copy_by_tiles(work, job);
  const void *elements = read_short_view(work, in, out ? out->data : NULL);
  if (out && elements != out->data) memmove(out->data, elements, (size_t)in->length * in->type->size);
  return true;
}

static void move_share(worker *self, void *context) {
  const byte_move *move = context;
  const interval own = worker_share(self, (int64_t)move->bytes);
  if (move->bytes < STREAMED_BYTES) {
    memcpy(move->to + own.begin, move->from + own.begin, (size_t)(own.end - own.begin));
  } else {
    stream_bytes(move->to + own.begin, move->from + own.begin, (size_t)(own.end - own.begin));
    finish_streaming();
  }
}

bool cpu_move_bytes(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                    size_t bytes) {
  (void)to_place;
  (void)from_place;
  if (bytes < BYTES_FOR_A_THREAD) {
    memcpy(to, from, bytes);
    return true;
  }
  const team crew = team_for(work, (int64_t)bytes, 2);
  return team_run(&crew, move_share, &(byte_move){to, from, bytes});
}
