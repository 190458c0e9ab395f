#include "cpu/engines/parts/key_table.h"

#include "core/key_parts.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/keys/keys.h"

// A collision costs a mispredicted branch, so a table is sparse for as long as it stays in a cache.
enum { SPARSE_SLOTS_FOR_A_KEY = 64, CACHED_SLOT_BITS = 16, PREFETCH_DISTANCE = 24 };

key_table key_table_for(const impel_type *type, int64_t expected, int64_t capacity) {
  int bits = 1;
  while (INT64_C(1) << bits < capacity + capacity / 2 ||
         (INT64_C(1) << bits < SPARSE_SLOTS_FOR_A_KEY * expected && bits < CACHED_SLOT_BITS))
    bits++;
  return (key_table){.type = type, .slot_bits = bits, .capacity = (uint32_t)capacity};
}

size_t key_table_bytes(const key_table *table) {
  return (sizeof(key_slot) << table->slot_bits) + table->capacity * (sizeof(uint64_t) + table->type->size);
}

void key_table_clear(key_table *table, void *memory) {
  table->slots = memset(memory, 0, sizeof(key_slot) << table->slot_bits);
  table->codes = (uint64_t *)(table->slots + ((size_t)1 << table->slot_bits));
  table->keys = (char *)(table->codes + table->capacity);
  table->slots[0].tag = 1; // so no free slot has the tag of a key whose home it is
  table->count = 0;
}

// One multiplication would crowd the keys of some arithmetic progressions together. The home of 0 is slot 0, and
// that of 1 is not.
IMPEL_INLINE size_t home_of(uint64_t code, int shift) {
  const __uint128_t product = (__uint128_t)code * 0xd6e8feb86659fd93U;
  return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0x9e3779b97f4a7c15U >> shift;
}

__attribute__((noinline)) static uint32_t find_or_add(key_table *table, size_t at, uint64_t code, const char *key,
                                                      bool is_wide) {
  key_slot *slots = table->slots;
  for (; slots[at].next != 0; at = (at + 1) & (((size_t)1 << table->slot_bits) - 1))
    if (slots[at].tag == (uint32_t)code && (!is_wide || table->codes[slots[at].next - 1] == code))
      return slots[at].next - 1;
  table->codes[table->count] = code;
  copy_element(table->keys + table->count * table->type->size, key, table->type->size);
  slots[at] = (key_slot){(uint32_t)code, ++table->count};
  return table->count - 1;
}

typedef struct coded_keys {
  const char *keys, *codes;
  uint32_t code_bytes;
  bool is_wide; // the tag is not the whole code
} coded_keys;

IMPEL_INLINE void number_some(key_table *table, uint32_t *restrict numbers, coded_keys from, size_t begin, size_t end,
                              bool prefetches) {
  const key_slot *slots = table->slots;
  const uint64_t *known = table->codes;
  const int shift = 64 - table->slot_bits;
  const uint32_t size = from.code_bytes;
#pragma GCC unroll 2
  for (size_t i = begin; i < end; i++) {
    if (prefetches)
      __builtin_prefetch(slots + home_of(impel_load_bits(from.codes + (i + PREFETCH_DISTANCE) * size, size), shift));
    const uint64_t code = impel_load_bits(from.codes + i * size, size);
    const size_t home = home_of(code, shift);
    const uint32_t number = slots[home].next - 1;
    const bool is_there = from.is_wide ? number != UINT32_MAX && known[number] == code : slots[home].tag == code;
    numbers[i] = __builtin_expect(is_there, true)
                     ? number
                     : find_or_add(table, home, code, from.keys + i * table->type->size, from.is_wide);
  }
}

IMPEL_INLINE void number_codes(key_table *table, uint32_t *numbers, coded_keys from, size_t count) {
  const size_t ahead = table->slot_bits > CACHED_SLOT_BITS && count > PREFETCH_DISTANCE ? count - PREFETCH_DISTANCE : 0;
  number_some(table, numbers, from, 0, ahead, true);
  number_some(table, numbers, from, ahead, count, false);
}

static bool has_bools(const impel_type *type) {
  for (int k = 0; k < type->field_count; k++)
    if (has_bools(type->fields[k].type)) return true;
  return type->kind == IMPEL_KIND_BOOL;
}

// Integers without padding need no hashing to be compared by their bits.
void number_keys(key_table *table, uint32_t *numbers, const char *keys, size_t count) {
  const impel_type *type = table->type;
  const size_t bytes = hashed_bytes(type);
  switch (bytes == type->size && type_is_exact(type) && !has_bools(type) ? bytes : 0) {
  case 1: number_codes(table, numbers, (coded_keys){keys, keys, 1, false}, count); return;
  case 2: number_codes(table, numbers, (coded_keys){keys, keys, 2, false}, count); return;
  case 4: number_codes(table, numbers, (coded_keys){keys, keys, 4, false}, count); return;
  case 8: number_codes(table, numbers, (coded_keys){keys, keys, 8, true}, count); return;
  default: break;
  }
  uint64_t codes[MOST_KEYS_AT_ONCE];
  hash_keys(codes, type, keys, count);
  number_codes(table, numbers, (coded_keys){keys, (const char *)codes, sizeof *codes, bytes > sizeof(uint32_t)}, count);
}
