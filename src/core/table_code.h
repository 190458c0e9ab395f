// How a table lies in memory, and how a key is found in it. The translator reads this code too.
//
// A key's hash is scrambled, one to one, into a code. The buckets map each code to one position. They have four slots,
// and a code that finds its bucket full goes to the next one. Keys whose hashes are not unique are also stored, at
// their positions. If several of them have one hash, each takes the code of another turn.
//
// A GPU keeps unique hashes that lie close together as a bitmap instead, with the positions in the order of the hashes.
#ifndef IMPEL_CORE_TABLE_CODE_H
#define IMPEL_CORE_TABLE_CODE_H

#include "core/key_code.h"

#include <impel/table.h>

#define MATCHING_SLOT(T, bucket, code, k) ((bucket).entries[k] & -(T)((bucket).codes[k] == (code)))
#define MATCHING_ENTRY(T, bucket, code)                                                                        \
  (MATCHING_SLOT(T, bucket, code, 0) | MATCHING_SLOT(T, bucket, code, 1) | MATCHING_SLOT(T, bucket, code, 2) | \
   MATCHING_SLOT(T, bucket, code, 3))

// clang-format off
IMPEL_LIBRARY_CODE(impel_table_code,
  enum {
    IMPEL_TABLE_TAG = 0xab, // no range starts with this byte
    IMPEL_TABLE_MARK = 0x40, // in the element code of a fault, it says that a table refused a key
    IMPEL_SLOTS = 4
  };

  // The keys of the first four forms are known by their hashes alone.
  typedef enum impel_key_form {
    IMPEL_SIGNED_KEYS,
    IMPEL_UNSIGNED_KEYS,
    IMPEL_REAL_KEYS,
    IMPEL_SHORT_KEYS,  // `parts` holds impel_key_part
    IMPEL_STORED_KEYS, // the same, unless they have a user's hash; `keys` holds their bytes
    IMPEL_STRING_KEYS  // `keys` holds their bytes, and `parts` their int64_t offsets
  } impel_key_form;

  // A slot's entry is twice its position plus two, so an empty bucket is all zeroes. The first entry is odd if a code
  // has passed on to the next bucket. A narrow bucket holds the high halves of codes whose low halves are 0, as those of
  // all hashes below 2^32 are.
  typedef struct impel_narrow_bucket {
    _Alignas(32) uint32_t codes[IMPEL_SLOTS];
    uint32_t entries[IMPEL_SLOTS];
  } impel_narrow_bucket;

  typedef struct impel_wide_bucket {
    _Alignas(64) uint64_t codes[IMPEL_SLOTS];
    uint64_t entries[IMPEL_SLOTS];
  } impel_wide_bucket;

  // A dense table has these in place of buckets. The first holds the lowest hash and the number of the bitmap's words.
  // Then each word follows, with the count of the bits up to its end. The other pairs hold two positions each.
  typedef struct impel_dense_pair {
    _Alignas(8) uint32_t halves[2];
  } impel_dense_pair;

  IMPEL_INLINE uint64_t impel_code_of(uint64_t hash) {
    const uint32_t high = (uint32_t)(hash >> 32), spread = high * 0x9e3779b1U;
    uint32_t mixed = (uint32_t)hash ^ (spread ^ spread >> 15) * 0x85ebca6bU;
    mixed = (mixed ^ mixed >> 16) * 0x7feb352dU;
    mixed = (mixed ^ mixed >> 15) * 0x846ca68bU;
    return (uint64_t)(mixed ^ mixed >> 16) << 32 | high;
  }

  // The inverse, for a hash below 2^32.
  IMPEL_INLINE uint32_t impel_short_hash_of(uint64_t code) {
    uint32_t mixed = (uint32_t)(code >> 32);
    mixed = (mixed ^ mixed >> 16) * 0x43021123U;
    mixed = (mixed ^ mixed >> 15 ^ mixed >> 30) * 0x1d69e2a5U;
    return mixed ^ mixed >> 16;
  }

  IMPEL_INLINE uint64_t impel_later_code(uint64_t code, uint64_t turns) { return code + turns * 0x9e3779b900000000U; }

  IMPEL_INLINE int64_t impel_home_bucket(uint64_t code, int64_t count) {
    return (int64_t)((code >> 32) * (uint64_t)count >> 32);
  }

  IMPEL_INLINE int64_t impel_next_bucket(int64_t at, int64_t count) { return at + 1 < count ? at + 1 : 0; }

  IMPEL_INLINE bool impel_is_narrow(uint64_t element) { return element == IMPEL_ELEMENT_CODE(impel_narrow_bucket); }

  // Whether a query hits or misses decides no branch. Only one bucket in twenty has passed a code on.
  IMPEL_INLINE int64_t impel_position_of_code(impel_span buckets, uint64_t code) {
    int64_t at = impel_home_bucket(code, buckets.length);
    if (impel_is_narrow(buckets.memory.element)) {
      for (;; at = impel_next_bucket(at, buckets.length)) {
        const impel_narrow_bucket bucket = impel_at(impel_narrow_bucket, buckets, at);
        const uint32_t found = MATCHING_ENTRY(uint32_t, bucket, (uint32_t)(code >> 32)) >> 1;
        if (found | (~bucket.entries[0] & 1)) return (uint32_t)code == 0 ? (int64_t)found - 1 : -1;
      }
    }
    for (;; at = impel_next_bucket(at, buckets.length)) {
      const impel_wide_bucket bucket = impel_at(impel_wide_bucket, buckets, at);
      const uint64_t found = MATCHING_ENTRY(uint64_t, bucket, code) >> 1;
      if (found | (~bucket.entries[0] & 1)) return (int64_t)found - 1;
    }
  }

  IMPEL_INLINE bool impel_is_dense(uint64_t element) { return element == IMPEL_ELEMENT_CODE(impel_dense_pair); }

  // How many bits of the bitmap are set below the one at `offset`, which lies in this word.
  IMPEL_INLINE uint32_t impel_dense_rank(impel_dense_pair word, uint32_t offset) {
    return word.halves[1] - (uint32_t)__builtin_popcount(word.halves[0] >> offset % 32);
  }

  // For keys that are known by their hashes alone.
  IMPEL_INLINE int64_t impel_position_of_hash(impel_span buckets, uint64_t hash) {
    if (!impel_is_dense(buckets.memory.element)) return impel_position_of_code(buckets, impel_code_of(hash));
    const impel_dense_pair window = impel_at(impel_dense_pair, buckets, 0);
    const uint32_t offset = (uint32_t)hash - window.halves[0];
    if (hash >> 32 != 0 || offset / 32 >= window.halves[1]) return -1;
    const impel_dense_pair word = impel_at(impel_dense_pair, buckets, 1 + offset / 32);
    if (!(word.halves[0] >> offset % 32 & 1)) return -1;
    const uint32_t rank = impel_dense_rank(word, offset);
    const impel_dense_pair positions = impel_at(impel_dense_pair, buckets, 1 + window.halves[1] + rank / 2);
    return rank % 2 ? positions.halves[1] : positions.halves[0];
  }

  IMPEL_INLINE impel_span impel_stored_key(struct impel_table table, int64_t position) {
    const int64_t size = table.key_element >> 8;
    if (table.form != IMPEL_STRING_KEYS) return impel_subspan(table.keys, position * size, (position + 1) * size);
    return impel_subspan(table.keys, impel_at(int64_t, table.parts, position), impel_at(int64_t, table.parts, position + 1));
  }

  IMPEL_INLINE impel_candidate impel_candidate_at(struct impel_table table, uint64_t hash, uint64_t turn) {
    const int64_t position = impel_position_of_code(table.buckets, impel_later_code(impel_code_of(hash), turn));
    const impel_candidate found = {position, position < 0 ? table.keys : impel_stored_key(table, position)};
    return found;
  }

  // The table's own element code gets the mark. It is 0 if the mistake is in the use of a hash.
  IMPEL_INLINE int64_t impel_refuse_key(struct impel_table table, uint64_t element, bool has_hash) {
    const uint64_t held = has_hash == (table.hash != 0) ? table.key_element : 0;
    impel_span_miss(0, table.tag ? held | IMPEL_TABLE_MARK : IMPEL_TABLE_MARK | 1, 0, element, 0);
    return -1;
  }

  IMPEL_INLINE impel_candidate impel_candidate_in(struct impel_table table, uint64_t hash, uint64_t turn, uint64_t element) {
    if (table.hash && table.key_element == element) return impel_candidate_at(table, hash, turn);
    const impel_candidate none = {impel_refuse_key(table, element, 1), table.keys};
    return none;
  }

  IMPEL_INLINE uint64_t impel_real_hash(double real, bool is_float) {
    const float narrowed = (float)real;
    return is_float ? impel_canonical_bits(impel_load_bits(&narrowed, 4), 0x7f800000U, 4)
                    : impel_canonical_bits(impel_load_bits(&real, 8), 0x7ff0000000000000U, 8);
  }

  // Finds a number by its value. `bits` and `is_negative` hold that if it is whole, and `real` if it is exact.
  IMPEL_INLINE int64_t impel_find_number(struct impel_table table, uint64_t element, uint64_t bits, bool is_negative,
                                         bool is_whole, double real, bool is_exact) {
    if (table.form > IMPEL_REAL_KEYS || !table.tag) return impel_refuse_key(table, element, 0);
    const uint64_t mask = ~(uint64_t)0 >> (64 - 8 * (table.key_element >> 8));
    bool is_held = is_whole && !is_negative && bits <= mask;
    if (table.form == IMPEL_SIGNED_KEYS) is_held = is_whole && (is_negative ? ~bits : bits) <= mask / 2;
    if (table.form == IMPEL_REAL_KEYS) {
      const bool is_float = table.key_element >> 8 == sizeof(float);
      is_held = is_exact && (!is_float || (float)real == real || real != real);
      bits = impel_real_hash(real, is_float);
    }
    return is_held ? impel_position_of_hash(table.buckets, bits & mask) : -1;
  }

  IMPEL_INLINE int64_t impel_find_signed(struct impel_table table, int64_t key, uint64_t element) {
    const double real = (double)key;
    return impel_find_number(table, element, (uint64_t)key, key < 0, 1, real, real < 0x1p63 && (int64_t)real == key);
  }

  IMPEL_INLINE int64_t impel_find_unsigned(struct impel_table table, uint64_t key, uint64_t element) {
    const double real = (double)key;
    return impel_find_number(table, element, key, 0, 1, real, real < 0x1p64 && (uint64_t)real == key);
  }

  IMPEL_INLINE int64_t impel_find_real(struct impel_table table, double key, uint64_t element) {
    const bool is_in_range = key >= -0x1p63 && key < 0x1p64;
    const uint64_t bits = !is_in_range ? 0 : key < 0 ? (uint64_t)(int64_t)key : (uint64_t)key;
    const bool is_whole = is_in_range && (key < 0 ? (double)(int64_t)bits : (double)bits) == key;
    return impel_find_number(table, element, bits, key < 0, is_whole, key, 1);
  }

  IMPEL_INLINE int64_t impel_find_string(struct impel_table table, impel_span key, uint64_t element) {
    if (table.form != IMPEL_STRING_KEYS || table.hash) return impel_refuse_key(table, element, 0);
    const uint64_t hash = impel_string_hash(key);
    for (uint64_t turn = 0;; turn++) {
      const impel_candidate found = impel_candidate_at(table, hash, turn);
      if (found.position < 0 || impel_strings_are_equal(found.key, key)) return found.position;
    }
  }

  IMPEL_INLINE uint64_t impel_number_in(const void *key, impel_key_part part, uint32_t item) {
    const uint64_t bits = impel_load_bits((const char *)key + part.offset + (size_t)item * part.size, part.size);
    return impel_canonical_bits(bits, part.infinity, part.size);
  }

  IMPEL_INLINE uint64_t impel_struct_hash(impel_span parts, const void *key) {
    uint64_t hash = 0;
    uint32_t used = 0;
    for (int64_t k = 0; k < parts.length; k++) {
      const impel_key_part part = impel_at(impel_key_part, parts, k);
      for (uint32_t item = 0; item < part.count; item++, used += part.size) {
        if (used + part.size > sizeof hash) hash = impel_mix(hash), used = 0;
        hash ^= impel_number_in(key, part, item) << 8 * used;
      }
    }
    return hash;
  }

  IMPEL_INLINE bool impel_structs_are_equal(impel_span parts, const void *a, const void *b) {
    for (int64_t k = 0; k < parts.length; k++) {
      const impel_key_part part = impel_at(impel_key_part, parts, k);
      for (uint32_t item = 0; item < part.count; item++)
        if (impel_number_in(a, part, item) != impel_number_in(b, part, item)) return 0;
    }
    return 1;
  }

  IMPEL_INLINE int64_t impel_find_struct(struct impel_table table, const void *key, uint64_t element) {
    if ((table.form != IMPEL_SHORT_KEYS && table.form != IMPEL_STORED_KEYS) || table.hash || table.key_element != element)
      return impel_refuse_key(table, element, 0);
    const uint64_t hash = impel_struct_hash(table.parts, key);
    if (table.form == IMPEL_SHORT_KEYS) return impel_position_of_hash(table.buckets, hash);
    for (uint64_t turn = 0;; turn++) {
      const impel_candidate found = impel_candidate_at(table, hash, turn);
      if (found.position < 0 || impel_structs_are_equal(table.parts, &impel_at(uint8_t, found.key, 0), key))
        return found.position;
    }
  }
);
// clang-format on

#endif
