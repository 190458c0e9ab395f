// Numbers of 32 bits without values, which are split in place: by one worker, and by teams of odd and even sizes.
#include "support.h"

#include "cpu/sort/vector/quick_sort.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

typedef union number {
  uint32_t bits;
  int32_t integer;
  float real;
} number;

static uint64_t fingerprint(const number *keys, size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t mixed = keys[i].bits * UINT64_C(0x9e3779b97f4a7c15);
    sum += (mixed ^ mixed >> 29) * mixed;
  }
  return sum;
}

// Every remainder of a block, with none, some and all of the words high.
static void test_splitter(splitter *split, size_t count) {
  note_case("a split of %zu words at level %d", count, simd_level());
  number *words = allocate(count, sizeof *words);
  for (size_t i = 0; i < count; i++) words[i].bits = (uint32_t)(random_bits() % 8 + 1);
  const uint64_t before = fingerprint(words, count);
  const uint32_t pivot = (uint32_t)(count % 9);
  const size_t lower = split(words, count, (split_rule){pivot, 0});
  for (size_t i = 0; i < count; i++) EXPECT((words[i].bits > pivot) == (i >= lower));
  EXPECT(fingerprint(words, count) == before);
  free(words);
}

// Keys that always mislead the sample end up being cut by their bounds alone.
static void test_after_setbacks(void) {
  enum { COUNT = 50000, MANY_SETBACKS = 100 };
  note_case("keys after setbacks at level %d", simd_level());
  number *keys = allocate(COUNT, sizeof *keys);
  for (size_t i = 0; i < COUNT; i++) keys[i].bits = (uint32_t)shaped_bits(SHAPE_SPARSE_BITS, i, COUNT);
  sorter sort = {.columns = {{(char *)keys, sizeof *keys}}, .split = best_splitter()};
  key_layout_of(&sort.layout, &(function){FUNCTION_LESS, .parameters = {impel_type_of(uint32_t)}}, NULL);
  bounded lower = {{.count = COUNT, .setbacks = MANY_SETBACKS}, {0, UINT32_MAX, false}}, upper;
  for (uint32_t high = UINT32_MAX / 2; high > UINT32_MAX >> 8; high /= 2) {
    EXPECT(try_split(&sort, &lower, &upper) && lower.ranks.high == high);
    for (int64_t i = 0; i < COUNT; i++) EXPECT((keys[i].bits <= high) == (i < lower.keys.count));
  }
  free(keys);
}

static double value_of(number key, impel_kind kind) {
  return kind == IMPEL_KIND_FLOAT ? (double)key.real : kind == IMPEL_KIND_INT32 ? (double)key.integer : key.bits;
}

// The floats have both signs and every magnitude, and no NaN or -0.0, which would take another way.
static void test_sort(impel_kind kind, shape form, size_t length, int threads) {
  const bool descending = random_bits() % 2;
  note_case("%zu keys of kind %d and shape %d, descending %d, %d threads, level %d", length, kind, form, descending,
            threads, simd_level());
  number *keys = allocate(length, sizeof *keys);
  for (size_t i = 0; i < length; i++) {
    keys[i].bits = (uint32_t)shaped_bits(form, i, length);
    if (kind != IMPEL_KIND_FLOAT) continue;
    if (form == SHAPE_AROUND_ZERO || form == SHAPE_SIGNS) keys[i].real = (float)keys[i].integer;
    if (isnan(keys[i].real)) keys[i].real = i % 2 ? INFINITY : -INFINITY;
    if (keys[i].real == 0) keys[i].bits = 0;
  }
  const uint64_t before = fingerprint(keys, length);
  IMPEL_CHECK(impel_sort(impel_wrap_typed(impel_type_of_kind(kind), keys, length, false), .descending = descending,
                         .threads = threads));
  for (size_t i = 1; i < length; i++)
    EXPECT(value_of(keys[i - !descending], kind) <= value_of(keys[i - descending], kind));
  EXPECT(fingerprint(keys, length) == before);
  free(keys);
}

int main(void) {
  enum { MOST_THREADS = 5 };
  const impel_kind kinds[] = {IMPEL_KIND_UINT32, IMPEL_KIND_INT32, IMPEL_KIND_FLOAT};
  omp_set_num_threads(MOST_THREADS);
  for (int level = 0; level <= (int)simd_best_level(); level++) {
    simd_chosen_level = (impel_simd)level;
    splitter *split = best_splitter();
    for (size_t count = FEWEST_SPLIT; split && count < 3 * FEWEST_SPLIT; count++) test_splitter(split, count);
    if (split) test_after_setbacks();
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
      for (shape form = SHAPE_RANDOM; form < SHAPES; form++) {
        test_sort(kinds[k], form, 9000 + random_bits() % 9000, 1);
        if (split) test_sort(kinds[k], form, 41000 + random_bits() % 40000, 1 + (int)(k + form) % MOST_THREADS);
      }
  }
  return EXIT_SUCCESS;
}
