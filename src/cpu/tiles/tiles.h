// The interpreter of views. It reads or writes a tile of elements at a time, so that each node costs one loop call.
//
//     tile at = tile_of(self, first, count);
//     const float *elements = tile_read(&at, job->in, worker_buffer(self, state->buffer));
//
// A tile may have any length: the interpreter works through it in strips that fit its room.
#ifndef IMPEL_CPU_TILES_TILES_H
#define IMPEL_CPU_TILES_TILES_H

#include "cpu/runtime/stream.h"
#include "cpu/runtime/team.h"

typedef struct tile {
  const worker *worker;
  size_t count;
  int64_t first;            // the positions are first, first + 1, ...
  const int64_t *positions; // or these, in any order, which are within the views

  // What tile_read gave last. A later read that contains this view uses those elements again.
  const view *known;
  const void *known_elements;
} tile;

static inline tile tile_of(const worker *self, int64_t first, size_t count) {
  return (tile){.worker = self, .count = count, .first = first};
}

static inline tile tile_at(const worker *self, const int64_t *positions, size_t count) {
  return (tile){.worker = self, .count = count, .positions = positions};
}

// How many elements fit in `bytes`, but at least one.
static inline int64_t elements_in(size_t bytes, size_t element_bytes) {
  return element_bytes < bytes ? (uint32_t)bytes / (uint32_t)element_bytes : 1;
}

// Memory stands idle between two tiles, and the prefetcher needs some way to get up to speed. So a long view gets
// long tiles if they need no buffer, as long as there are enough of them to share out.
enum { LONG_TILE_BYTES = 128 << 10, FEWEST_LONG_TILES = 64 };

static inline bool suits_long_tiles(const view *in) {
  return in->length >= FEWEST_LONG_TILES * elements_in(LONG_TILE_BYTES, in->type->size);
}

static inline int64_t read_tile_length(const view *in) {
  return elements_in(view_is_contiguous(in) && suits_long_tiles(in) ? LONG_TILE_BYTES : TILE_BYTES, in->type->size);
}

// Makes room in the interpreter for a view. Every view that the workers read or write is named here first.
void team_will_use(team *crew, const view *range);

// About how many bytes of streaming one element of a view costs, for team_for.
size_t view_cost(const view *range);

// The slow path of tile_read.
const void *tile_compute(tile *at, const view *in, void *spare);

// The tile's elements, contiguous: where they are stored if that is so, else in `spare`, which has room for them.
// After a fault they are unspecified.
static inline const void *tile_read(tile *at, const view *in, void *spare) {
  return view_is_contiguous(in) && !at->positions ? in->data + at->first * in->step : tile_compute(at, in, spare);
}

// The same, but always in `to`, which may be where a leaf of `in` stores the tile, element for element.
void tile_read_into(const tile *at, const view *in, void *to);

// Names a view as team_will_use does, and reserves the spare for tiles of up to `count` neighbouring elements.
static inline buffer team_reserve_spare(team *crew, const view *range, int64_t count) {
  if (view_is_contiguous(range)) return team_reserve(crew, 0);
  team_will_use(crew, range);
  return team_reserve(crew, part_length(0, range->length, count) * range->type->size);
}

// Whether a view has a leaf that begins at `data`.
bool view_reads(const view *in, const void *data);

// Whether results are best built in the output itself, and not streamed to it: it is small, or was just read as `in`.
static inline bool is_built_in_place(const view *out, const view *in) {
  return view_is_contiguous(out) && (!view_is_streamed(out) || view_reads(in, out->data));
}

// Where to build elements for tile_write: in the output itself if it is contiguous, else in `spare`.
static inline void *tile_target(const tile *at, const view *out, void *spare) {
  return view_is_contiguous(out) && !at->positions ? out->data + at->first * out->step : spare;
}

// Writes contiguous elements, which may overlap a contiguous output. Those that are in place already cost nothing.
void tile_write(const tile *at, const view *out, const void *elements);

// Writes `count` elements from position `first` on, but none past the end of the output.
static inline void write_what_fits(const worker *self, const view *out, int64_t first, int64_t count,
                                   const void *elements) {
  if (first >= out->length) return;
  const tile at = tile_of(self, first, part_length(first, out->length, count));
  tile_write(&at, out, elements);
}

#endif
