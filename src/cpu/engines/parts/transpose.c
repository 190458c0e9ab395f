// A tile goes through a buffer, so that both arrays are touched in runs of whole cache lines, whatever their strides.
#include "cpu/engines/parts/transpose.h"

#include "cpu/runtime/stream.h"
#include "cpu/runtime/team.h"
#include "cpu/tiles/elements.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum {
  READ = 2,
  WRITTEN = 3,
  READ_RUN_BYTES = 512,
  TRANSPOSED_BYTES = 32 << 10,
  TILES_TAKEN = 8, // at a time
  VECTOR_BYTES = 16,
  READ_ROWS_AHEAD = 8,
  WRITTEN_ROWS_AHEAD = 4,
};

typedef struct transpose_state {
  const transposition *job;
  size_t size;
  bool streams;
  int64_t tile[MAX_AXES], tiles[MAX_AXES], pitch;
  buffer turned;
} transpose_state;

// Part of an array whose rows are `across` bytes apart, and their elements `along` bytes.
typedef struct plane {
  char *first;
  int64_t across, along;
} plane;

#ifdef __x86_64__
IMPEL_INLINE __m128i load_vector(const char *from) { return _mm_loadu_si128((const void *)from); }
IMPEL_INLINE void store_vector(char *to, __m128i vector) { _mm_storeu_si128((void *)to, vector); }

// Each step asks for one line of the rows that lie `ahead` bytes further on. More at once would stall it.
IMPEL_INLINE void prefetch_step(plane from, int64_t ahead, int64_t row) {
  prefetch_ahead(from.first, (size_t)(ahead + row * from.across));
}

// Turns as many rows as a vector has words, and the columns that fill whole vectors. Returns how many those are.
static int64_t turn_vectors(plane to, plane from, int64_t columns, size_t size, int64_t ahead) {
  int64_t done = 0;
  for (; size == sizeof(uint32_t) && done + 4 <= columns;
       done += 4, from.first += VECTOR_BYTES, to.first += 4 * to.across) {
    prefetch_step(from, ahead, done >> 2 & 3);
    const __m128i a = load_vector(from.first), b = load_vector(from.first + from.across);
    const __m128i c = load_vector(from.first + 2 * from.across), d = load_vector(from.first + 3 * from.across);
    const __m128i ab = _mm_unpacklo_epi32(a, b), cd = _mm_unpacklo_epi32(c, d);
    const __m128i ab_high = _mm_unpackhi_epi32(a, b), cd_high = _mm_unpackhi_epi32(c, d);
    store_vector(to.first, _mm_unpacklo_epi64(ab, cd));
    store_vector(to.first + to.across, _mm_unpackhi_epi64(ab, cd));
    store_vector(to.first + 2 * to.across, _mm_unpacklo_epi64(ab_high, cd_high));
    store_vector(to.first + 3 * to.across, _mm_unpackhi_epi64(ab_high, cd_high));
  }
  for (; size == sizeof(uint64_t) && done + 2 <= columns;
       done += 2, from.first += VECTOR_BYTES, to.first += 2 * to.across) {
    prefetch_step(from, ahead, done >> 1 & 1);
    const __m128i a = load_vector(from.first), b = load_vector(from.first + from.across);
    store_vector(to.first, _mm_unpacklo_epi64(a, b));
    store_vector(to.first + to.across, _mm_unpackhi_epi64(a, b));
  }
  return done;
}

static void stream_line(char *to, const char *from) {
  UNROLLED for (int at = 0; at < CACHE_LINE; at += VECTOR_BYTES)
      _mm_stream_si128((void *)(to + at), load_vector(from + at));
}
#else
#define turn_vectors(to, from, columns, size, ahead) ((void)(ahead), 0)
#define stream_line(to, from) memcpy(to, from, CACHE_LINE)
#endif

static plane part_from(plane whole, int64_t row, int64_t column) {
  whole.first += row * whole.across + column * whole.along;
  return whole;
}

static plane flipped(plane whole) { return (plane){whole.first, whole.along, whole.across}; }

// Goes along the longer side.
static void copy_plane(plane to, plane from, int64_t rows, int64_t columns, size_t size) {
  if (rows > columns) {
    copy_plane(flipped(to), flipped(from), columns, rows, size);
    return;
  }
  for (int64_t row = 0; row < rows; row++)
    copy_strided(part_from(to, row, 0).first, to.along, part_from(from, row, 0).first, from.along, size,
                 (size_t)columns);
}

