// Numbers the distinct keys that one worker meets, from 0 on. The numbers of a key take at most 8 bytes.
#ifndef IMPEL_CPU_ENGINES_PARTS_KEY_TABLE_H
#define IMPEL_CPU_ENGINES_PARTS_KEY_TABLE_H

#include "cpu/runtime/team.h"

enum { MOST_KEYS_AT_ONCE = 1024 };

typedef struct key_slot {
  uint32_t tag;  // the low half of the key's built-in hash
  uint32_t next; // the key's number + 1, or 0 if the slot is free
} key_slot;

typedef struct key_table {
  const impel_type *type;
  int slot_bits;
  uint32_t count, capacity;
  key_slot *slots;
  uint64_t *codes; // each key's built-in hash
  char *keys;      // as they were first met
} key_table;

// Describes a table, which lies in a buffer of key_table_bytes.
key_table key_table_for(const impel_type *type, int64_t expected, int64_t capacity);
size_t key_table_bytes(const key_table *table);

// Empties the table, which lies in `memory` from now on.
void key_table_clear(key_table *table, void *memory);

// numbers[i] = the number of keys[i]. The table has room for `count` more keys, which is at most MOST_KEYS_AT_ONCE.
void number_keys(key_table *table, uint32_t *numbers, const char *keys, size_t count);

#endif
