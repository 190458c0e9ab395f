// Built-in keys of every shape, at lengths on both sides of each change of path.
#include "support.h"

#include "cpu/runtime/simd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(triple, {
  int16_t group;
  uint8_t tag[2];
  float weight;
  int64_t serial;
});

static int order_of(long double a, long double b, bool descending) {
  if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
  return descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

// Most bit patterns are huge or tiny floats, so half the shapes go by value. Zeros come with both signs.
static double real_from(uint64_t bits) { return bits ? (double)(int64_t)bits / 8 : random_bits() % 2 ? 0.0 : -0.0; }

#define NUMBER_KEYS(T, value)                                             \
  static int compare_##T(const void *a, const void *b, bool descending) { \
    return order_of(*(const T *)a, *(const T *)b, descending);            \
  }                                                                       \
  static void make_##T(void *key, uint64_t bits, shape form) {            \
    if (form <= SHAPE_FEW_VALUES)                                         \
      memcpy(key, &bits, sizeof(T));                                      \
    else                                                                  \
      *(T *)key = (T)(value);                                             \
  }
NUMBER_KEYS(uint8_t, bits)
NUMBER_KEYS(int16_t, bits)
NUMBER_KEYS(uint32_t, bits)
NUMBER_KEYS(int64_t, bits)
NUMBER_KEYS(float, real_from(bits))
NUMBER_KEYS(double, real_from(bits))

static int compare_triple(const void *left, const void *right, bool descending) {
  const triple *a = left, *b = right;
  int sign = order_of(a->group, b->group, descending);
  if (!sign) sign = order_of(a->tag[0], b->tag[0], descending);
  if (!sign) sign = order_of(a->tag[1], b->tag[1], descending);
  if (!sign) sign = order_of(a->weight, b->weight, descending);
  return sign ? sign : order_of(a->serial, b->serial, descending);
}

static void make_triple(void *key, uint64_t bits, shape form) {
  (void)form;
  *(triple *)key = (triple){
      (int16_t)(bits >> 61), {7, (uint8_t)(bits >> 59 & 1)}, (float)real_from(bits >> 8 & 0xffff), (int64_t)bits};
}

// A few keys lie so close together that their leading bits tie. Some of those are equal.
static void make_with_crowd(void *key, uint64_t bits, shape form) {
  (void)form;
  *(int64_t *)key = (int64_t)(bits % 20 == 0 ? bits >> 56 : bits);
}

typedef struct key_kind {
  const impel_type *type;
  comparison *compare;
  void (*make)(void *key, uint64_t bits, shape form);
} key_kind;

