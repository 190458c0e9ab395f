// The second parameter of each kernel here. The host compiles this file too, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_GRIDS_JOBS_H
#define IMPEL_GPU_KERNELS_GRIDS_JOBS_H

enum { MOST_POINTERS = 8 }; // the restricted pointers that follow a loop's parameters

typedef enum loop_promise {
  PROMISE_NOTHING,
  PROMISE_APART,   // no byte is reached through two pointers, so one iteration may load before the last has stored
  PROMISE_ALIGNED, // each is aligned to a chunk, so a loop in the body may load several neighbours at once
} loop_promise;

enum { MOST_GATHERED_LISTS = 4 };

// An array that a loop appends to.
typedef struct appended_list {
  char *array;
  unsigned long long *counter;
  long long room;
  int size; // of an element
} appended_list;

// What one thread has yet to append to a list. An odd number of words keeps the lanes in different banks.
typedef struct gathered_pushes {
  unsigned words[8];
  int count;
} gathered_pushes;

typedef struct loop_parameters {
  long long begin[3], extent[3]; // a ragged loop has only the first extent, which counts its positions
  const long long *ends;
  unsigned block_count;
  unsigned blocks[3]; // along each axis
  int thread_bits[3]; // a block has 2 to the power of this many threads along each axis
  int lead[3];        // idle threads before the first index, which align the others
  int steps;
  appended_list lists[MOST_GATHERED_LISTS];
} loop_parameters;

// A unit is a strip of neighbouring lines, over one chunk of the axis.
typedef struct axis_parameters {
  long long length, inner, chunk, chunks, strips, units;
  int width, groups; // a unit has so many threads across its lines, and along them
} axis_parameters;

enum { SHORT_AXIS = 4, SHORT_LINES = 4 };

// Neighbours are read along axis 2, and written along axis 3.
typedef struct transpose_parameters {
  long long extent[4], to_stride[4], from_stride[4], to_offset, from_offset;
  unsigned tiles[4];
} transpose_parameters;

#endif
