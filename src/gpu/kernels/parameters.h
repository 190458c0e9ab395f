// The second parameter of each engine's kernels. The host compiles this file too, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_PARAMETERS_H
#define IMPEL_GPU_KERNELS_PARAMETERS_H

// A tile of segments is parked from a position that suits wide loads, which may lie this many elements before its own.
enum { SEGMENT_LEAD = 16 };

enum { CUT_AT_ONCE = 8 }; // the segments that a thread looks at together

// Where a tile of segments begins.
typedef struct segment_cut {
  long long segment, element;
} segment_cut;

// For kernels that give each block one tile, of `items` elements a thread.
typedef struct tiled_parameters {
  long long length;
  long long room, rejected_room; // the lengths of outputs that may be too short
  long long segments, tiles;
  segment_cut *cuts;
  void *remains;  // of each tile of segments
  int *are_valid; // the offsets; null if they need no check
  int items;
  int lead;     // how many elements before the first the tiles of a copy may begin
  int ahead;    // how far past its own elements a block prefetches
  int in_place; // a tile may write where the tiles before it read
  int all_fit;  // there is a multiprocessor for each block
} tiled_parameters;

// For kernels whose warps take rounds of elements in turn.
typedef struct streamed_parameters {
  long long length;
  void *results;    // a fold's value for each block, or a histogram's counts
  int bins, copies; // the histogram's; a block keeps `copies` of each bin in shared memory
} streamed_parameters;

// For exact sums of segments.
enum { EXACT_TILE = 4096 };
typedef struct exact_parameters {
  long long length, segments;
  void *long_sums; // an exact_sum for each tile
  int batch;
} exact_parameters;

// For operators on large elements. Each thread takes a chunk of the input.
typedef struct large_parameters {
  long long length, chunk_length, chunks, room, segments;
  void *totals, *spares; // an element for each chunk
  long long *run_counts; // the same
  const void *init, *empty;
} large_parameters;

#endif
