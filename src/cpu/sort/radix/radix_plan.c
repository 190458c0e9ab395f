#include "cpu/sort/radix/radix_plan.h"

#include <string.h>

enum {
  PLAN_BITS = 24, // of the window that cells are made from
  STEP_BITS = 4,  // a cell counts in such fractions of a bucket
  OVERLOAD = 4,   // cells are worth their time once a plain digit gives a bucket this many times its share
};
_Static_assert(MOST_BUCKETS << STEP_BITS <= UINT16_MAX + 1, "A cell holds two numbers of steps.");

// Gives each cell as much of the buckets as it has of the sample. A crowded cell gets whole buckets of its own.
static void share_out_cells(plan *cuts, const uint32_t *loads, uint32_t cell_count, size_t sample_count) {
  enum { STEPS = 1 << STEP_BITS };
  cell *cells = cuts->table;
  const uint64_t steps_for_a_sample =
      (((uint64_t)cuts->bucket_count << STEP_BITS) - 1) * (UINT16_MAX + 1) / sample_count;
  for (uint64_t c = 0, before = 0; c < cell_count; before += loads[c++]) {
    uint32_t begin = (uint32_t)(before * steps_for_a_sample >> 16),
             end = (uint32_t)((before + loads[c]) * steps_for_a_sample >> 16);
    if (end - begin >= 2 * STEPS) begin = (begin + STEPS - 1) & -(uint32_t)STEPS, end &= -(uint32_t)STEPS;
    cells[c] = (end - begin) << 16 | begin;
  }
}

// A cell holds the step at which it begins and, in its high half, how many it spans. This also works on vectors.
#define BUCKET_IN_CELL(own, window, shift) \
  ((((own)&UINT16_MAX) + (((own) >> 16) * ((window) & ((1U << (shift)) - 1)) >> (shift))) >> STEP_BITS)

static uint32_t count_loads(uint32_t *loads, const uint64_t *ranks, size_t count, rank_window window) {
  uint32_t heaviest = 0;
  memset(loads, 0, (last_window(window) + 1) * sizeof *loads);
  for (size_t i = 0; i < count; i++)
    heaviest = (uint32_t)larger(heaviest, ++loads[(ranks[i] - window.low) >> window.shift]);
  return heaviest;
}

// The bounds of those ranks that lie between `from` and `to`.
static rank_bounds bound_samples(const uint64_t *ranks, size_t count, uint64_t from, uint64_t to) {
  rank_bounds bounds = {.low = UINT64_MAX};
  for (size_t i = 0; i < count; i++) {
    if (ranks[i] < from || ranks[i] > to) continue;
    bounds.low = ranks[i] < bounds.low ? ranks[i] : bounds.low;
    bounds.high = ranks[i] > bounds.high ? ranks[i] : bounds.high;
  }
  return bounds;
}

// If most keys share a long prefix, they would all fall in one cell. This then gives the bounds of those keys alone,
// and clamps the other samples to them.
static rank_bounds bound_crowd(uint64_t *ranks, size_t count) {
  enum { CROWD_BITS = 8 };
  const rank_bounds all = bound_samples(ranks, count, 0, UINT64_MAX);
  const rank_window window = window_between(all.low, all.high, CROWD_BITS);
  uint32_t loads[1 << CROWD_BITS];
  const uint32_t heaviest = count_loads(loads, ranks, count, window);
  if (heaviest <= count - count / 4) return all;
  uint64_t from = all.low;
  const uint64_t width = UINT64_C(1) << window.shift;
  for (const uint32_t *load = loads; *load != heaviest; load++) from += width;
  const rank_bounds crowd = bound_samples(ranks, count, from, all.high - from < width ? all.high : from + width - 1);
  if (crowd.low == crowd.high) return all;
  for (size_t i = 0; i < count; i++)
    ranks[i] = ranks[i] < crowd.low ? crowd.low : ranks[i] > crowd.high ? crowd.high : ranks[i];
  return crowd;
}

