// A block of terms is read twice: for the span of its exponents, and then through as many windows as cover that span.
#include "cpu/tiles/builtin/exact_terms.h"

#include "cpu/runtime/simd.h"

#include <float.h>
#include <string.h>

enum {
  BLOCK_TERMS = 1024,
  STRIP_TERMS = 128, // between two bursts of prefetches
  FEWEST_VECTOR_TERMS = 16,
  MOST_WINDOWS = 5, // past that, the limbs are faster
};
_Static_assert((int)BLOCK_TERMS <= (int)WINDOW_TERMS, "a window holds a block");

static bool rounds_to_nearest(void) {
  volatile double one = 1;
  return one + 0x1p-54 == 1 && one + 0x3p-54 != 1;
}

static bool reads_subnormals(void) {
  volatile float tiny = FLT_TRUE_MIN;
  return tiny != 0;
}

IMPEL_INLINE uint64_t bits_at(const void *terms, size_t size, size_t i) {
  uint32_t narrow;
  uint64_t wide;
  if (size == sizeof narrow) return memcpy(&narrow, (const float *)terms + i, size), narrow;
  return memcpy(&wide, (const double *)terms + i, size), wide;
}

IMPEL_INLINE void add_singly(exact_sum *sum, const void *terms, size_t size, size_t count, bool is_marked) {
  uint64_t marks = 0; // in a register
  for (size_t i = 0; i < count; i++) {
    exact_term term = term_of_bits(bits_at(terms, size, i), format_of_size((int)size));
    marks |= term.marks;
    term.marks = 0;
    exact_add(sum, term);
  }
  if (!is_marked) sum->marks |= marks;
}

// In vectors, each addition would wait for the stores of the one before.
#ifndef __clang__
__attribute__((optimize("no-tree-vectorize")))
#endif
static void
add_each(exact_sum *sum, const void *terms, size_t size, size_t count, bool is_marked) {
  if (size == sizeof(float))
    add_singly(sum, terms, sizeof(float), count, false);
  else if (is_marked)
    add_singly(sum, terms, sizeof(double), count, true);
  else
    add_singly(sum, terms, sizeof(double), count, false);
}

IMPEL_BEGIN_SHARED_CODE

// The exponent fields of the largest term, and at most that of the smallest that is not zero.
typedef struct exponents {
  int lowest, highest;
  bool all_are_negative, all_are_zero;
} exponents;

// It compares the high words of doubles, since AVX2 has no minimum of 64 bits.
IMPEL_INLINE exponents survey(const void *terms, size_t size, size_t count) {
  uint32_t largest = 0, smallest = UINT32_MAX, signs = UINT32_MAX;
  for (size_t i = 0; i < count; i++) {
    const uint64_t bits = bits_at(terms, size, i);
    const uint32_t high = (uint32_t)(size == sizeof(float) ? bits : bits >> 32);
    const uint32_t magnitude = high << 1 | (size == sizeof(double) && (uint32_t)bits != 0);
    largest = magnitude > largest ? magnitude : largest;
    smallest = magnitude - 1 < smallest ? magnitude - 1 : smallest;
    signs &= high;
  }
  const float_format format = format_of_size((int)size);
  const int shift = 32 - (format.bits - format.digits);
  return (exponents){(int)((smallest + 1) >> shift), (int)(largest >> shift), signs >> 31, largest == 0};
}

