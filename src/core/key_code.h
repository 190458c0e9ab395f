// The built-in hash of keys, and the order of strings. The translator reads this code too.
//
// The hash of a number is its bits, with one pattern for all NaNs and one for both zeroes. That of a struct has its
// numbers side by side, and is mixed only when a word is full. So keys of up to 64 bits are equal if their hashes are.
#ifndef IMPEL_CORE_KEY_CODE_H
#define IMPEL_CORE_KEY_CODE_H

#include <impel/span.h>

#include <string.h>

// Strings may be of any type of one byte.
#define BYTE_OF(string, index)                                                               \
  ((const uint8_t *)impel_span_element(string, index,                                        \
                                       (string).memory.element == IMPEL_ELEMENT_CODE(int8_t) \
                                           ? IMPEL_ELEMENT_CODE(int8_t)                      \
                                           : IMPEL_ELEMENT_CODE(uint8_t),                    \
                                       0))

// clang-format off
IMPEL_LIBRARY_CODE(impel_key_code,
  IMPEL_INLINE uint64_t impel_mix(uint64_t word) {
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
    return word ^ word >> 32;
  }

  // Neighbouring numbers of one type in a key. `infinity` is that number's bits, or 0 for an integer and 1 for a bool.
  typedef struct impel_key_part {
    uint64_t infinity;
    uint32_t offset, count, size;
  } impel_key_part;

  IMPEL_INLINE uint64_t impel_canonical_bits(uint64_t bits, uint64_t infinity, uint32_t size) {
    if (infinity <= 1) return infinity ? bits != 0 : bits;
    const uint64_t all_but_sign = ~(uint64_t)0 >> (65 - 8 * size), magnitude = bits & all_but_sign;
    return magnitude > infinity ? all_but_sign : magnitude == 0 ? 0 : bits;
  }

  IMPEL_INLINE uint64_t impel_load_bits(const void *number, uint32_t size) {
    uint8_t one;
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    if (size == 1) return memcpy(&one, number, 1), one;
    if (size == 2) return memcpy(&two, number, 2), two;
    if (size == 4) return memcpy(&four, number, 4), four;
    return memcpy(&eight, number, 8), eight;
  }

  // The first byte is the highest.
  IMPEL_INLINE uint64_t impel_eight_bytes(impel_span string, int64_t at) {
    uint8_t bytes[8];
    memcpy(bytes, BYTE_OF(string, at), 8);
    return (uint64_t)bytes[0] << 56 | (uint64_t)bytes[1] << 48 | (uint64_t)bytes[2] << 40 | (uint64_t)bytes[3] << 32 |
           (uint64_t)bytes[4] << 24 | (uint64_t)bytes[5] << 16 | (uint64_t)bytes[6] << 8 | bytes[7];
  }

  IMPEL_INLINE uint64_t impel_four_bytes(impel_span string, int64_t at) {
    uint8_t bytes[4];
    memcpy(bytes, BYTE_OF(string, at), 4);
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
  }

  IMPEL_INLINE uint64_t impel_word_by_halves(impel_span string, int64_t at) {
    if (string.length < 4) {
      const int64_t middle = string.length / 2, last = string.length - 1;
      return ((uint64_t)*BYTE_OF(string, 0) << 56 | (uint64_t)*BYTE_OF(string, middle) << (56 - 8 * middle) |
              (uint64_t)*BYTE_OF(string, last) << (56 - 8 * last)) << 8 * at;
    }
    // Two halves, which overlap in a string of under eight bytes.
    const int64_t end = at + 8 < string.length ? at + 8 : string.length, start = at < end - 4 ? at : end - 4;
    const uint64_t word = impel_four_bytes(string, start) << 32 | impel_four_bytes(string, end - 4) << 8 * (8 - (end - start));
    return word << 8 * (at - start);
  }

  IMPEL_INLINE uint64_t impel_word_by_bytes(impel_span string, int64_t at) {
    const uint8_t *bytes = BYTE_OF(string, at);
    const int count = string.length - at < 8 ? (int)(string.length - at) : 8;
    uint64_t word = 0;
    for (int k = 0; k < 8; k++) word = word << 8 | (k < count ? bytes[k] : 0);
    return word;
  }

  // Eight bytes of a string, the first as the highest, and zeroes past its end. `at` is within the string.
  // A GPU loads unaligned words byte by byte anyway, so it gets the shorter code, which compiles sooner.
  IMPEL_INLINE uint64_t impel_string_word(impel_span string, int64_t at) {
    return IMPEL_NATIVE_ELSE(impel_word_by_halves, impel_word_by_bytes)(string, at);
  }

  // How many bytes two strings share at their start, if the first `known` are the same.
  IMPEL_INLINE int64_t impel_shared_length(impel_span a, impel_span b, int64_t known) {
    const int64_t most = a.length < b.length ? a.length : b.length;
    if (known >= most) return most;
    if (IMPEL_NATIVE_ELSE(most < 8, true)) {
      uint64_t difference = 0;
      for (; known < most && difference == 0; known += 8)
        difference = impel_string_word(a, known) ^ impel_string_word(b, known);
      if (difference != 0) known += __builtin_clzll(difference) / 8 - 8;
      return known < most ? known : most;
    }
    for (;; known += 8) {
      const int64_t at = known < most - 8 ? known : most - 8; // the last word overlaps the one before it
      const uint64_t difference = impel_eight_bytes(a, at) ^ impel_eight_bytes(b, at);
      if ((difference != 0) | (at == most - 8)) return at + __builtin_clzll(difference | 1) / 8 + (difference == 0);
    }
  }

  IMPEL_INLINE bool impel_string_is_less(impel_span a, impel_span b) {
    for (int64_t at = 0; at < a.length && at < b.length; at += 8) {
      const uint64_t first = impel_string_word(a, at), second = impel_string_word(b, at);
      if (first != second) return first < second;
    }
    return a.length < b.length;
  }

  IMPEL_INLINE bool impel_strings_are_equal(impel_span a, impel_span b) {
    return a.length == b.length && impel_shared_length(a, b, 0) == a.length;
  }

  IMPEL_INLINE uint64_t impel_string_hash(impel_span string) {
    uint64_t hash = (uint64_t)string.length;
    for (int64_t at = 0; at < string.length; at += 8) hash = impel_mix(hash) ^ impel_string_word(string, at);
    return impel_mix(hash);
  }
);
// clang-format on

#endif
