// The results, as a table on standard output and as CSV.
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// A time that was not measured is NaN.
typedef struct measurement {
  double ours_us, peer_us, thrust_us, floor_us, first_use_us;
  const char *peer; // The fastest, or "".
  int64_t scratch_bytes;
  bool has_too_much_scratch;
} measurement;

typedef struct table_row {
  const char *group, *backend, *name;
  int log2n, threads;
  int64_t length;
  measurement figures;
} table_row;

// `csv` may be null.
void table_begin(FILE *csv);
void table_add(FILE *csv, const table_row *row);

#endif
