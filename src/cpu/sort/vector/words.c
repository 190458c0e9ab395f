#include "cpu/sort/vector/words.h"

#include "cpu/runtime/team.h"
#include "cpu/sort/vector/network.h"

#include <impel/detail/preprocess.h>

#include <string.h>

enum {
  WORD_BITS = 32,
  MOST_DIGIT_BITS = 12, // the counters and the lines being written should stay in the first cache or near it
  MOST_PASSES = 4,
  FILL = 8,                      // words written at once
  LONGEST_TAGGED_NETWORK = 8192, // longer ones leave too few bits beside the position
  TIE_BITS = 8,                  // an order looks at this many bits beyond those that tell the words apart on average
};

typedef uint32_t counters[1 << MOST_DIGIT_BITS];

size_t words_room(size_t count) { return count <= LONGEST_NETWORK ? network_room(count) : count; }

int origin_bits(size_t count) { return bit_width(count - 1); }

// Narrow words take a single pass.
static bool suits_network(size_t count, int bits) { return count <= network_limit() && (size_t)1 << bits > count / 2; }

// Turns counts into the positions where their words start.
static void start_cursors(uint32_t *counts, int bits) {
  const size_t digits = (size_t)1 << bits;
  uint32_t total = 0;
#pragma GCC unroll 4
  for (size_t digit = 0; digit < digits; digit++) {
    const uint32_t count = counts[digit];
    counts[digit] = total;
    total += count;
  }
}

IMPEL_INLINE void count_digits(counters *counts, const uint32_t *words, size_t count, int passes, int digit_bits) {
  const uint32_t mask = (1U << digit_bits) - 1;
  for (int pass = 0; pass < passes; pass++) memset(counts[pass], 0, sizeof(uint32_t) << digit_bits);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    uint32_t word = words[i];
    counts[0][word & mask]++;
    if (passes > 1) counts[1][(word >>= digit_bits) & mask]++;
    if (passes > 2) counts[2][(word >>= digit_bits) & mask]++;
    if (passes > 3) counts[3][word >> digit_bits]++;
  }
  for (int pass = 0; pass < passes; pass++) start_cursors(counts[pass], digit_bits);
}

static void find_cursors(counters *cursors, const uint32_t *words, size_t count, int passes, int digit_bits) {
  switch (passes) {
  case 1: count_digits(cursors, words, count, 1, digit_bits); break;
  case 2: count_digits(cursors, words, count, 2, digit_bits); break;
  case 3: count_digits(cursors, words, count, 3, digit_bits); break;
  default: count_digits(cursors, words, count, MOST_PASSES, digit_bits); break;
  }
}

static word_buffers scatter_by_digit(word_buffers in, size_t count, uint32_t *cursors, int shift, int digit_bits) {
  const uint32_t mask = (1U << digit_bits) - 1;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    const uint32_t word = in.words[i];
    in.spare[cursors[word >> shift & mask]++] = word;
  }
  return (word_buffers){in.spare, in.words};
}

// More counters than words cost more than they save.
static int widest_digit(size_t count) {
  return (int)clamp(bit_width(count) - 1, WORD_BITS / MOST_PASSES, MOST_DIGIT_BITS);
}

// Least significant digit first.
__attribute__((noinline)) static uint32_t *sort_by_digits(word_buffers in, size_t count, int bits) {
  const int passes = (int)parts_needed(bits, widest_digit(count)), digit_bits = (int)parts_needed(bits, passes);
  counters cursors[MOST_PASSES];
  find_cursors(cursors, in.words, count, passes, digit_bits);
  for (int pass = 0; pass < passes; pass++)
    in = scatter_by_digit(in, count, cursors[pass], pass * digit_bits, digit_bits);
  return in.words;
}

// With a few words for each value, counting is all there is to do, and the counters fit in the spare buffer.
static uint32_t *sort_by_counting(word_buffers in, size_t count, int bits) {
  uint32_t *counts = memset(in.spare, 0, sizeof *counts << bits);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) counts[in.words[i]]++;
  size_t end = 0;
  for (uint32_t value = 0; end < count; value++) {
    size_t i = end;
    end += counts[value];
    if (end + FILL > count) {
      for (; i < end; i++) in.words[i] = value;
      continue;
    }
    do { // what goes too far is written over, so short runs need no test
      for (size_t j = 0; j < FILL; j++) in.words[i + j] = value;
    } while ((i += FILL) < end);
  }
  return in.words;
}

uint32_t *words_sort(word_buffers in, size_t count, int bits) {
  if (suits_counting(count, bits)) return sort_by_counting(in, count, bits);
  if (!suits_network(count, bits)) return sort_by_digits(in, count, bits);
  network_sort(in.spare, in.words, count);
  return in.spare;
}

static bool suits_tagged_network(size_t count, int bits) {
  return count <= LONGEST_TAGGED_NETWORK && suits_network(count, bits);
}

int orderable_bits(size_t count) {
  if (suits_tagged_network(count, WORD_BITS)) return WORD_BITS - origin_bits(count);
  return (int)smaller(2 * (int64_t)MOST_DIGIT_BITS, origin_bits(count) + TIE_BITS) & ~1;
}

// The first pass uses up the low digit, and so makes room for the position.
__attribute__((noinline)) static uint32_t *order_by_digits(word_buffers in, size_t count, int bits) {
  const int passes = bits <= widest_digit(count) ? 1 : 2, digit_bits = (int)parts_needed(bits, passes);
  const int shift = origin_bits(count);
  const uint32_t mask = (1U << digit_bits) - 1;
  counters cursors[2];
  find_cursors(cursors, in.words, count, passes, digit_bits);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    const uint32_t word = in.words[i];
    in.spare[cursors[0][word & mask]++] = word >> digit_bits << shift | (uint32_t)i;
  }
  if (passes == 1) return in.spare;
  return scatter_by_digit((word_buffers){in.spare, in.words}, count, cursors[1], shift, digit_bits).words;
}

uint32_t *words_order(word_buffers in, size_t count, int bits) {
  if (!suits_tagged_network(count, bits)) return order_by_digits(in, count, bits);
  const int shift = origin_bits(count);
#pragma omp simd
  for (uint32_t i = 0; i < (uint32_t)count; i++) in.words[i] = in.words[i] << shift | i;
  network_sort(in.spare, in.words, count);
  return in.spare;
}
