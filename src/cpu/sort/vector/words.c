#include "cpu/sort/vector/words.h"

#include "cpu/runtime/team.h"
#include "cpu/sort/vector/network.h"

#include <impel/detail/preprocess.h>

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
  WORD_BITS = 32,
  MOST_DIGIT_BITS = 12, // the counters and the lines being written should stay in the first cache or near it
  MOST_PASSES = 4,
  FILL = 8,                      // words written at once
  LONGEST_TAGGED_NETWORK = 8192, // longer ones leave too few bits beside the position
  TIE_BITS = 8,                  // an order looks at this many bits beyond those that tell the words apart on average
  MOST_ORDERED_BITS = 23,        // of words too many for one network
  USUAL_GROUP = 215,             // few groups then pass the network of 256
  LONGEST_GROUP = 2048,
  AT_ONCE = 8, // words that are loaded before any is stored, for the reason in columns.c
};
_Static_assert(2 * USUAL_GROUP <= 1 << (WORD_BITS - MOST_ORDERED_BITS), "Tags tell all words of a group apart.");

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
  return count > LONGEST_TAGGED_NETWORK ? MOST_ORDERED_BITS : (origin_bits(count) + TIE_BITS) & ~1;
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

// A word times `scale` has the number of its group in the high half, and its place within the group in the low half.
// Without `tags` this counts the groups. With them it appends a tag of each word to its group.
IMPEL_INLINE void deal(uint32_t *tags, uint32_t *cursors, const uint32_t *words, size_t first, size_t count,
                       uint64_t scale, uint32_t place_mask) {
  uint64_t scaled[AT_ONCE];
  uint32_t positions[AT_ONCE];
  UNROLLED for (size_t i = 0; i < count; i++) scaled[i] = words[first + i] * scale;
  UNROLLED for (size_t i = 0; i < count; i++) positions[i] = cursors[scaled[i] >> WORD_BITS]++;
  if (!tags) return;
  UNROLLED for (size_t i = 0; i < count; i++) {
    tags[positions[i]] = ((uint32_t)scaled[i] & place_mask) | (uint32_t)(first + i);
  }
}

IMPEL_INLINE void deal_all(uint32_t *tags, uint32_t *cursors, const uint32_t *words, size_t count, uint64_t scale) {
  const uint32_t place_mask = UINT32_MAX << origin_bits(count);
  size_t done = 0;
  for (; done + AT_ONCE <= count; done += AT_ONCE) deal(tags, cursors, words, done, AT_ONCE, scale, place_mask);
  for (; done < count; done++) deal(tags, cursors, words, done, 1, scale, place_mask);
}

// Deals the words into groups of neighbouring values, and sorts each by a network. That writes to far fewer places at
// once than a pass by a digit. False if a group is too long.
__attribute__((noinline, nonnull)) static bool try_order_by_groups(const uint32_t *words, uint32_t *tags, size_t count,
                                                                   uint32_t highest) {
  const size_t group_count = count / USUAL_GROUP + 1;
  const uint64_t scale = ((uint64_t)group_count << WORD_BITS) / ((uint64_t)highest + 1);
  counters cursors;
  memset(cursors, 0, group_count * sizeof *cursors);
  deal_all(NULL, cursors, words, count, scale);
  for (uint32_t group = 0, total = 0; group < group_count; group++) {
    const uint32_t length = cursors[group];
    if (length > LONGEST_GROUP) return false;
    cursors[group] = total;
    total += length;
  }
  deal_all(tags, cursors, words, count, scale);
  for (uint32_t group = 0, begin = 0; group < group_count; begin = cursors[group++]) {
    _Alignas(CACHE_LINE) uint32_t unsorted[LONGEST_GROUP], sorted[LONGEST_GROUP];
    const size_t length = cursors[group] - begin;
    if (length < 2) continue;
    network_sort(sorted, memcpy(unsorted, tags + begin, length * sizeof *tags), length);
    memcpy(tags + begin, sorted, length * sizeof *tags);
  }
  return true;
}

uint32_t *words_order(word_buffers in, size_t count, uint32_t highest) {
  const int bits = bit_width(highest), shift = origin_bits(count);
  if (count > LONGEST_TAGGED_NETWORK && bits > MOST_DIGIT_BITS && network_limit() >= LONGEST_GROUP &&
      try_order_by_groups(in.words, in.spare, count, highest))
    return in.spare;
  if (!suits_tagged_network(count, bits)) return order_by_digits(in, count, bits);
#pragma omp simd
  for (uint32_t i = 0; i < (uint32_t)count; i++) in.words[i] = in.words[i] << shift | i;
  network_sort(in.spare, in.words, count);
  return in.spare;
}

#ifdef __x86_64__
// Moves `*done` past the tags that it has looked at.
IMPEL_TARGET_avx2 static size_t list_by_vectors(uint32_t *ties, const uint32_t *tags, size_t count, size_t most,
                                                size_t *done) {
  typedef uint32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
  enum { LANES = sizeof(lanes) / sizeof *tags, STEP = 64 };
  const uint32_t place_mask = UINT32_MAX << origin_bits(count);
  size_t listed = 0, first = 0;
  for (; first + STEP < count && listed <= most; first += STEP) {
    uint64_t tied = 0;
    UNROLLED for (int i = 0; i < STEP; i += LANES) {
      const lanes differences = *(const lanes *)(tags + first + i) ^ *(const lanes *)(tags + first + i + 1);
      tied |= (uint64_t)_mm256_movemask_ps((__m256)((differences & place_mask) == 0)) << i;
    }
    ties[listed] = (uint32_t)(first + _tzcnt_u64(tied)); // a single tie needs no branch
    listed += tied != 0;
    while (tied &= tied - 1) ties[listed++] = (uint32_t)(first + _tzcnt_u64(tied));
  }
  *done = first;
  return listed;
}
#endif

size_t list_tied_tags(uint32_t *ties, const uint32_t *tags, size_t count, size_t most) {
  const int shift = origin_bits(count);
  size_t listed = 0, done = 0;
#ifdef __x86_64__
  if (simd_level() >= IMPEL_SIMD_AVX2) listed = list_by_vectors(ties, tags, count, most, &done);
#endif
  for (; done + 1 < count && listed <= most; done++)
    if ((tags[done] ^ tags[done + 1]) >> shift == 0) ties[listed++] = (uint32_t)done;
  return listed;
}
