// Times Impel and its peers on one case, by turns.
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "../table.h"
#include "arena.h"

enum { MOST_RUNS = 201 };

typedef struct measure_settings {
  uint64_t seed;
  int runs;          // Timed runs of each contender, or 0 for as many as suit the case.
  const char *peers; // Time only the peers whose name holds this text; null for none.
  bool is_verbose;
} measure_settings;

// False, with the cause printed, if Impel fails or its result is wrong or cannot be checked.
bool measure(measurement *result, arena *where, const bench_case *what, int64_t length,
             const measure_settings *settings);

#endif
