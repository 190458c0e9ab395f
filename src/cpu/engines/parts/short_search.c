// A bound is the count of the elements before it. Vectors compare many queries with each of a few elements in less time
// than a binary search takes for its dependent loads.
#include "cpu/engines/parts/short_search.h"

#include "cpu/runtime/simd.h"
#include "cpu/sort/builtin_orders.h"

enum {
  PREFETCHED_BYTES = 4096,
  BLOCK = 32,                // queries whose counts stay in registers
  MOST_BYTES_FOR_AVX2 = 256, // of the sorted elements; twice that for AVX-512
};

typedef struct short_search {
  int64_t *positions;
  items sorted, queries;
  const function *less;
  bool upper;
} short_search;

// Counts the elements that go before each query of a block, or with `flipped` those that go after it.
#define DEFINE_COUNT(name, T, Counter, before)                                                                        \
  IMPEL_INLINE Counter test_##name(T element, T query, bool flipped) {                                                \
    return flipped ? before(query, element) : before(element, query);                                                 \
  }                                                                                                                   \
  IMPEL_INLINE void count_##name(int64_t *positions, items sorted, const T *queries, bool flipped) {                  \
    Counter counts[BLOCK] = {0};                                                                                      \
    for (size_t k = 0; k < sorted.count; k++) {                                                                       \
      const T element = ((const T *)sorted.data)[k];                                                                  \
      _Pragma("GCC unroll 8") for (int i = 0; i < BLOCK; i++) counts[i] += test_##name(element, queries[i], flipped); \
    }                                                                                                                 \
    for (int i = 0; i < BLOCK; i++) positions[i] = counts[i];                                                         \
  }

IMPEL_BEGIN_SHARED_CODE

DEFINE_COUNT(int32, int32_t, int32_t, INTEGERS_RISE)
DEFINE_COUNT(uint32, uint32_t, int32_t, INTEGERS_RISE)
DEFINE_COUNT(int64, int64_t, int64_t, INTEGERS_RISE)
DEFINE_COUNT(uint64, uint64_t, int64_t, INTEGERS_RISE)
DEFINE_COUNT(rising_float, float, int32_t, FLOATS_RISE)
DEFINE_COUNT(falling_float, float, int32_t, FLOATS_FALL)
DEFINE_COUNT(rising_double, double, int64_t, FLOATS_RISE)
DEFINE_COUNT(falling_double, double, int64_t, FLOATS_FALL)

IMPEL_INLINE void count_block(const short_search *search, int64_t *positions, const void *queries, bool flipped) {
  const items sorted = search->sorted;
  const impel_kind kind = search->less->parameters[0]->kind;
  const bool falls = search->less->descending;
  if (kind == IMPEL_KIND_INT32) count_int32(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_UINT32) count_uint32(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_INT64) count_int64(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_UINT64) count_uint64(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_FLOAT && !falls) count_rising_float(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_FLOAT && falls) count_falling_float(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_DOUBLE && !falls) count_rising_double(positions, sorted, queries, flipped);
  if (kind == IMPEL_KIND_DOUBLE && falls) count_falling_double(positions, sorted, queries, flipped);
}

// The last block overlaps the one before.
IMPEL_INLINE void count_blocks(const short_search *search) {
  const impel_type *type = search->less->parameters[0];
  const size_t count = search->queries.count;
  const bool flipped = search->upper != (search->less->descending && type_is_integer(type));
  for (size_t first = 0; first < count; first += BLOCK) {
    if (first > count - BLOCK) first = count - BLOCK;
    for (size_t byte = 0; byte < BLOCK * type->size; byte += CACHE_LINE)
      prefetch_ahead(search->queries.data + first * type->size + byte, PREFETCHED_BYTES);
    if (flipped)
      count_block(search, search->positions + first, search->queries.data + first * type->size, true);
    else
      count_block(search, search->positions + first, search->queries.data + first * type->size, false);
  }
  int64_t *positions = search->positions;
  const int64_t all = (int64_t)search->sorted.count;
  if (search->upper)
    for (size_t i = 0; i < count; i++) positions[i] = all - positions[i];
}

#ifdef __x86_64__
IMPEL_TARGET_avx2 static void count_avx2(const short_search *search) { count_blocks(search); }
IMPEL_TARGET_avx512 static void count_avx512(const short_search *search) { count_blocks(search); }
#endif

IMPEL_END_SHARED_CODE

bool try_short_search(const ordering *order IMPEL_UNUSED, int64_t *positions IMPEL_UNUSED, items sorted IMPEL_UNUSED,
                      items queries IMPEL_UNUSED, bool upper IMPEL_UNUSED) {
#ifdef __x86_64__
  const impel_type *type = order->less->parameters[0];
  const bool fills_lanes = !order->less->user && type_is_number(type) && (type->size == 4 || type->size == 8);
  const impel_simd level = simd_level();
  const size_t most_bytes = level == IMPEL_SIMD_AVX512 ? 2 * MOST_BYTES_FOR_AVX2 : MOST_BYTES_FOR_AVX2;
  if (!fills_lanes || level == IMPEL_SIMD_PORTABLE || queries.count < BLOCK || sorted.count * order->size > most_bytes)
    return false;
  (level == IMPEL_SIMD_AVX512 ? count_avx512
                              : count_avx2)(&(short_search){positions, sorted, queries, order->less, upper});
  return true;
#else
  return false;
#endif
}
