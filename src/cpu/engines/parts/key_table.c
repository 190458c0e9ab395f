// A tile of keys is looked up at once, by tags of 32 bits. If a tag does not tell all of a key, what it finds is then
// compared with the key. Only new keys, and those whose tags another key has taken, go one by one.
#include "cpu/engines/parts/key_table.h"

#include "core/key_parts.h"
#include "core/table_code.h"
#include "cpu/tiles/convert.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/fields.h"
#include "cpu/tiles/keys/keys.h"
#include "cpu/tiles/keys/probe.h"

// A full bucket costs a second look, so a table is sparse for as long as it stays in a cache.
enum {
  SPARSE_BUCKETS_FOR_A_KEY = 2,
  MOST_SPARSE_BUCKETS = 8192,
  MOST_TURNS = 4,
  SLOT_BYTES = sizeof(uint32_t) << FEW_KEYS_SLOT_BITS
};
static const uint32_t UNKNOWN = UINT32_MAX;
static const double HIGHEST_LOAD = 2.5;

key_table key_table_for(const impel_type *type, int64_t expected, int64_t capacity) {
  const int64_t dense = (int64_t)((double)capacity / HIGHEST_LOAD) + 1;
  const int64_t sparse = (int64_t)part_length(0, SPARSE_BUCKETS_FOR_A_KEY * expected, MOST_SPARSE_BUCKETS);
  return (key_table){
      .type = type,
      .capacity = (uint32_t)capacity,
      .buckets = {dense > sparse ? dense : sparse, {.element = IMPEL_ELEMENT_CODE(impel_narrow_bucket)}}};
}

static size_t bucket_bytes(const key_table *table) {
  return (size_t)table->buckets.length * sizeof(impel_narrow_bucket);
}

size_t key_table_bytes(const key_table *table) {
  return SLOT_BYTES + bucket_bytes(table) + table->capacity * (sizeof(uint64_t) + table->type->size);
}

void key_table_clear(key_table *table, void *memory) {
  table->few = (few_keys){.slots = memory};
  char *buckets = (char *)memory + SLOT_BYTES;
  table->buckets.memory.data = memset(buckets, 0, bucket_bytes(table));
  table->hashes = (uint64_t *)(buckets + bucket_bytes(table));
  table->keys = (char *)(table->hashes + table->capacity);
  table->count = 0;
  table->has_long_hashes = false;
}

static uint32_t add_key(key_table *table, uint64_t hash, const char *key) {
  table->hashes[table->count] = hash;
  copy_element(table->keys + table->count * table->type->size, key, table->type->size);
  return table->count++;
}

// The number of a tag. One that is new gets the next number, and the caller must add its key.
static uint32_t find_or_claim(key_table *table, uint32_t tag) {
  const uint64_t code = impel_code_of(tag);
  for (int64_t at = impel_home_bucket(code, table->buckets.length);;
       at = impel_next_bucket(at, table->buckets.length)) {
    impel_narrow_bucket *bucket = (impel_narrow_bucket *)table->buckets.memory.data + at;
    const uint32_t found = MATCHING_ENTRY(uint32_t, *bucket, (uint32_t)(code >> 32)) >> 1;
    if (found) return found - 1;
    int used = 0;
    for (int k = 0; k < IMPEL_SLOTS; k++) used += bucket->entries[k] != 0;
    if (used < IMPEL_SLOTS) {
      bucket->codes[used] = (uint32_t)(code >> 32);
      bucket->entries[used] = 2 * table->count + 2;
      return table->count;
    }
    bucket->entries[0] |= 1;
  }
}

// The first tag of a hash below 2^32 is that hash.
IMPEL_INLINE uint32_t tag_of(uint64_t hash, int turn) {
  const uint32_t spread = (uint32_t)(hash >> 32) * 0x9e3779b1U;
  return turn == 0 ? (uint32_t)hash ^ (spread ^ spread >> 15) * 0x85ebca6bU
                   : (uint32_t)impel_mix(hash + (uint64_t)turn);
}

// Spans of wider elements equal nothing here, and the sort that follows reports them.
static bool has_bytes(const impel_span *string) {
  return string->memory.element == IMPEL_ELEMENT_CODE(uint8_t) || string->memory.element == IMPEL_ELEMENT_CODE(int8_t);
}

// A string of under eight bytes is its own hash. The hashes of all others have this bit.
static const uint64_t LONG_STRING = UINT64_C(1) << 63;

