// Random columns that are made on the host, so that a program compiles only the kernels of its own work.
#ifndef BENCH_FIRST_RUNS_COLUMNS_H
#define BENCH_FIRST_RUNS_COLUMNS_H

#include <impel.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct column {
  int32_t *host;
  impel_range range; // on the best place
} column;

static inline void *zeroes(size_t length, size_t size) {
  void *memory = calloc(length, size);
  if (!memory) abort();
  return memory;
}

// With a limit of 0, it holds 0, 1, 2 and so on.
static inline column random_column(size_t length, size_t limit) {
  static uint64_t state = 1;
  int32_t *host = zeroes(length, sizeof *host);
  for (size_t i = 0; i < length; i++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    host[i] = (int32_t)(limit ? (state >> 33) % limit : i);
  }
  return (column){host, impel_clone(impel_best(), impel_wrap(int32_t, host, length))};
}

#define ROOM(T, length) impel_alloc(impel_best(), T, length)

static inline int verdict(bool is_right) {
  if (!is_right) fputs("The result is wrong.\n", stderr);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