// to[column][row] = from[row][column]
static void turn(plane to, plane from, int64_t rows, int64_t columns, size_t size) {
  const int64_t group = VECTOR_BYTES / (int64_t)size;
  int64_t row = 0, turned = 0;
  if (is_word_size(size) && from.along == (int64_t)size && to.along == (int64_t)size && columns >= group)
    for (; row + group <= rows; row += group) {
      const int64_t next_tile = row + READ_ROWS_AHEAD < rows ? 0 : columns * from.along - rows * from.across;
      turned = turn_vectors(part_from(to, 0, row), part_from(from, row, 0), columns, size,
                            READ_ROWS_AHEAD * from.across + next_tile);
    }
  copy_plane(part_from(flipped(to), 0, turned), part_from(from, 0, turned), row, columns - turned, size);
  copy_plane(part_from(flipped(to), row, 0), part_from(from, row, 0), rows - row, columns, size);
}

// The processor does not foresee the jump from one short run to the next.
static void write_run(plane to, const char *from, int64_t bytes, bool streams) {
  int64_t done = 0;
  for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
    if (streams) {
      stream_line(to.first + done, from + done);
    } else {
      __builtin_prefetch((const void *)((uintptr_t)to.first + (uintptr_t)(done + WRITTEN_ROWS_AHEAD * to.across)), 1);
      memcpy(to.first + done, from + done, CACHE_LINE);
    }
  }
  if (done < bytes) memcpy(to.first + done, from + done, (size_t)(bytes - done));
}

static void transpose_tile(const transpose_state *state, const worker *self, int64_t number) {
  const transposition *job = state->job;
  int64_t from = job->from.offset, to = job->to.offset, count[MAX_AXES];
  static const int fastest_first[] = {READ, WRITTEN, 1, 0};
  for (int k = 0; k < MAX_AXES; k++) {
    const int axis = fastest_first[k];
    const interval own = part_of(number % state->tiles[axis], state->tile[axis], job->to.extent[axis]);
    number /= state->tiles[axis];
    from += own.begin * job->from.stride[axis];
    to += own.begin * job->to.stride[axis];
    count[axis] = own.end - own.begin;
  }
  const int64_t in_step = job->in->step, out_step = job->out->step, size = (int64_t)state->size;
  const plane in = {job->in->data + from * in_step, job->from.stride[WRITTEN] * in_step,
                    job->from.stride[READ] * in_step};
  const plane out = {job->out->data + to * out_step, job->to.stride[READ] * out_step,
                     job->to.stride[WRITTEN] * out_step};
  if (out.along != size || count[WRITTEN] * size < CACHE_LINE || count[READ] * size < CACHE_LINE) {
    turn(out, in, count[WRITTEN], count[READ], state->size);
    return;
  }
  const plane held = {worker_buffer(self, state->turned), state->pitch, size};
  turn(held, in, count[WRITTEN], count[READ], state->size);
  const bool streams = state->streams && ((uintptr_t)out.first | (uint64_t)out.across) % CACHE_LINE == 0;
  for (int64_t row = 0; row < count[READ]; row++)
    write_run(part_from(out, row, 0), part_from(held, row, 0).first, count[WRITTEN] * size, streams);
  self->notes->has_streamed |= streams;
}

static void transpose_tiles(worker *self, void *context) {
  const transpose_state *state = context;
  const int64_t count = state->tiles[0] * state->tiles[1] * state->tiles[READ] * state->tiles[WRITTEN];
  const int64_t each = count >= 4 * TILES_TAKEN * (int64_t)self->count ? TILES_TAKEN : 1;
  for (int64_t block; (block = worker_take(self, parts_needed(count, each))) >= 0;) {
    const interval own = part_of(block, each, count);
    for (int64_t number = own.begin; number < own.end; number++) transpose_tile(state, self, number);
  }
}

bool cpu_transpose(struct work *work, const transposition *job) {
  const int64_t *extent = job->to.extent, size = (int64_t)job->in->type->size;
  // Scattered lines cost more to fetch than a copy's do, so streaming pays sooner.
  transpose_state state = {job, (size_t)size, layout_length(&job->to) * size >= STREAMED_BYTES / 4, .tile = {1, 1}};
  const int64_t room = TRANSPOSED_BYTES / size, usual = READ_RUN_BYTES / size;
  state.tile[WRITTEN] = (int64_t)part_length(0, extent[WRITTEN], room / (int64_t)part_length(0, extent[READ], usual));
  state.tile[READ] = (int64_t)part_length(0, extent[READ], room / state.tile[WRITTEN]);
  for (int k = 0; k < MAX_AXES; k++) state.tiles[k] = parts_needed(extent[k], state.tile[k]);
  state.pitch = (int64_t)whole_lines((size_t)(state.tile[WRITTEN] * size)) | CACHE_LINE; // spreads rows over the sets

  team crew = team_for(work, layout_length(&job->to), 3 * (size_t)size);
  if (state.tile[WRITTEN] * size >= CACHE_LINE)
    state.turned = team_reserve(&crew, (size_t)(state.pitch * state.tile[READ]));
  return team_run(&crew, transpose_tiles, &state);
}
