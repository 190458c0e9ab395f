// What Impel and its peers are given in the rows on grids and graphs. The pointers are on the place under test.
#ifndef BENCH_GRIDS_PROBLEM_H
#define BENCH_GRIDS_PROBLEM_H

#include <stddef.h>
#include <stdint.h>

enum { ROW_LENGTH = 16, SWEEPS = 10, RANK_STEPS = 10, EDGES_FOR_A_VERTEX = 16, MER = 31 };
#define SOFTENING 0.01F
#define DAMPING 0.85F

typedef struct problem {
  int64_t length, side; // of a square or a cube
  const float *in;      // for bodies: all x, all y, all z and all masses; for k-mers: a base in each byte
  float *out;           // the result, which for a search is int32_t, and for k-mers uint64_t
  float *spare;         // as long as the input
  float residual;

  // A graph of `length` vertices, whose edges go both ways.
  const int32_t *starts, *targets;
} problem;

// `run` returns when its work is complete.
typedef struct contender {
  const char *row, *name;
  void (*run)(problem *job);
} contender;

// Each list ends with zeroes. The peers' lists have the row "floor", which copies `length` bytes from `in` to `out`.
extern const contender impel_contenders[], openmp_contenders[];

// The whole benchmark, with a further list of peers or null. with_pytorch.py calls it.
__attribute__((visibility("default"))) int run_rows(int count, char **words, const contender *more_peers);

#endif
