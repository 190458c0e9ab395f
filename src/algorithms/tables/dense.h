// Builds the table of keys whose hashes lie close together, as the numbers of rows do. core/table_code.h describes it.
#ifndef IMPEL_ALGORITHMS_TABLES_DENSE_H
#define IMPEL_ALGORITHMS_TABLES_DENSE_H

#include "algorithms/parts/steps.h"
#include "call/keys/lookup.h"

// The hashes from `lowest` on that fall in so many words of a bitmap. No words say that the hashes are not dense.
typedef struct hash_window {
  uint32_t lowest, words;
  view *hashes; // null if they were not measured
} hash_window;

hash_window window_of(call *c, const open_table *table, view *keys);

typedef struct dense_plan {
  hash_window window;
  view *bits;
  int64_t distinct;
  int64_t pairs; // that the table takes, or 0 if buckets would take less
} dense_plan;

dense_plan plan_dense_table(call *c, hash_window window);

// `pairs` has the table's memory, as uint64_t.
void fill_dense_table(call *c, const dense_plan *plan, view *pairs);

// All hashes that a dense table may hold, and some more.
view *hashes_in_window(call *c, impel_span pairs);

#endif
