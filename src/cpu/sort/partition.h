// Cuts a long stretch into buckets, in one pass out to scratch and one pass back.
//
// Each stripe of the stretch is written to the same place in the scratch, grouped by bucket. That needs no count of the
// whole beforehand, and scatters only within the cache. Then each bucket collects its runs from all the stripes, in
// order, which keeps the sort stable. If it is a piece, it is sorted while it is still in the cache.
#ifndef IMPEL_CPU_SORT_PARTITION_H
#define IMPEL_CPU_SORT_PARTITION_H

#include "cpu/sort/carver.h"
#include "cpu/sort/sorter.h"

typedef struct partition {
  const sorter *sort;
  int64_t run_length; // what a stripe holds for a bucket on average, at least
  int most_buckets;
  char *scratch[2];     // for each column
  uint16_t *run_starts; // for each stripe, where its run of each bucket starts, and its end
  int64_t *bucket_starts;

  stretch whole;
  plan cuts;
  int64_t stripe_length, stripe_count;
  _Atomic int64_t next_claim;
} partition;

// Gets the tables for stretches of at most `longest`. The caller sets `scratch`.
void partition_lay_out(partition *pass, carver *memory, const sorter *sort, int64_t longest, int most_buckets);

// One worker calls this, and after a barrier all call partition_run.
void partition_plan(partition *pass, const worker *self, stretch whole);
void partition_run(partition *pass, const worker *self);

// What is left to sort of a bucket afterwards: all of it, or nothing.
stretch partition_remainder(const partition *pass, int bucket);

#endif
