// The C interface between the runner and the modules that it loads from its own folder.
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__
#else
#define ON_BOTH
#endif

// Raise it with any change to this file, so that the runner refuses modules that were built before. A new last
// operation or element type needs none: an older module just lacks it.
enum { PEER_INTERFACE = 2 };

// Peers treat I32 as U32: it is used only where the sign makes no difference, and their sums must wrap too.
typedef enum element_type {
  NO_ELEMENT,
  U8,
  U16,
  I32,
  U32,
  U64,
  F32,
  F64,
  AFFINE,
  RECORD16,
  RECORD32,
  F16,
  BF16,
  U128
} element_type;

// operations.c gives the arrays of each, and Impel's call.
typedef enum operation {
  TRANSFORM,
  REDUCE,
  DOT,
  ARGMAX,
  SCAN,
  COPY_IF,
  REDUCE_BY_KEY,
  SCAN_BY_KEY,
  HISTOGRAM,
  SEGMENTED_SUM,
  SEGMENTED_SORT,
  SORT,
  SORT_PAIRS,
  TOP_K,
  MERGE,
  SET_UNION,
  LOWER_BOUND,
  UPLOAD,
  // The remaining families. All have a row on U32.
  FILL,
  SEQUENCE,
  GATHER,
  SCATTER,
  REVERSE,
  ROTATE,
  SWAP,
  SHUFFLE,
  REPLACE_IF,
  ADJACENT_DIFFERENCE,
  COUNT_IF,
  MINMAX,
  FIND,
  MISMATCH,
  IS_SORTED,
  EXCLUSIVE_SCAN,
  UNIQUE,
  PARTITION,
  RUN_LENGTH_ENCODE,
  REDUCE_BY_UNSORTED_KEY,
  SET_INTERSECTION,
  SET_DIFFERENCE,
  ARGSORT,
  PARTIAL_SORT,
  NTH_ELEMENT,
  FOR_EACH,
  JOIN,
  INCLUDES,
  RUN_LENGTH_DECODE,
  HISTOGRAM_BY_EDGES,
  UPPER_BOUND,
  SORT_ZIP,
  SEGMENTED_SCAN,
  EXACT_SUM,
  WIDENING_SUM,
  OPERATION_COUNT
} operation;

enum { JOB_ARRAYS = 2 };

typedef struct job_array {
  void *data;
  int64_t length;
} job_array;

// One call. An operation that works in place finds a fresh copy of its inputs in the outputs.
typedef struct peer_job {
  operation kind;
  element_type type;
  int64_t parameter;
  bool is_first; // This run is not timed, and is the one in which to allocate scratch.
  job_array in[JOB_ARRAYS];
  job_array out[JOB_ARRAYS]; // A peer whose answer ends up in its scratch points these at it.
  int64_t count;             // The answer, where it is a count or a position.
  double sum;                // The answer, where it is a number.
} peer_job;

typedef enum peer_outcome { PEER_DONE, PEER_LACKS_IT, PEER_FAILED } peer_outcome;

typedef struct peer {
  const char *name;
  peer_outcome (*run)(peer_job *job); // Returns when the work is complete. Prints the cause of a failure.
} peer;

enum { MODULE_PEERS = 3 };

// Each module exports one of these as `bench_module`.
typedef struct peer_module {
  int interface;
  int vector_bits;                  // The widest x86 vectors that it was compiled for, or 0.
  void (*use_threads)(int threads); // Null where OpenMP's setting applies.
  peer peers[MODULE_PEERS];
} peer_module;

#endif