// Adds what lies in the window whose upper unit is at `unit`. With `rests`, it leaves there what lies below.
IMPEL_INLINE void add_window(exact_sum *sum, double *rests, const void *terms, size_t size, size_t count, int unit) {
  const long long rounders[2] = {rounder_bits(unit), rounder_bits(unit - WINDOW_STEP)};
  double upper, lower;
  memcpy(&upper, &rounders[0], sizeof upper);
  memcpy(&lower, &rounders[1], sizeof lower);
  uint64_t upper_total = 0, lower_total = 0;
  for (size_t first = 0; first < count; first += STRIP_TERMS) {
    const size_t end = count - first < STRIP_TERMS ? count : first + STRIP_TERMS;
    for (size_t byte = 0; terms != rests && byte < STRIP_TERMS * size; byte += CACHE_LINE)
      prefetch_ahead(terms, (BLOCK_TERMS + first) * size + byte);
    for (size_t i = first; i < end; i++) {
      const double term = size == sizeof(float) ? ((const float *)terms)[i] : ((const double *)terms)[i];
      const double high = term + upper, rest = term - (high - upper), low = rest + lower;
      upper_total += bits_at(&high, sizeof high, 0);
      lower_total += bits_at(&low, sizeof low, 0);
      if (rests) rests[i] = rest - (low - lower);
    }
  }
  exact_add(sum, term_of_integer((long long)(upper_total - count * (uint64_t)rounders[0]), unit));
  exact_add(sum, term_of_integer((long long)(lower_total - count * (uint64_t)rounders[1]), unit - WINDOW_STEP));
}

// The terms go singly if the windows would be too many, or would leave the normal doubles, or if this thread's modes
// forbid them.
IMPEL_INLINE void add_block(exact_sum *sum, const void *terms, size_t size, size_t count) {
  const float_format format = format_of_size((int)size);
  const exponents span = survey(terms, size, count);
  sum->marks |= span.all_are_negative ? MARK_MINUS : MARK_PLUS;
  if (span.all_are_zero) return;
  const int top = unit_above(span.highest, format), bottom = lowest_position(format) + span.lowest - (span.lowest > 0);
  const int windows = (top - bottom + WINDOW_STEP * 3 - 1) / (2 * WINDOW_STEP);
  if (!rounds_to_nearest() || (span.lowest == 0 && !reads_subnormals()) ||
      span.highest == largest_exponent_field(format) || top > HIGHEST_WINDOW_UNIT || bottom < 3 * WINDOW_STEP ||
      windows > MOST_WINDOWS) {
    sum->marks |= MARKS_OF_LIMBS;
    add_each(sum, terms, size, count, span.highest < largest_exponent_field(format));
  } else if (windows <= 1) {
    add_window(sum, NULL, terms, size, count, top);
  } else {
    double rests[BLOCK_TERMS];
    add_window(sum, rests, terms, size, count, top);
    for (int k = 1; k < windows; k++) add_window(sum, rests, rests, sizeof *rests, count, top - 2 * WINDOW_STEP * k);
  }
}

IMPEL_INLINE void add_blocks(exact_sum *sum, const char *terms, size_t size, size_t count) {
  for (size_t done = 0; done < count; done += BLOCK_TERMS) {
    const size_t length = count - done < BLOCK_TERMS ? count - done : BLOCK_TERMS;
    if (length < FEWEST_VECTOR_TERMS)
      add_each(sum, terms + done * size, size, length, false);
    else
      add_block(sum, terms + done * size, size, length);
  }
}

#define DEFINE_LEVEL(level, TARGET)                                                              \
  TARGET static void add_##level(exact_sum *sum, const void *terms, size_t size, size_t count) { \
    if (size == sizeof(float))                                                                   \
      add_blocks(sum, terms, sizeof(float), count);                                              \
    else                                                                                         \
      add_blocks(sum, terms, sizeof(double), count);                                             \
  }
DEFINE_LEVEL(portable, )
#ifdef __x86_64__
DEFINE_LEVEL(avx2, IMPEL_TARGET_avx2)
DEFINE_LEVEL(avx512, IMPEL_TARGET_avx512)
#endif

IMPEL_END_SHARED_CODE

void exact_add_all(exact_sum *sum, const void *terms, size_t size, size_t count) {
  void (*add)(exact_sum *, const void *, size_t, size_t) = add_portable;
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2) add = simd_level() == IMPEL_SIMD_AVX2 ? add_avx2 : add_avx512;
#endif
  add(sum, terms, size, count);
}
