// Views of the hashes of keys, and of their positions in a table. core/table_code.h describes tables.
#ifndef IMPEL_CALL_KEYS_LOOKUP_H
#define IMPEL_CALL_KEYS_LOOKUP_H

#include "call/views.h"

#include <impel/table.h>

#define HASH_TYPE type_of_kind(IMPEL_KIND_UINT64)

// A table with its user's functions, which are null if it has the built-in ones.
typedef struct open_table {
  impel_table table;
  const function *hash, *equal;
} open_table;

// Refuses a table that was freed or never made.
open_table open_stored_table(call *c, const impel_table *table, int argument);

view *view_hashes(call *c, const open_table *in, view *keys);

// The position of each key, or -1.
view *view_lookup(call *c, const open_table *in, view *keys);

// The same for keys that are known by their hashes alone.
view *look_up_hashes(call *c, impel_span buckets, view *hashes);

#endif
