// Runs work in two fresh processes that share a new kernel cache: one finds it empty, and the next finds it filled.
#ifndef BENCH_FIRST_USE_H
#define BENCH_FIRST_USE_H

typedef struct tally {
  int rows, failures;
} tally;

// `state` is "cold" or "from_disk".
typedef void first_use_work(tally *counts, const char *state, const void *context);

// Call it before this process starts CUDA or any threads, which a child cannot inherit.
void run_first_uses(tally *counts, first_use_work *work, const void *context);

#endif
