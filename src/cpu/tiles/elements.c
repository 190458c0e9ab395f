#include "cpu/tiles/elements.h"

#include "cpu/runtime/simd.h"

#include <impel/detail/declare.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Either side of a move. Element i lies at base + step * (positions ? positions[i] : i).
typedef struct spread {
  char *base;
  int64_t step;
  const int64_t *positions;
} spread;

typedef enum listed_side { NEITHER_LISTED, SOURCE_LISTED, TARGET_LISTED } listed_side;

enum { SEARCHED_AT_ONCE = 64, WRITE_AHEAD = 32, READ_AHEAD_BYTES = 4096 };

IMPEL_BEGIN_SHARED_CODE

IMPEL_INLINE void move_each(spread to, spread from, listed_side listed, size_t size, size_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < (int64_t)count; i++) {
    // Stores leave the core in order, so without this few of their misses overlap.
    if (listed == TARGET_LISTED && i + WRITE_AHEAD < (int64_t)count)
      __builtin_prefetch(to.base + to.step * to.positions[i + WRITE_AHEAD], 1, 2);
    copy_element(to.base + to.step * (listed == TARGET_LISTED ? to.positions[i] : i),
                 from.base + from.step * (listed == SOURCE_LISTED ? from.positions[i] : i), size);
  }
}

// With a constant size, each move is an instruction or two.
IMPEL_INLINE void move_by_size(spread to, spread from, listed_side listed, size_t size, size_t count) {
  switch (size) {
  case 1: move_each(to, from, listed, 1, count); break;
  case 2: move_each(to, from, listed, 2, count); break;
  case 4: move_each(to, from, listed, 4, count); break;
  case 8: move_each(to, from, listed, 8, count); break;
  case 16: move_each(to, from, listed, 16, count); break;
  default: move_each(to, from, listed, size, count);
  }
}

// Doubles what is filled until it is a few pages, and goes on from there, so that the source stays in the cache.
static void fill(char *to, const void *value, size_t size, size_t count) {
  enum { FILLED_ONE_BY_ONE = 32, SOURCE_BYTES = 8 << 10 };
  const size_t started = count < FILLED_ONE_BY_ONE ? count : FILLED_ONE_BY_ONE;
  move_by_size((spread){to, (int64_t)size, NULL}, (spread){(char *)value, 0, NULL}, NEITHER_LISTED, size, started);
  for (size_t filled = started * size, source = filled, all = count * size; filled < all;) {
    const size_t more = all - filled < source ? all - filled : source;
    memcpy(to + filled, to, more);
    filled += more;
    if (source < SOURCE_BYTES) source = filled;
  }
}

// With constant steps too, the loop becomes vector shuffles.
IMPEL_INLINE void copy_backwards(char *to, const char *last, size_t size, size_t count) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * size, last - i * size, size);
}

static void reverse(char *to, const char *last, size_t size, size_t count) {
  if (size == sizeof(uint32_t))
    copy_backwards(to, last, sizeof(uint32_t), count);
  else
    copy_backwards(to, last, sizeof(uint64_t), count);
}

IMPEL_INLINE void copy_every_other(char *to, const char *from, size_t size, size_t count) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + 2 * i * size, size);
}

IMPEL_INLINE void copy_by_turns(char *to, const char *first, const char *second, size_t size, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t a, b;
    memcpy(&a, first + i * size, size);
    memcpy(&b, second + i * size, size);
    memcpy(to + 2 * i * size, &a, size);
    memcpy(to + (2 * i + 1) * size, &b, size);
  }
}

void interleave_words(void *to, const void *first, const void *second, size_t size, size_t count) {
  if (size == sizeof(uint32_t))
    copy_by_turns(to, first, second, sizeof(uint32_t), count);
  else
    copy_by_turns(to, first, second, sizeof(uint64_t), count);
}

