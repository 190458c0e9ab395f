// What an impel_lookup keeps of its table.
#ifndef IMPEL_RANGE_LOOKUP_H
#define IMPEL_RANGE_LOOKUP_H

#include "core/table_code.h"
#include "range/range.h"

static inline bool table_stores_keys(const impel_table *table) { return table->form >= IMPEL_STORED_KEYS; }

// A range has little room for captures, so it takes only the start of a table whose buckets say all.
static inline size_t bytes_for_lookups(const impel_table *table) {
  return table_stores_keys(table) ? sizeof *table : offsetof(impel_table, keys);
}

#endif
