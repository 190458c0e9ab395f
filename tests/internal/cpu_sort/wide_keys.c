// Structs in the built-in order that are too large to move, have too many numbers, or hold one that has no rank.
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

IMPEL_STRUCT(few_numbers, { double numbers[10]; });
IMPEL_STRUCT(many_numbers, { int16_t numbers[150]; });
IMPEL_STRUCT(unranked, { long double numbers[3]; });
IMPEL_STRUCT(half_ranked, {
  float number;
  long double tail;
});

static int order_of(long double a, long double b, bool descending) {
  if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
  return descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

// A few values, among them pairs that are equal and yet have different bytes.
static double tied_number(void) { return (const double[]){0.0, -0.0, NAN, -NAN, 1, -1}[random_bits() % 6]; }

// The keys agree before the number `first`, and most of them also after it.
#define ARRAY_KEYS(T, NUMBER, rare)                                                             \
  static int compare_##T(const void *left, const void *right, bool descending) {                \
    const T *a = left, *b = right;                                                              \
    int sign = 0;                                                                               \
    for (size_t k = 0; !sign && k < COUNT_OF(a->numbers); k++)                                  \
      sign = order_of(a->numbers[k], b->numbers[k], descending);                                \
    return sign;                                                                                \
  }                                                                                             \
  static void make_##T(void *key, uint64_t bits, size_t first) {                                \
    T *made = key;                                                                              \
    made->numbers[first %= COUNT_OF(made->numbers)] = (NUMBER)(int16_t)bits;                    \
    made->numbers[first + random_bits() % (COUNT_OF(made->numbers) - first)] += (NUMBER)(rare); \
  }
ARRAY_KEYS(few_numbers, double, tied_number())
ARRAY_KEYS(many_numbers, int16_t, random_bits() % 2)
ARRAY_KEYS(unranked, long double, tied_number())

static int compare_half_ranked(const void *left, const void *right, bool descending) {
  const half_ranked *a = left, *b = right;
  const int sign = order_of(a->number, b->number, descending);
  return sign ? sign : order_of(a->tail, b->tail, descending);
}

static void make_half_ranked(void *key, uint64_t bits, size_t first) {
  *(half_ranked *)key =
      (half_ranked){first ? (float)tied_number() : (float)(int16_t)bits, tied_number() * (int8_t)bits};
}

typedef struct key_kind {
  const impel_type *type;
  comparison *compare;
  void (*make)(void *key, uint64_t bits, size_t first);
} key_kind;

#define KEY_KIND(T) \
  { impel_type_of(T), compare_##T, make_##T }

// Sorts segments of the given length, or everything if that is 0.
static void test_keys(key_kind kind, shape form, size_t first, size_t length, size_t segment) {
  const bool descending = random_bits() % 2;
  note_case("%zu %s of shape %d from number %zu on, in segments of %zu, descending %d", length,
            impel_type_name(kind.type), form, first, segment, descending);
  const size_t size = impel_type_size(kind.type), step = segment ? segment : length;
  char *before = allocate(length, size), *after = allocate(length, size);
  uint32_t *origins = allocate(length, sizeof *origins);
  for (size_t i = 0; i < length; i++) {
    kind.make(before + i * size, shaped_bits(form, i, length), first);
    origins[i] = (uint32_t)(i % step);
  }
  memcpy(after, before, length * size);
  IMPEL_CHECK(impel_sort(impel_wrap_typed(kind.type, after, length, false),
                         .values = impel_wrap(uint32_t, origins, length), .descending = descending,
                         .segments = segment ? impel_sequence(0, segment, length / segment + 1) : (impel_range){0}));
  for (size_t i = 0; i < length; i += step)
    expect_stable_order((sorted_keys){before + i * size, after + i * size, size, step, kind.compare, descending},
                        origins + i);
  free(before);
  free(after);
  free(origins);
}

int main(void) {
  const key_kind kinds[] = {KEY_KIND(few_numbers), KEY_KIND(many_numbers), KEY_KIND(unranked), KEY_KIND(half_ranked)};
  const shape forms[] = {SHAPE_RANDOM, SHAPE_FEW_VALUES, SHAPE_CONSTANT, SHAPE_FALLING_WITH_TIES};
  const size_t firsts[] = {0, 63, 64, 139}; // around the last number that has a rank
  for (size_t k = 0; k < COUNT_OF(kinds); k++)
    for (size_t f = 0; f < COUNT_OF(forms); f++)
      for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        test_keys(kinds[k], forms[f], firsts[i], 13, 0);
        test_keys(kinds[k], forms[f], firsts[i], 900, 0);
        test_keys(kinds[k], forms[f], firsts[i], 900, 9);
        if ((f + i) % 2 == 0) test_keys(kinds[k], forms[f], firsts[i], 20011, 0);
      }
  return EXIT_SUCCESS;
}
