#include "inputs.h"

#include <string.h>

uint64_t random_bits(void) {
  static uint64_t state;
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

static uint64_t sparse_bits(void) {
  uint64_t bits = UINT64_MAX;
  for (int k = 0; k < 3; k++) bits &= random_bits();
  return bits;
}

static uint64_t draw_key(distribution kind, size_t position, size_t length, size_t key_bits) {
  const uint64_t bits = random_bits(), dice = random_bits(), pattern = 0x2545f4914f6cdd1d;
  switch (kind) {
  case ASCENDING: return position * 3;
  case DESCENDING: return (length - position) / 2;
  case CONSTANT: return pattern;
  case FEW_VALUES: return bits % 3 * pattern;
  case NARROW: return dice % 2000 == 0 ? bits : pattern + bits % 100;
  case ONE_DOMINATES: return dice % 1000 == 0 ? bits : pattern;
  case SPARSE_BITS: return sparse_bits();
  case SLOPED: return (bits >> 48) * (dice >> 48) >> (key_bits < 32 ? 32 - key_bits : 0);
  case REPEATED: return (bits >> (63 - dice % 16)) * pattern;
  case ALL_MAGNITUDES: return bits >> (63 - dice % key_bits);
  case SIGN_BIT_ONLY: return dice % 8 == 0 ? bits : (bits & 1) << (key_bits - 1);
  case DENSE: return pattern + bits % 1000;
  case TWO_FIELDS:
    return (bits & dice & 0x3ff) << key_bits / 2 | (bits & dice) >> (64 - key_bits / 4) |
           UINT64_C(5) << key_bits / 2 >> 3;
  default: return bits;
  }
}

impel_range make_elements(const impel_type *type, size_t length, distribution kind) {
  const impel_range elements = impel_alloc_typed(impel_host(), type, length, NULL);
  IMPEL_CHECK(impel_validate(elements));
  const size_t size = impel_type_size(type), key_bytes = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
  unsigned char *bytes = impel_address(elements);
  for (size_t i = 0; i < length; i++, bytes += size) {
    const uint64_t key = draw_key(kind, i, length, 8 * key_bytes);
    memcpy(bytes, &key, key_bytes);
    for (size_t k = key_bytes; k < size; k++) bytes[k] = (unsigned char)random_bits();
  }
  return elements;
}

impel_range make_offsets(size_t length, size_t longest) {
  enum { LEFT_OUT = 5, EMPTY_STRETCH = 300 };
  impel_range offsets = impel_alloc(impel_host(), int64_t, 0);
  const int magnitudes = 64 - __builtin_clzll(longest);
  for (size_t offset = LEFT_OUT; offset <= length - LEFT_OUT;) {
    const size_t copies = random_bits() % EMPTY_STRETCH == 0 ? EMPTY_STRETCH : 1;
    IMPEL_CHECK(impel_append(&offsets, impel_constant((int64_t)offset, copies)));
    const size_t limit = longest >> random_bits() % (size_t)magnitudes;
    offset += random_bits() % (limit + 1);
  }
  return offsets;
}
