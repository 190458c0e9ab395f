#include "cpu/sort/vector/quick_sort.h"

#include "cpu/sort/vector/network.h"
#include "cpu/sort/vector/words.h"

#include <string.h>

enum {
  LONGEST_UNSPLIT = 4096, // up to here, a network that is twice as long costs less than a split
  FEWEST_SAMPLES = 16,
  MOST_PIVOT_SAMPLES = 256,
  KEYS_FOR_SQUARED_SAMPLES = 32,
  LOPSIDED = 16,     // a split that leaves less than one key in this many on one side is a setback
  MOST_SETBACKS = 8, // after these the bounds are halved, which ends within 32 splits whatever the keys
};

static const uint32_t SIGN = UINT32_C(1) << 31;

typedef struct sample {
  _Alignas(CACHE_LINE) uint32_t ranks[MOST_PIVOT_SAMPLES]; // in order
  size_t count;
} sample;

// One key from each of some equal parts, at a scrambled place, so that no period in the keys misleads it.
static void draw_sample(sample *drawn, const sorter *sort, stretch from) {
  _Alignas(CACHE_LINE) uint32_t keys[MOST_PIVOT_SAMPLES], ranks[MOST_PIVOT_SAMPLES];
  size_t count = FEWEST_SAMPLES;
  while (count < MOST_PIVOT_SAMPLES && (int64_t)(count * count) * KEYS_FOR_SQUARED_SAMPLES < from.count) count *= 4;
  const uint64_t gap = (uint64_t)from.count / count;
  uint32_t scrambled = (uint32_t)from.count;
  for (size_t i = 0; i < count; i++) {
    scrambled = scrambled * 1664525 + 1013904223;
    const uint64_t within = (uint64_t)scrambled * (uint32_t)gap >> 32;
    memcpy(&keys[i], key_at(sort, from.begin + (int64_t)(i * gap + within)), sizeof *keys);
  }
  ranks_to_windows(sort->layout.parts, (const char *)keys, count, (rank_window){0, UINT32_MAX, 0}, ranks);
  network_sort(drawn->ranks, ranks, count);
  drawn->count = count;
}

static size_t count_repeats(const sample *drawn) {
  size_t repeats = 0;
  for (size_t i = 1; i < drawn->count; i++) repeats += drawn->ranks[i] == drawn->ranks[i - 1];
  return repeats;
}

// If the chosen key is also the largest in the sample, the pivot lies just below it.
static uint64_t pivot_in(const sample *drawn, bounded all, fraction lower) {
  if (all.keys.setbacks > MOST_SETBACKS) return all.ranks.low + (all.ranks.high - all.ranks.low) / 2;
  const uint32_t rank = drawn->ranks[drawn->count * (size_t)lower.numerator / (size_t)lower.denominator];
  return rank - (rank == drawn->ranks[drawn->count - 1] && rank > all.ranks.low);
}

uint64_t choose_pivot(const sorter *sort, bounded all, fraction lower) {
  sample drawn;
  draw_sample(&drawn, sort, all.keys);
  return pivot_in(&drawn, all, lower);
}

// Floats compare with a positive one as signed integers, and with a negative one as unsigned integers in reverse.
int64_t split_keys(const sorter *sort, stretch keys, uint64_t pivot) {
  const key_part *part = sort->layout.parts;
  split_rule rule = {.flip = (uint32_t)part->flip};
  ranks_to_keys(part, (char *)&rule.pivot, 1, pivot, &(uint32_t){0});
  rule.flip ^= part->form != FORM_FLOAT ? SIGN : (rule.pivot ^ rule.flip) & SIGN ? ~SIGN : 0;
  return (int64_t)sort->split(key_at(sort, keys.begin), (size_t)keys.count, rule);
}

bounded side_of(bounded all, uint64_t pivot, int64_t lower_count, bool is_upper) {
  const int64_t upper_count = all.keys.count - lower_count;
  const int setbacks = all.keys.setbacks + (smaller(lower_count, upper_count) < all.keys.count / LOPSIDED);
  return is_upper
             ? (bounded){{all.keys.begin + lower_count, upper_count, 0, setbacks}, {pivot + 1, all.ranks.high, false}}
             : (bounded){{all.keys.begin, lower_count, 0, setbacks}, {all.ranks.low, pivot, false}};
}

static int varying_bits(bounded all) { return bit_width(all.ranks.high - all.ranks.low); }

// Keys that repeat are split further than others, since a side of equal ones needs no more work.
bool try_split(const sorter *sort, bounded *lower, bounded *upper) {
  const stretch keys = lower->keys;
  if (varying_bits(*lower) == 0 || keys.count < FEWEST_SPLIT) return false;
  if (keys.count <= sort->capacity && suits_counting((size_t)keys.count, varying_bits(*lower))) return false;
  sample drawn;
  draw_sample(&drawn, sort, keys);
  const size_t repeats = count_repeats(&drawn);
  if (keys.count <= LONGEST_UNSPLIT && repeats <= drawn.count / 2) return false;
  if (repeats == drawn.count - 1)
    lower->ranks = ranks_bound(sort->layout.parts, key_at(sort, keys.begin), (size_t)keys.count);
  if (varying_bits(*lower) == 0) return false;

  const uint64_t pivot = pivot_in(&drawn, *lower, (fraction){1, 2});
  const int64_t lower_count = split_keys(sort, keys, pivot);
  *upper = side_of(*lower, pivot, lower_count, true);
  *lower = side_of(*lower, pivot, lower_count, false);
  return true;
}

static void sort_as_words(const sorter *sort, const worker *self, bounded all) {
  if (varying_bits(all) == 0 || all.keys.count < 2) return;
  const key_part *part = &sort->layout.parts[all.keys.part];
  const word_buffers room = {worker_buffer(self, sort->front), worker_buffer(self, sort->back)};
  const size_t count = (size_t)all.keys.count;
  char *keys = key_at(sort, all.keys.begin);
  ranks_to_windows(part, keys, count, (rank_window){all.ranks.low, all.ranks.high, 0}, room.words);
  ranks_to_keys(part, keys, count, all.ranks.low, words_sort(room, count, varying_bits(all)));
}

// Only the shorter side is a recursion, so the stack stays shallow.
static void split_and_sort(const sorter *sort, const worker *self, bounded rest) {
  for (bounded upper; try_split(sort, &rest, &upper);) {
    const bool upper_is_longer = upper.keys.count > rest.keys.count;
    split_and_sort(sort, self, upper_is_longer ? rest : upper);
    if (upper_is_longer) rest = upper;
  }
  sort_as_words(sort, self, rest);
}

void quick_sort(const sorter *sort, const worker *self, bounded all) {
  (sort->split && all.keys.count > LONGEST_UNSPLIT ? split_and_sort : sort_as_words)(sort, self, all);
}
