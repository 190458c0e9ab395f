// Puts keys into a hash table. core/table_code.h describes tables.
#ifndef IMPEL_ALGORITHMS_TABLES_BUILDING_H
#define IMPEL_ALGORITHMS_TABLES_BUILDING_H

#include "algorithms/parts/steps.h"
#include "algorithms/tables/dense.h"
#include "call/keys/lookup.h"

// Gives one of a table's arrays room for `bytes`, which is not 0, with its first `kept` bytes as they were.
// Returns the address, or null on failure.
typedef char *array_provider(call *c, impel_span *array, size_t kept, size_t bytes, void *context);

// A table with no keys and no memory yet, for keys like these, with the call's `.hash` and `.equal`.
// It comes before call_start, and converts `*keys` to the type that the table holds.
open_table open_new_table(call *c, view **keys);

// Measures keys that might make a dense table. It comes before any rehearsals, so that those take the real way.
hash_window window_for(call *c, const open_table *to, view *keys);

// Adds keys of the table's type. Only its last job writes to what the table held before.
void add_keys(call *c, open_table *to, view *keys, hash_window window, array_provider *provide, void *context);

// The same for an empty table that lasts until call_end.
void fill_scratch_table(call *c, open_table *empty, view *keys, hash_window window);

#endif
