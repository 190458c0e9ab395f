#include "support.h"

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  EXPECT(memory);
  return memory;
}

// Marsaglia's xorshift, with a multiplication to mix the low bits.
uint64_t random_bits(void) {
  static uint64_t state = 1;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state * UINT64_C(0x2545f4914f6cdd1d);
}

uint64_t shaped_bits(shape form, size_t position, size_t length) {
  const uint64_t bits = random_bits(), more = random_bits(), spread = UINT64_C(0x9e3779b97f4a7c15);
  switch (form) {
  case SHAPE_SPARSE_BITS: return bits & more & random_bits();
  case SHAPE_ANY_MAGNITUDE: return bits >> more % 64;
  case SHAPE_FEW_VALUES: return bits % 5 * spread;
  case SHAPE_AROUND_ZERO: return bits % 601 - 300;
  case SHAPE_CLUSTERS: return bits % 37 * spread + more % 4096;
  case SHAPE_MOSTLY_PREFIXED: return more % 20 ? spread + bits % 30000 : bits;
  case SHAPE_SIGNS: return bits % 3 - 1;
  case SHAPE_FEW_THEN_MANY: return bits % (length - position > 700 ? 3 : 5000) * spread;
  case SHAPE_CONSTANT: return spread;
  case SHAPE_RARE_OUTLIERS: return more % (length / 3 + 1) ? spread : bits;
  case SHAPE_RISING: return position / 2;
  case SHAPE_FALLING: return length - position;
  case SHAPE_FALLING_WITH_TIES: return (length - position) / 3;
  case SHAPE_LAST_OUT_OF_PLACE: return (position + 1) % length;
  case SHAPE_RISING_WITH_STRAYS: return (more % 2500 ? position : bits % length) / 3;
  case SHAPE_RISING_WITH_STRAY_STRETCHES:
    return (position % (length / 2 + 1) < 9 || length - position < 9 ? bits % length : position) / 7;
  default: return bits;
  }
}

// Pairs of key and origin that rise strictly cannot name an origin twice.
void expect_stable_order(sorted_keys keys, const uint32_t *origins) {
  for (size_t i = 0; i < keys.length; i++) {
    const char *key = (const char *)keys.after + i * keys.size;
    EXPECT(origins[i] < keys.length);
    EXPECT(memcmp(key, (const char *)keys.before + origins[i] * keys.size, keys.size) == 0);
    if (i == 0) continue;
    const int sign = keys.compare(key - keys.size, key, keys.descending);
    EXPECT(sign < 0 || (sign == 0 && origins[i - 1] < origins[i]));
  }
}
