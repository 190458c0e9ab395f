// The element's size alone cuts the range into pieces. Each is scanned by itself into a buffer, the pieces' totals are
// chained from left to right, and what came before a piece is put in front of its elements on their way out.
#include "cpu/engines/engines.h"
#include "cpu/runtime/chain.h"
#include "cpu/tiles/operators.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

enum {
  PIECE_BYTES = (16 << 10) + 4 * CACHE_LINE, // no power of two, or pieces scanned side by side would share cache sets
  MOST_PIECES = 2 * IMPEL_CHAINS,            // in a chunk
  HEADS_AT_ONCE = 256,
};

typedef struct scan_state {
  const scan_job *job;
  operation with;
  int64_t piece_length, chunk_length, key_tile_length;
  bool has_runs, builds_in_place;
  buffer sums;                 // each piece's own scan
  buffer carries;              // for each piece, the fold of its first run up to where the piece begins
  buffer continuing;           // for each piece, how many elements belong to a run that began before it
  buffer heads, keys, results; // `keys` holds offsets if the job has those
  shared_buffer carry;
} scan_state;

static const int64_t *read_offsets(const scan_state *state, const worker *self, int64_t first, size_t count) {
  tile at = tile_of(self, first, count);
  return tile_read(&at, state->job->offsets, worker_buffer(self, state->keys));
}

