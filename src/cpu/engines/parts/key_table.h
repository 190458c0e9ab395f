// Numbers the distinct keys that one worker meets, from 0 on. Keys are strings, or have a built-in hash.
#ifndef IMPEL_CPU_ENGINES_PARTS_KEY_TABLE_H
#define IMPEL_CPU_ENGINES_PARTS_KEY_TABLE_H

#include "cpu/engines/parts/few_keys.h"
#include "cpu/runtime/team.h"

#include <impel/span.h>

enum { MOST_KEYS_AT_ONCE = 1024 };

typedef struct key_table {
  const impel_type *type;
  uint32_t count, capacity;
  impel_span buckets; // narrow ones, as in core/table_code.h, from a tag of each key to its number
  uint64_t *hashes;   // for each number
  char *keys;         // as they were first met
  bool has_long_hashes;
  few_keys few;
} key_table;

// Describes a table, which lies in a buffer of key_table_bytes.
key_table key_table_for(const impel_type *type, int64_t expected, int64_t capacity);
size_t key_table_bytes(const key_table *table);

// Empties the table, which lies in `memory` from now on.
void key_table_clear(key_table *table, void *memory);

// numbers[i] = the number of keys[i]. The table has room for `count` more keys, which is at most MOST_KEYS_AT_ONCE.
// A key that shares its whole hash with several others may get a new number each time.
void number_keys(key_table *table, uint32_t *numbers, const char *keys, size_t count);

#endif