#define KEY_KIND(T) \
  { impel_type_of(T), compare_##T, make_##T }

static void *copy_of(const void *elements, size_t length, size_t size) {
  return memcpy(allocate(length, size), elements, length * size);
}

static char *make_keys(key_kind kind, shape form, size_t length) {
  const size_t size = impel_type_size(kind.type);
  char *keys = allocate(length, size);
  for (size_t i = 0; i < length; i++) kind.make(keys + i * size, shaped_bits(form, i, length), form);
  return keys;
}

// Sorts with the positions as values, and then without values, which must give the same bytes.
static void test_keys(key_kind kind, shape form, size_t length, bool descending) {
  note_case("%zu %s of shape %d, descending %d, level %d", length, impel_type_name(kind.type), form, descending,
            simd_level());
  const size_t size = impel_type_size(kind.type);
  char *before = make_keys(kind, form, length);
  uint32_t *origins = allocate(length, sizeof *origins);
  for (size_t i = 0; i < length; i++) origins[i] = (uint32_t)i;

  void *paired = copy_of(before, length, size), *alone = copy_of(before, length, size);
  const impel_range with_values = impel_wrap_typed(kind.type, paired, length, false);
  IMPEL_CHECK(impel_sort(with_values, .values = impel_wrap(uint32_t, origins, length), .descending = descending));
  expect_stable_order((sorted_keys){before, paired, size, length, kind.compare, descending}, origins);
  IMPEL_CHECK(impel_sort(impel_wrap_typed(kind.type, alone, length, false), .descending = descending));
  EXPECT(memcmp(paired, alone, length * size) == 0);

  free(paired);
  free(alone);
  free(before);
  free(origins);
}

// Each byte of a value is made from its key.
#define TEST_VALUES_OF(BYTES)                 \
  do {                                        \
    typedef struct {                          \
      unsigned char bytes[BYTES];             \
    } value##BYTES;                           \
    test_values(impel_type_of(value##BYTES)); \
  } while (0)

static void test_values(const impel_type *type) {
  enum { LENGTH = 90001 };
  const size_t size = impel_type_size(type);
  note_case("values of %zu bytes", size);
  uint32_t *keys = allocate(LENGTH, sizeof *keys);
  unsigned char *bytes = allocate(LENGTH, size);
  for (size_t i = 0; i < LENGTH; i++) {
    keys[i] = (uint32_t)random_bits();
    for (size_t byte = 0; byte < size; byte++) bytes[i * size + byte] = (unsigned char)(keys[i] / (byte + 1));
  }
  const impel_range values = impel_wrap_typed(type, bytes, LENGTH, false);
  IMPEL_CHECK(impel_sort(impel_wrap(uint32_t, keys, LENGTH), .values = values));
  for (size_t i = 0; i < LENGTH; i++) {
    EXPECT(i == 0 || keys[i - 1] <= keys[i]);
    for (size_t byte = 0; byte < size; byte++) EXPECT(bytes[i * size + byte] == (unsigned char)(keys[i] / (byte + 1)));
  }
  free(keys);
  free(bytes);
}

// Empty, tiny and middling segments, with some between them that the whole team has to share.
static void test_segments(key_kind kind, shape form) {
  enum { SEGMENTS = 6000, MARGIN = 5 };
  note_case("segments of %s of shape %d", impel_type_name(kind.type), form);
  int64_t *offsets = allocate(SEGMENTS + 1, sizeof *offsets);
  offsets[0] = MARGIN;
  for (size_t s = 0; s < SEGMENTS; s++)
    offsets[s + 1] = offsets[s] + (int64_t)(s % 4000 == 7 ? 40000 : random_bits() % (s % 100 ? 2 + s / 200 : 900));
  const size_t length = (size_t)offsets[SEGMENTS] + MARGIN, size = impel_type_size(kind.type);
  char *before = make_keys(kind, form, length), *keys = copy_of(before, length, size);
  uint32_t *origins = allocate(length, sizeof *origins);
  for (size_t s = 0; s < SEGMENTS; s++)
    for (int64_t i = offsets[s]; i < offsets[s + 1]; i++) origins[i] = (uint32_t)(i - offsets[s]);

  IMPEL_CHECK(impel_sort(impel_wrap_typed(kind.type, keys, length, false),
                         .values = impel_wrap(uint32_t, origins, length),
                         .segments = impel_wrap(int64_t, offsets, SEGMENTS + 1)));
  for (size_t s = 0; s < SEGMENTS; s++) {
    const size_t first = (size_t)offsets[s], count = (size_t)offsets[s + 1] - first;
    expect_stable_order((sorted_keys){before + first * size, keys + first * size, size, count, kind.compare, false},
                        origins + first);
  }
  const size_t tail = (length - MARGIN) * size;
  EXPECT(memcmp(keys, before, MARGIN * size) == 0 && memcmp(keys + tail, before + tail, MARGIN * size) == 0);
  free(offsets);
  free(before);
  free(keys);
  free(origins);
}

int main(void) {
  const key_kind kinds[] = {KEY_KIND(uint8_t), KEY_KIND(int16_t), KEY_KIND(uint32_t), KEY_KIND(int64_t),
                            KEY_KIND(float),   KEY_KIND(double),  KEY_KIND(triple)};
  const size_t short_lengths[] = {2, 3, 9, 16, 17, 129, 257, 1000, 4097, 8193}, long_lengths[] = {21000, 33000, 150001};
  const int levels = (int)simd_best_level() + 1;
  for (int k = 0; k < (int)COUNT_OF(kinds); k++)
    for (shape form = SHAPE_RANDOM; form < SHAPES; form++) {
      for (int level = 0; level < levels; level++) {
        simd_chosen_level = (impel_simd)level;
        for (size_t i = 0; i < COUNT_OF(short_lengths); i++)
          test_keys(kinds[k], form, short_lengths[i], random_bits() % 2);
      }
      for (int i = 0; i < (int)COUNT_OF(long_lengths); i++) {
        simd_chosen_level = (impel_simd)((k + (int)form + i) % levels);
        test_keys(kinds[k], form, long_lengths[i], (k + i) % 2);
      }
      if (form <= SHAPE_CLUSTERS) test_segments(kinds[k], form);
    }

  for (int level = 0; level < levels; level++) {
    simd_chosen_level = (impel_simd)level;
    for (size_t length = 60; length < 16000; length *= 2)
      test_keys((key_kind){impel_type_of(int64_t), compare_int64_t, make_with_crowd}, SHAPE_RANDOM, length, false);
  }

  simd_chosen_level = simd_best_level();
  test_keys((key_kind)KEY_KIND(uint32_t), SHAPE_SPARSE_BITS, 3000000, false);
  test_keys((key_kind)KEY_KIND(int64_t), SHAPE_ANY_MAGNITUDE, 1000000, true);
  for (int k = 0; k < (int)COUNT_OF(kinds); k++)
    for (shape form = SHAPE_RISING_WITH_STRAYS; form <= SHAPE_RISING_WITH_STRAY_STRETCHES; form++)
      test_keys(kinds[k], form, 200003, false);
  TEST_VALUES_OF(1);
  TEST_VALUES_OF(3);
  TEST_VALUES_OF(7);
  TEST_VALUES_OF(12);
  TEST_VALUES_OF(16);
  TEST_VALUES_OF(32);
  TEST_VALUES_OF(33);
  TEST_VALUES_OF(64);

  return EXIT_SUCCESS;
}