void copy_strided(void *to, int64_t to_step, const void *from, int64_t from_step, size_t size, size_t count) {
  const bool reverses_words = count > 0 && to_step == -from_step && is_word_size(size);
  const int64_t last = (int64_t)count - 1;
  if (from_step == 0 && to_step == (int64_t)size)
    fill(to, from, size, count);
  else if (reverses_words && to_step == (int64_t)size)
    reverse(to, from, size, count);
  else if (reverses_words && from_step == (int64_t)size)
    reverse((char *)to + last * to_step, (const char *)from + last * from_step, size, count);
  else if (size == sizeof(uint32_t) && to_step == (int64_t)size && from_step == 2 * to_step)
    copy_every_other(to, from, sizeof(uint32_t), count);
  else
    move_by_size((spread){to, to_step, NULL}, (spread){(char *)from, from_step, NULL}, NEITHER_LISTED, size, count);
}

IMPEL_INLINE void swap_each(char *restrict a, int64_t a_step, char *restrict b, int64_t b_step, size_t size,
                            size_t count) {
  for (int64_t i = 0; i < (int64_t)count; i++) {
    uint64_t from_a, from_b;
    memcpy(&from_a, a + i * a_step, size);
    memcpy(&from_b, b + i * b_step, size);
    memcpy(a + i * a_step, &from_b, size);
    memcpy(b + i * b_step, &from_a, size);
  }
}

// `b` is contiguous, and `a` too or else reversed.
IMPEL_INLINE void swap_streams(char *a, int64_t a_step, char *b, int64_t size, size_t count) {
  enum { STRIP_BYTES = 4 * CACHE_LINE };
  const size_t strip = STRIP_BYTES / (size_t)size;
  for (; count >= strip; count -= strip, a += a_step * (int64_t)strip, b += STRIP_BYTES) {
    for (size_t ahead = READ_AHEAD_BYTES; ahead < READ_AHEAD_BYTES + STRIP_BYTES; ahead += CACHE_LINE) {
      prefetch_ahead(a, a_step > 0 ? ahead : -ahead);
      prefetch_ahead(b, ahead);
    }
    swap_each(a, a_step, b, size, (size_t)size, strip);
  }
  swap_each(a, a_step, b, size, (size_t)size, count);
}

IMPEL_INLINE void swap_by_steps(char *a, int64_t a_step, char *b, int64_t b_step, int64_t size, size_t count) {
  if (a_step == size && b_step == size)
    swap_streams(a, size, b, size, count);
  else if (a_step == -size && b_step == size)
    swap_streams(a, -size, b, size, count);
  else
    swap_each(a, a_step, b, b_step, (size_t)size, count);
}

void swap_words(void *a, int64_t a_step, void *b, int64_t b_step, size_t size, size_t count) {
  if (size == sizeof(uint32_t))
    swap_by_steps(a, a_step, b, b_step, sizeof(uint32_t), count);
  else
    swap_by_steps(a, a_step, b, b_step, sizeof(uint64_t), count);
}

void gather(void *to, const void *from, int64_t from_step, const int64_t *positions, size_t size, size_t count) {
  move_by_size((spread){to, (int64_t)size, NULL}, (spread){(char *)from, from_step, positions}, SOURCE_LISTED, size,
               count);
}

void scatter(void *to, int64_t to_step, const int64_t *positions, const void *from, int64_t from_step, size_t size,
             size_t count) {
  move_by_size((spread){to, to_step, positions}, (spread){(char *)from, from_step, NULL}, TARGET_LISTED, size, count);
}

IMPEL_INLINE size_t find_word(const char *elements, const void *wanted, size_t size, size_t count) {
  size_t at = 0;
  // Whole groups are tested without a branch.
  for (; at + SEARCHED_AT_ONCE <= count; at += SEARCHED_AT_ONCE) {
    unsigned matches = 0;
    for (size_t i = 0; i < SEARCHED_AT_ONCE; i++) {
      uint32_t a[2] = {0}, b[2] = {0};
      memcpy(a, elements + (at + i) * size, size);
      memcpy(b, wanted, size);
      matches += ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0;
    }
    if (matches > 0) break;
  }
  while (at < count && memcmp(elements + at * size, wanted, size) != 0) at++;
  return at;
}