// The length, the last three bytes and the first four. Lengths cannot be predicted, so there is no branch on them.
IMPEL_INLINE uint64_t short_word(const uint8_t *bytes, int64_t length) {
  static const uint8_t zeroes[4];
  const uint8_t *const fronts[] = {zeroes, bytes};
  return (uint64_t)length << 56 | (uint64_t)bytes[length - 1] << 48 | (uint64_t)bytes[larger(length - 2, 0)] << 40 |
         (uint64_t)bytes[larger(length - 3, 0)] << 32 | impel_load_bits(fronts[length >= 4], 4);
}

static uint64_t hash_long_string(const impel_span *string) {
  if (!has_bytes(string)) return LONG_STRING;
  const uint8_t *bytes = string->memory.data;
  const int64_t last = string->length - 8;
  uint64_t hash = impel_mix((uint64_t)last * 0x9e3779b97f4a7c15U ^ impel_load_bits(bytes, 8));
  for (int64_t at = 8; at < last; at += 8) hash = impel_mix(hash ^ impel_load_bits(bytes + at, 8));
  return impel_mix(hash ^ impel_load_bits(bytes + last, 8)) | LONG_STRING;
}

static void hash_strings(uint64_t *hashes, const impel_span *strings, size_t count) {
  uint16_t long_ones[MOST_KEYS_AT_ONCE];
  size_t long_count = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t length = strings[i].length;
    hashes[i] = length > 0 ? short_word(strings[i].memory.data, smaller(length, 7)) : 0;
    long_ones[long_count] = (uint16_t)i;
    long_count += (length >= 8) | !has_bytes(&strings[i]);
  }
  for (size_t k = 0; k < long_count; k++) hashes[long_ones[k]] = hash_long_string(&strings[long_ones[k]]);
}

// Of two strings with one hash.
IMPEL_INLINE bool are_same_strings(const impel_span *a, const impel_span *b) {
  return a->length == b->length && has_bytes(a) && has_bytes(b) &&
         (a->length < 8 || memcmp(a->memory.data, b->memory.data, (size_t)a->length) == 0);
}

// Of two keys with one hash, which does not tell all of them.
static bool are_same_keys(const impel_type *type, const char *a, const char *b) {
  if (type->class == TYPE_SPAN) return are_same_strings((const impel_span *)a, (const impel_span *)b);
  bool is_less, is_greater;
  order_by_fields(&is_less, type, false, (element_pairs){a, b, .count = 1});
  order_by_fields(&is_greater, type, false, (element_pairs){b, a, .count = 1});
  return !is_less && !is_greater;
}

static uint32_t find_or_add(key_table *table, uint64_t hash, const char *key, bool hash_tells_all) {
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const uint32_t number = find_or_claim(table, tag_of(hash, turn));
    if (number == table->count) break;
    if (table->hashes[number] == hash &&
        (hash_tells_all || are_same_keys(table->type, table->keys + number * table->type->size, key)))
      return number;
  }
  return add_key(table, hash, key);
}

// Forgets the numbers of other strings. The known ones lie all over memory, so only the long ones are looked at.
static void compare_strings(const key_table *table, uint32_t *numbers, const impel_span *strings,
                            const uint64_t *hashes, size_t count) {
  const impel_span *known = (const impel_span *)table->keys;
  uint16_t doubtful[MOST_KEYS_AT_ONCE], *end = doubtful;
  for (size_t i = 0; i < count; i++) {
    *end = (uint16_t)i;
    end += (hashes[i] >= LONG_STRING) & (numbers[i] != UNKNOWN);
  }
  for (const uint16_t *i = doubtful; i < end; i++) __builtin_prefetch(known[numbers[*i]].memory.data);
  for (const uint16_t *i = doubtful; i < end; i++)
    if (!are_same_strings(&known[numbers[*i]], &strings[*i])) numbers[*i] = UNKNOWN;
}

// Forgets the numbers of other keys. It may also forget those of keys with NaNs.
static void compare_keys(const key_table *table, uint32_t *numbers, const char *keys, size_t count) {
  const size_t size = table->type->size;
  enum { BATCH = 128 };
  for (size_t done = 0; done < count; done += BATCH, numbers += BATCH, keys += BATCH * size) {
    const size_t length = part_length((int64_t)done, (int64_t)count, BATCH);
    char known[BATCH * MAX_SORTED_BYTES];
    bool are_equal[BATCH];
    for (size_t i = 0; i < length; i++)
      copy_element(known + i * size, numbers[i] == UNKNOWN ? keys : table->keys + numbers[i] * size, size);
    equate_by_fields(are_equal, table->type, (element_pairs){known, keys, size, size, length});
    for (size_t i = 0; i < length; i++) numbers[i] |= (uint32_t)are_equal[i] - 1;
  }
}

