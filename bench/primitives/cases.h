// The cases, in groups.
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "../inputs.h"

enum { GPU, CPU, BACKEND_COUNT };
enum { MOST_NAMED_PEERS = 3 };
enum { SMALLEST_LOG2N = 1, LARGEST_LOG2N = 30 };

typedef struct bench_case {
  const char *name;
  operation kind;
  element_type type;
  distribution shape;
  uint32_t sizes[BACKEND_COUNT]; // Bit k stands for 2^k elements.
  int64_t parameter;             // Bins, a segment's length, the k of top k, a key's bits, or the kept share of 256.
  int misalignment;              // The arrays start this many elements into their allocations.
  const char *only_peer[MOST_NAMED_PEERS]; // If any is given, only the peers whose name holds one of these are timed.
  bool is_streamed;                        // See streamed.h. No peer is timed.
  bool is_queued;                          // See queued.h. Nor is one here.
} bench_case;

typedef struct case_group {
  const char *name;
  const bench_case *cases; // Ends with a case that has no name.
  bool is_ragged;          // An odd log2n stands for a length between that power of two and the one below.
  bool varies_threads;
  bool times_first_use;
} case_group;

// Ends with a group that has no name. The first runs by default.
extern const case_group groups[];

#endif
