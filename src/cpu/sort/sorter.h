// What the files of the CPU's sort share.
//
// A stretch is some neighbouring elements that still need sorting. If it fits in a worker's buffers, it is a piece, and
// the worker sorts it there. A longer stretch goes to the backlog, which partitions it into buckets.
//
// Keys are sorted one part after another. radix_sort.c has the method for parts with ranks. comparison_sort.c has the
// method for the rest of the key, which counts as one part.
#ifndef IMPEL_CPU_SORT_SORTER_H
#define IMPEL_CPU_SORT_SORTER_H

#include "cpu/runtime/team.h"
#include "cpu/sort/columns.h"
#include "cpu/sort/ordering.h"
#include "cpu/sort/radix/ranks.h"
#include "cpu/sort/vector/split.h"

enum {
  MOST_BUCKETS = 4096,
  MOST_SAMPLES = 8192,
  CELL_BITS = 12,
  SURVEY_LENGTH = 1024,
  CLASSIFIED_LENGTH = 256,
  BATCH_LENGTH = 256,             // the elements of short segments that are sorted together
  LEAST_BUFFER_BYTES = 128 << 10, // of `front` and `back`, once anything is partitioned
};

typedef struct stretch {
  int64_t begin, count;
  int part;     // the keys are equal in the parts before this one
  int setbacks; // how many partitions left it almost whole
} stretch;

// How a window becomes a bucket; see radix_plan.c.
typedef uint32_t cell;

// How to cut a stretch into buckets.
typedef struct plan {
  int bucket_count;
  bool pairs_buckets; // the odd buckets hold keys that are equal, so they need no sorting
  void *table;        // room for all cells, or for a splitter for each bucket

  // Radix only
  rank_window window;
  bool has_cells; // else the window is the bucket
  int cell_shift; // the window's bits above it pick the cell

  size_t splitter_count; // comparison only
} plan;

typedef struct sorter sorter;

typedef struct sort_method {
  void (*sort_piece)(const sorter *sort, const worker *self, stretch piece);
  // Sorts neighbouring segments that hold at most BATCH_LENGTH elements together.
  void (*sort_batch)(const sorter *sort, const worker *self, const int64_t *offsets, int segment_count);
  // Compares each key of at most SURVEY_LENGTH with the one after it, and returns SEEN bits.
  unsigned (*survey)(const sorter *sort, stretch keys);
  // Makes at most `wanted` buckets from the sampled keys, whose int64_t positions are in the `front` buffer.
  void (*make_plan)(const sorter *sort, const worker *self, plan *cuts, int part, size_t sample_count, int wanted);
  // Writes the bucket of each of at most CLASSIFIED_LENGTH keys.
  void (*classify)(const sorter *sort, const plan *cuts, stretch keys, uint16_t *buckets);
} sort_method;

extern const sort_method radix_method, comparison_method;

struct sorter {
  column columns[2]; // the keys, and the values if there are any
  char *spares[2];   // the job's scratch for each column, or null
  int column_count;
  int part_count;
  bool is_users_order;   // so it may contradict itself
  bool keys_are_numbers; // in the built-in order, and without values
  bool keys_are_ranks;   // integers too, so that equal keys cannot be told apart
  splitter *split;       // only for numbers of 32 bits; see quick_sort.h

  int64_t capacity;               // the longest piece
  size_t best_piece_bytes;        // of `back`, which partitions aim for
  size_t front_bytes, back_bytes; // what a piece needs for each element
  buffer front, back;

  const view *table;
  key_layout layout;         // of the parts that have ranks
  ordering order;            // unless the layout is whole
  key_layout element_layout; // for the order
};

static inline const sort_method *method_for(const sorter *sort, int part) {
  return part < sort->layout.count ? &radix_method : &comparison_method;
}

// A faster sort of one long stretch, for keys of a special kind. Unless it sorts them, it leaves them as they are.
typedef enum attempt_outcome { KEYS_UNSUITED, KEYS_SORTED, OUT_OF_MEMORY } attempt_outcome;
typedef attempt_outcome sort_attempt(const sorter *sort, team crew, int64_t length);

// All workers call this with the bounds of their own keys. It has a barrier.
static inline rank_bounds join_workers_bounds(const worker *self, buffer room, rank_bounds bounds) {
  *(rank_bounds *)worker_buffer(self, room) = bounds;
  worker_barrier(self);
  for (int w = 0; w < self->count; w++)
    bounds = join_bounds(bounds, *(rank_bounds *)other_workers_buffer(self, w, room));
  return bounds;
}

// Whether comparisons work on handles rather than on the keys.
static inline bool needs_handles(const sorter *sort) { return sort->table || sort->column_count > 1; }

static inline char *key_at(const sorter *sort, int64_t position) { return column_at(sort->columns[0], position); }

// Puts element `origins[i] & mask` of a piece at position i, in every column.
static inline void permute_piece(const sorter *sort, stretch piece, const uint32_t *origins, uint32_t mask,
                                 char *spare) {
  for (int c = 0; c < sort->column_count; c++)
    column_permute(column_from(sort->columns[c], piece.begin), (size_t)piece.count, origins, mask, spare);
}

static inline size_t row_bytes(const sorter *sort) { return sort->columns[0].size + sort->columns[1].size; }

static inline size_t widest_column(const sorter *sort) {
  return sort->columns[0].size > sort->columns[1].size ? sort->columns[0].size : sort->columns[1].size;
}

#endif