// Buckets are the values of one digit if that spreads the sample evenly. Keys beyond the sample join the outer ones.
void plan_by_ranks(const sorter *sort, const worker *self, plan *cuts, int part, size_t sample_count, int wanted) {
  const key_part *number = &sort->layout.parts[part];
  uint64_t *ranks = worker_buffer(self, sort->front);
  for (size_t i = 0; i < sample_count; i++) ranks[i] = rank_of(number, key_at(sort, (int64_t)ranks[i]));
  const rank_bounds bounds = bound_crowd(ranks, sample_count);
  uint64_t low = bounds.low, high = bounds.high;
  if (low == high) { // the rare other keys go to either side
    low -= low > 0;
    high += high < UINT64_MAX >> (64 - CHAR_BIT * part_size(number));
  }

  uint32_t *loads = worker_buffer(self, sort->back);
  cuts->window = window_between(low, high, bit_width((uint64_t)wanted) - 1);
  cuts->has_cells = false;
  cuts->bucket_count = (int)last_window(cuts->window) + 1;
  const size_t share = sample_count / (size_t)cuts->bucket_count;
  if (cuts->window.shift == 0 || count_loads(loads, ranks, sample_count, cuts->window) <= OVERLOAD * (share + 2))
    return;

  const rank_window cells = window_between(low, high, CELL_BITS);
  count_loads(loads, ranks, sample_count, cells);
  cuts->window = window_between(low, high, PLAN_BITS);
  cuts->has_cells = true;
  cuts->cell_shift = cells.shift - cuts->window.shift;
  cuts->bucket_count = wanted;
  share_out_cells(cuts, loads, last_window(cells) + 1, sample_count);
}

#ifdef __x86_64__
#include <immintrin.h>

// These return how many they did.
IMPEL_TARGET_avx2 static size_t look_up_avx2(const plan *cuts, const uint32_t *windows, size_t count,
                                             uint16_t *buckets) {
  typedef uint32_t words __attribute__((vector_size(32)));
  enum { LANES = sizeof(words) / sizeof(uint32_t) };
  const int *cells = cuts->table, cell_shift = cuts->cell_shift;
  size_t done = 0;
  for (; done + LANES <= count; done += LANES) {
    const words window = (words)_mm256_loadu_si256((const void *)(windows + done));
    const words own = (words)_mm256_i32gather_epi32(cells, (__m256i)(window >> cell_shift), sizeof(cell));
    const __m256i found = (__m256i)BUCKET_IN_CELL(own, window, cell_shift);
    _mm_storeu_si128((void *)(buckets + done),
                     _mm_packus_epi32(_mm256_castsi256_si128(found), _mm256_extracti128_si256(found, 1)));
  }
  return done;
}

IMPEL_TARGET_avx512 static size_t look_up_avx512(const plan *cuts, const uint32_t *windows, size_t count,
                                                 uint16_t *buckets) {
  typedef uint32_t words __attribute__((vector_size(64)));
  enum { LANES = sizeof(words) / sizeof(uint32_t) };
  const int *cells = cuts->table, cell_shift = cuts->cell_shift;
  size_t done = 0;
  for (; done + LANES <= count; done += LANES) {
    const words window = (words)_mm512_loadu_si512(windows + done);
    const words own = (words)_mm512_i32gather_epi32((__m512i)(window >> cell_shift), cells, sizeof(cell));
    _mm256_storeu_si256((void *)(buckets + done),
                        _mm512_cvtepi32_epi16((__m512i)BUCKET_IN_CELL(own, window, cell_shift)));
  }
  return done;
}
#endif

static void look_up_cells(const plan *cuts, const uint32_t *windows, size_t count, uint16_t *buckets) {
  const cell *cells = cuts->table;
  size_t done = 0;
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2)
    done = (simd_level() >= IMPEL_SIMD_AVX512 ? look_up_avx512 : look_up_avx2)(cuts, windows, count, buckets);
#endif
  for (const int cell_shift = cuts->cell_shift; done < count; done++) {
    const cell own = cells[windows[done] >> cell_shift];
    buckets[done] = (uint16_t)BUCKET_IN_CELL(own, windows[done], cell_shift);
  }
}

void classify_by_ranks(const sorter *sort, const plan *cuts, stretch keys, uint16_t *buckets) {
  _Alignas(CACHE_LINE) uint32_t windows[CLASSIFIED_LENGTH];
  const size_t count = (size_t)keys.count;
  ranks_to_windows(&sort->layout.parts[keys.part], key_at(sort, keys.begin), count, cuts->window, windows);
  if (cuts->has_cells) {
    look_up_cells(cuts, windows, count, buckets);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) buckets[i] = (uint16_t)windows[i];
}