// The first segment from `low` on that starts at `offset` or later. The last offset is such a one.
static int64_t first_segment_from(const scan_state *state, const worker *self, int64_t low, int64_t offset) {
  for (int64_t high = state->job->offsets->length - 1; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (*read_offsets(state, self, middle, 1) < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void mark_segments(const scan_state *state, const worker *self, unsigned char *heads, interval chunk) {
  const int64_t length = chunk.end - chunk.begin, origin = *read_offsets(state, self, 0, 1) + chunk.begin;
  memset(heads, false, (size_t)length);
  for (int64_t segment = first_segment_from(state, self, 0, origin);;) {
    const size_t count = part_length(segment, state->job->offsets->length, state->key_tile_length);
    const int64_t *offsets = read_offsets(state, self, segment, count);
    for (size_t i = 0; i < count; i++) {
      if (offsets[i] - origin >= length) return;
      heads[offsets[i] - origin] = true;
    }
    segment += (int64_t)count;
    // A crowd of empty segments is jumped over.
    if (offsets[0] == offsets[count - 1]) segment = first_segment_from(state, self, segment, offsets[0] + 1);
  }
}

// heads[i] = whether a run starts at chunk.begin + i
static void mark_heads(const scan_state *state, const worker *self, unsigned char *heads, interval chunk) {
  const runs cut = state->job->runs;
  if (!cut.equal) {
    const tile at = tile_of(self, chunk.begin, (size_t)(chunk.end - chunk.begin));
    tile_read_into(&at, cut.keys, heads);
  }
  for (int64_t first = chunk.begin > 0 ? chunk.begin : 1; cut.equal && first < chunk.end;
       first += state->key_tile_length) {
    tile at = tile_of(self, first - 1, part_length(first, chunk.end, state->key_tile_length) + 1);
    mark_changes(self->work, cut.equal, heads + (first - chunk.begin),
                 tile_read(&at, cut.keys, worker_buffer(self, state->keys)), at.count - 1);
  }
  if (chunk.begin == 0) heads[0] = true;
}

static void scan_chunk(const worker *self, int64_t index, const void *context) {
  const scan_state *state = context;
  const interval chunk = part_of(index, state->chunk_length, state->job->in->length);
  tile at = tile_of(self, chunk.begin, (size_t)(chunk.end - chunk.begin));
  unsigned char *heads = state->has_runs ? worker_buffer(self, state->heads) : NULL;
  if (heads) (state->job->offsets ? mark_segments : mark_heads)(state, self, heads, chunk);
  void *sums = worker_buffer(self, state->sums);
  scan_pieces(&state->with, sums, tile_read(&at, state->job->in, sums), heads, at.count, (size_t)state->piece_length);

  size_t *continuing = worker_buffer(self, state->continuing);
  for (int64_t first = chunk.begin; first < chunk.end; first += state->piece_length) {
    const size_t count = part_length(first, chunk.end, state->piece_length);
    *continuing++ = heads       ? find_element(heads + (first - chunk.begin), &(bool){true}, 1, count)
                    : first > 0 ? count
                                : 0;
  }
}

static void link_chunk(const worker *owner, int64_t index, const void *context) {
  const scan_state *state = context;
  const size_t size = state->with.size;
  const int64_t length = state->job->in->length;
  const interval chunk = part_of(index, state->chunk_length, length);
  const size_t *continuing = worker_buffer(owner, state->continuing);
  void *carry = worker_shared(owner, state->carry);
  for (int64_t piece = 0, first = chunk.begin; first < chunk.end; piece++, first += state->piece_length) {
    void *before = element_at(worker_buffer(owner, state->carries), piece, size);
    copy_element(before, carry, size);
    if (first + state->piece_length >= length) return;
    const void *last = element_at(worker_buffer(owner, state->sums), (piece + 1) * state->piece_length - 1, size);
    prepend(&state->with, carry, continuing[piece] == (size_t)state->piece_length ? before : state->job->init, last, 1);
  }
}

static void start_runs(const scan_state *state, char *results, const unsigned char *heads, size_t count) {
  const size_t size = state->with.size;
  for (size_t done = 0; done < count; done += HEADS_AT_ONCE) {
    int64_t positions[HEADS_AT_ONCE];
    const size_t listed =
        list_flagged(positions, (int64_t)done, heads + done, part_length((int64_t)done, (int64_t)count, HEADS_AT_ONCE));
    scatter(results, (int64_t)size, positions, state->job->init, 0, size, listed);
  }
}

// An exclusive scan is the inclusive one moved right by one, with `init` wherever a run starts.
static void finish_piece(const scan_state *state, const tile *at, int64_t piece) {
  const worker *self = at->worker;
  const scan_job *job = state->job;
  const size_t size = state->with.size, moved = at->count - job->exclusive;
  const size_t continuing = ((const size_t *)worker_buffer(self, state->continuing))[piece];
  const size_t carried = continuing < moved ? continuing : moved;
  const void *carry = element_at(worker_buffer(self, state->carries), piece, size);
  const char *sums = element_at(worker_buffer(self, state->sums), piece * state->piece_length, size);

  char *results = state->builds_in_place ? tile_target(at, job->out, NULL) : worker_buffer(self, state->results);
  char *to = results + job->exclusive * size;
  prepend(&state->with, to, carry, sums, carried);
  prepend(&state->with, to + carried * size, job->init, sums + carried * size, moved - carried);
  if (job->exclusive) copy_element(results, continuing > 0 ? carry : job->init, size);
  if (job->exclusive && state->has_runs)
    start_runs(state, results, element_at(worker_buffer(self, state->heads), piece * state->piece_length, 1),
               at->count);
  tile_write(at, job->out, results);
}

static void finish_chunk(const worker *self, int64_t index, const void *context) {
  const scan_state *state = context;
  const interval chunk = part_of(index, state->chunk_length, state->job->in->length);
  for (int64_t piece = 0, first = chunk.begin; first < chunk.end; piece++, first += state->piece_length) {
    const tile at = tile_of(self, first, part_length(first, chunk.end, state->piece_length));
    finish_piece(state, &at, piece);
  }
}

static void reserve_buffers(scan_state *state, team *crew, size_t piece_count) {
  const scan_job *job = state->job;
  const size_t size = state->with.size, longest = part_length(0, job->in->length, state->chunk_length);
  team_will_use(crew, job->in);
  state->sums = team_reserve(crew, longest * size);
  state->carries = team_reserve(crew, (piece_count < longest ? piece_count : longest) * size);
  state->continuing = team_reserve(crew, piece_count * sizeof(size_t));
  team_will_use(crew, job->out);
  state->builds_in_place = is_built_in_place(job->out, job->in);
  if (!state->builds_in_place)
    state->results = team_reserve(crew, part_length(0, job->in->length, state->piece_length) * size);
  state->carry = team_reserve_shared(crew, size);
  if (!state->has_runs) return;
  const view *keys = job->offsets ? job->offsets : job->runs.keys;
  state->key_tile_length = job->offsets ? HEADS_AT_ONCE : elements_in(TILE_BYTES, keys->type->size);
  state->keys = team_reserve_spare(crew, keys, state->key_tile_length + 1);
  state->heads = team_reserve(crew, longest);
}

LONG_WAY static bool scan_by_chunks(struct work *work, const scan_job *job) {
  const int64_t length = job->in->length;
  const operation with = operation_of(work, job->op);
  team crew = team_for(work, length,
                       view_cost(job->in) + view_cost(job->out) + function_cost(job->op) +
                           (job->runs.keys ? view_cost(job->runs.keys) : 0));
  const size_t piece_count =
      chunk_bytes_for(&crew, length, with.size) > (size_t)IMPEL_CHAINS * PIECE_BYTES ? MOST_PIECES : IMPEL_CHAINS;
  scan_state state = {.job = job, .with = with, .piece_length = elements_in(PIECE_BYTES, with.size)};
  state.has_runs = job->runs.keys || job->offsets;
  state.chunk_length = (int64_t)piece_count * state.piece_length;
  reserve_buffers(&state, &crew, piece_count);
  return chain_run(&crew,
                   &(chain){parts_needed(length, state.chunk_length), scan_chunk, link_chunk, finish_chunk, &state});
}

// `init` goes in front of all elements, so runs go without.
static bool is_short_scan(const scan_job *job) {
  const view *in = job->in;
  if (job->offsets || !view_is_contiguous(job->out)) return false;
  if (job->runs.keys) return !job->init && view_is_short(job->runs.keys) && view_is_short(in);
  return (!job->init && view_is_contiguous(in) && in->length * in->step <= PIECE_BYTES) || view_is_short(in);
}

bool cpu_scan(struct work *work, const scan_job *job) {
  if (!is_short_scan(job)) return scan_by_chunks(work, job);
  const operation with = operation_of(work, job->op);
  const size_t length = (size_t)job->in->length;
  char *out = job->out->data;
  unsigned char heads[SHORT_LENGTH + 1];
  short_buffer spare;
  if (job->runs.keys) mark_short_runs(work, job->runs, heads, &spare);
  scan_pieces(&with, job->init ? spare.bytes : out, read_short_view(work, job->in, &spare),
              job->runs.keys ? heads : NULL, length, length);
  if (job->init) prepend(&with, out + job->exclusive * with.size, job->init, &spare, length - job->exclusive);
  if (job->exclusive) copy_element(out, job->init, with.size);
  return true;
}