// Returns all bits that are set in any hash.
IMPEL_INLINE uint64_t make_tags(uint32_t *tags, const uint64_t *hashes, size_t count) {
  uint64_t all = 0;
#pragma omp simd reduction(| : all)
  for (size_t i = 0; i < count; i++) all |= hashes[i], tags[i] = tag_of(hashes[i], 0);
  return all;
}

#ifdef __x86_64__
IMPEL_TARGET_avx2 static uint64_t make_tags_avx2(uint32_t *tags, const uint64_t *hashes, size_t count) {
  return make_tags(tags, hashes, count);
}
#endif

static bool hashes_agree(const key_table *table, const uint32_t *numbers, const uint64_t *hashes, size_t count) {
  uint64_t differences = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) differences |= table->hashes[numbers[i]] ^ hashes[i];
  return differences == 0;
}

static void number_by_hashes(key_table *table, uint32_t *numbers, const char *keys, const uint64_t *hashes,
                             size_t count, bool hash_tells_all) {
  const uint64_t all = IMPEL_ON_X86(simd_level() >= IMPEL_SIMD_AVX2 ? make_tags_avx2(numbers, hashes, count) :)
      make_tags(numbers, hashes, count);
  table->has_long_hashes |= all > UINT32_MAX;
  const bool found_all = probe_tags((int32_t *)numbers, &table->buckets, numbers, count) &&
                         (!table->has_long_hashes || hashes_agree(table, numbers, hashes, count));
  if (found_all && hash_tells_all) return;
  for (size_t i = 0; !found_all && table->has_long_hashes && i < count; i++)
    if (numbers[i] != UNKNOWN && table->hashes[numbers[i]] != hashes[i]) numbers[i] = UNKNOWN;
  if (table->type->class == TYPE_SPAN)
    compare_strings(table, numbers, (const impel_span *)keys, hashes, count);
  else if (!hash_tells_all)
    compare_keys(table, numbers, keys, count);
  for (size_t i = 0; i < count; i++)
    if (numbers[i] == UNKNOWN)
      numbers[i] = hash_tells_all && i > 0 && hashes[i] == hashes[i - 1]
                       ? numbers[i - 1]
                       : find_or_add(table, hashes[i], keys + i * table->type->size, hash_tells_all);
}

static void number_by_tags(key_table *table, uint32_t *numbers, const char *keys, const uint32_t *tags, size_t count) {
  if (find_among_few(&table->few, table->hashes, table->count, numbers, tags, count)) return;
  if (probe_tags((int32_t *)numbers, &table->buckets, tags, count)) return;
  for (size_t i = 0; i < count; i++)
    if (numbers[i] == UNKNOWN)
      numbers[i] = i > 0 && tags[i] == tags[i - 1] ? numbers[i - 1]
                                                   : find_or_add(table, tags[i], keys + i * table->type->size, true);
}

// Integers need no hashing.
void number_keys(key_table *table, uint32_t *numbers, const char *keys, size_t count) {
  const impel_type *type = table->type;
  union {
    uint32_t tags[MOST_KEYS_AT_ONCE];
    uint64_t hashes[MOST_KEYS_AT_ONCE];
  } made;
  const size_t integer_bytes = type_is_integer(type) && type->kind != IMPEL_KIND_BOOL ? type->size : 0;
  if (integer_bytes == sizeof(uint32_t)) {
    number_by_tags(table, numbers, keys, (const uint32_t *)keys, count);
  } else if (integer_bytes > 0 && integer_bytes < sizeof(uint32_t)) {
    convert_numbers(made.tags, IMPEL_KIND_UINT32, keys, type->kind, count);
    number_by_tags(table, numbers, keys, made.tags, count);
  } else if (integer_bytes == sizeof(uint64_t)) {
    number_by_hashes(table, numbers, keys, (const uint64_t *)keys, count, true);
  } else if (type->class == TYPE_SPAN) {
    hash_strings(made.hashes, (const impel_span *)keys, count);
    number_by_hashes(table, numbers, keys, made.hashes, count, false);
  } else {
    hash_keys(made.hashes, type, keys, count);
    number_by_hashes(table, numbers, keys, made.hashes, count, hashed_bytes(type) <= sizeof(uint64_t));
  }
}