size_t find_element(const void *elements, const void *wanted, size_t size, size_t count) {
  switch (size) {
  case 1: {
    const char *found = memchr(elements, *(const unsigned char *)wanted, count);
    return found ? (size_t)(found - (const char *)elements) : count;
  }
  case 2: return find_word(elements, wanted, 2, count);
  case 4: return find_word(elements, wanted, 4, count);
  default: return find_word(elements, wanted, 8, count);
  }
}

size_t find_bad_index(const int64_t *indices, int64_t limit, size_t count) {
  uint64_t signs = 0;
  for (size_t i = 0; i < count; i++) signs |= (uint64_t)indices[i] | ((uint64_t)limit - 1 - (uint64_t)indices[i]);
  if (signs <= INT64_MAX) return count;
  size_t at = 0;
  while (at < count && (uint64_t)indices[at] < (uint64_t)limit) at++;
  return at;
}

void write_sequence(int64_t *to, int64_t first, int64_t step, size_t count) {
  uint64_t value = (uint64_t)first;
  for (size_t i = 0; i < count; i++, value += (uint64_t)step) to[i] = (int64_t)value;
}

void write_narrow_sequence(uint32_t *to, uint32_t first, uint32_t step, size_t count) {
  for (size_t i = 0; i < count; i++, first += step) to[i] = first;
}

// Unflagged elements go to a sink, so there is no branch to mispredict and no write to their places.
IMPEL_INLINE void fill_each_flagged(char *to, int64_t step, const void *value, const unsigned char *flags, size_t size,
                                    size_t count) {
  uint64_t sink, word = 0;
  memcpy(&word, value, size);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++, to += step) {
    const uintptr_t chosen = -(uintptr_t)flags[i];
    memcpy((void *)((uintptr_t)&sink ^ (chosen & ((uintptr_t)&sink ^ (uintptr_t)to))), &word, size);
  }
}

#ifdef __x86_64__
// Fills whole vectors by masked stores, and returns how many elements those cover.
IMPEL_TARGET_avx2 static size_t fill_flagged_avx2(char *to, const void *value, const unsigned char *flags, size_t size,
                                                  size_t count) {
  const bool is_wide = size == sizeof(uint64_t);
  const size_t lanes = sizeof(__m256i) / size;
  const __m256i words =
      is_wide ? _mm256_broadcastq_epi64(_mm_loadu_si64(value)) : _mm256_broadcastd_epi32(_mm_loadu_si32(value));
  size_t done = 0;
  for (; done + lanes <= count; done += lanes, to += sizeof words) {
    const __m256i zero = _mm256_setzero_si256();
    const __m256i mask = is_wide ? _mm256_sub_epi64(zero, _mm256_cvtepu8_epi64(_mm_loadu_si32(flags + done)))
                                 : _mm256_sub_epi32(zero, _mm256_cvtepu8_epi32(_mm_loadu_si64(flags + done)));
    prefetch_ahead(to, READ_AHEAD_BYTES);
    _mm256_maskstore_epi32((int *)(void *)to, mask, words);
  }
  return done;
}
#endif

void fill_flagged(void *to, int64_t step, const void *value, const unsigned char *flags, size_t size, size_t count) {
#ifdef __x86_64__
  if (step == (int64_t)size && simd_level() >= IMPEL_SIMD_AVX2) {
    const size_t done = fill_flagged_avx2(to, value, flags, size, count);
    to = (char *)to + done * size, flags += done, count -= done;
  }
#endif
  if (size == sizeof(uint32_t))
    fill_each_flagged(to, step, value, flags, sizeof(uint32_t), count);
  else
    fill_each_flagged(to, step, value, flags, sizeof(uint64_t), count);
}

size_t list_flagged(int64_t *positions, int64_t first, const unsigned char *flags, size_t count) {
  size_t listed = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    positions[listed] = first + (int64_t)i;
    listed += flags[i] != 0;
  }
  return listed;
}

void flip_flags(unsigned char *flags, size_t count) {
  for (size_t i = 0; i < count; i++) flags[i] ^= 1;
}

IMPEL_END_SHARED_CODE
