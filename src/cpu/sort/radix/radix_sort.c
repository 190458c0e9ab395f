// Sorts built-in keys by their ranks. Only the bits in which the keys at hand differ are ever looked at.
#include "cpu/sort/sorter.h"

#include "cpu/sort/radix/radix_plan.h"
#include "cpu/sort/vector/quick_sort.h"
#include "cpu/sort/vector/words.h"

#include <string.h>

enum {
  WINDOW_BITS = 32,
  CROWDED_COUNT = 512,     // fewer keys leave few ties anyway
  CROWDED_BITS = 60,       // a range of over a hundred exponents, or both signs
  MANY_TIES = 8,           // in a tile
  TIE_TILE = BATCH_LENGTH, // windows that are searched for ties at once
  KEYS_FOR_A_RARE_TIE = 12,
  STEPS_FOR_A_RARE_TIE = 2,
};

static void sort_piece(const sorter *sort, const worker *self, stretch piece);

static void sort_few(const sorter *sort, const worker *self, stretch piece) {
  const key_part *part = &sort->layout.parts[piece.part];
  uint32_t origins[FEW_KEYS];
  ranks_order_few(part, key_at(sort, piece.begin), (size_t)piece.count, origins);
  permute_piece(sort, piece, origins, UINT32_MAX, worker_buffer(self, sort->back));
  if (piece.part + 1 == sort->part_count) return;

  const int64_t end = piece.begin + piece.count;
  for (stretch ties = {.begin = piece.begin, .part = piece.part + 1}; ties.begin < end; ties.begin += ties.count) {
    const uint64_t rank = rank_of(part, key_at(sort, ties.begin));
    ties.count = 1;
    while (ties.begin + ties.count < end && rank_of(part, key_at(sort, ties.begin + ties.count)) == rank) ties.count++;
    sort_piece(sort, self, ties);
  }
}

static size_t count_ties(const uint32_t *windows, size_t count) {
  uint32_t ties = 0;
#pragma omp simd reduction(+ : ties)
  for (size_t i = 0; i < count; i++) ties += windows[i] == windows[i + 1];
  return ties;
}

static unsigned survey(const sorter *sort, stretch keys) {
  return ranks_survey(&sort->layout.parts[keys.part], key_at(sort, keys.begin), (size_t)keys.count);
}

// Writes the windows of some keys, with the number of each one's segment on top if there are `groups`.
static void make_words(const sorter *sort, stretch keys, rank_window window, const uint32_t *groups, uint32_t *words) {
  ranks_to_windows(&sort->layout.parts[keys.part], key_at(sort, keys.begin), (size_t)keys.count, window, words);
  if (!groups) return;
  const int shift = bit_width(last_window(window));
#pragma omp simd
  for (int64_t i = 0; i < keys.count; i++) words[i] |= groups[i] << shift;
}

// Finds the part of a tile whose ties need no sorting, because the tile is in order already. That is common if keys
// repeat. The first and the last run of ties are left out, since they may reach into other tiles.
static interval find_settled(const sorter *sort, stretch tile, const uint32_t *windows) {
  interval inner = {0, tile.count};
  if (tile.part + 1 < sort->part_count || count_ties(windows, (size_t)tile.count) < MANY_TIES ||
      survey(sort, tile) & SEEN_FALL)
    return (interval){0, 0};
  while (inner.begin < tile.count && windows[inner.begin] == windows[0]) inner.begin++;
  while (inner.end > inner.begin && windows[inner.end - 1] == windows[tile.count]) inner.end--;
  return inner;
}

// Adds the ties among some positions of a tile to the open run, which is sorted before the next one opens.
static void follow_ties(const sorter *sort, const worker *self, stretch *run, int64_t first, const uint32_t *windows,
                        interval among) {
  enum { STRIDE = 16 };
  for (int64_t i = among.begin; i < among.end; i++) {
    while (i % STRIDE == 0 && i + STRIDE < among.end && count_ties(windows + i, STRIDE) == 0) i += STRIDE;
    if (windows[i] != windows[i + 1]) continue;
    if (first + i >= run->begin + run->count) {
      sort_piece(sort, self, *run);
      run->begin = first + i;
    }
    run->count = first + i + 2 - run->begin;
  }
}

// Sorts each run of keys that their words did not tell apart. With `groups` the piece is a single tile.
static void sort_ties(const sorter *sort, const worker *self, stretch piece, rank_window window,
                      const uint32_t *groups) {
  const int64_t end = piece.begin + piece.count;
  stretch run = {.part = piece.part + (window.shift == 0)};
  for (int64_t first = piece.begin; first < end - 1; first += TIE_TILE) {
    uint32_t windows[TIE_TILE + 1];
    const int64_t count = smaller(TIE_TILE, end - 1 - first);
    make_words(sort, (stretch){.begin = first, .count = count + 1, .part = piece.part}, window, groups, windows);
    const interval settled = find_settled(sort, (stretch){.begin = first, .count = count, .part = piece.part}, windows);
    follow_ties(sort, self, &run, first, windows, (interval){0, settled.begin});
    follow_ties(sort, self, &run, first, windows, (interval){settled.end, count});
  }
  sort_piece(sort, self, run);
}

// The words start in `back` and their tags end in `front`, so that `back` is free to hold the keys while they move.
static uint32_t *words_of(const sorter *sort, const worker *self) { return worker_buffer(self, sort->back); }

static uint32_t *order_words(const sorter *sort, const worker *self, stretch piece, uint32_t highest) {
  const word_buffers room = {words_of(sort, self), worker_buffer(self, sort->front)};
  const uint32_t *tags = words_order(room, (size_t)piece.count, highest);
  if (tags == room.words) memcpy(room.spare, tags, (size_t)piece.count * sizeof *tags);
  return room.spare;
}

static uint32_t origin_mask(stretch piece) { return (1U << origin_bits((size_t)piece.count)) - 1; }

static void move_by_tags(const sorter *sort, const worker *self, stretch piece, const uint32_t *tags) {
  permute_piece(sort, piece, tags, origin_mask(piece), worker_buffer(self, sort->back));
}

static bool goes_before(const sorter *sort, stretch piece, uint32_t tag, uint32_t other_tag) {
  const char *key = key_at(sort, piece.begin + (tag & origin_mask(piece)));
  const char *other = key_at(sort, piece.begin + (other_tag & origin_mask(piece)));
  for (const key_part *part = sort->layout.parts + piece.part; part < sort->layout.parts + sort->layout.count; part++) {
    const uint64_t rank = rank_of(part, key), other_rank = rank_of(part, other);
    if (rank != other_rank) return rank < other_rank;
  }
  return false;
}

// If few words tie, an insertion sort of their tags spares a second pass over the keys. False if ties are left.
static bool try_breaking_ties(const sorter *sort, const worker *self, stretch piece, uint32_t *tags) {
  uint32_t *ties = worker_buffer(self, sort->back);
  const size_t most = (size_t)piece.count / KEYS_FOR_A_RARE_TIE,
               count = list_tied_tags(ties, tags, (size_t)piece.count, most);
  if (count > most) return false;
  size_t steps_left = STEPS_FOR_A_RARE_TIE * most;
  for (const uint32_t *tie = ties; tie < ties + count; tie++)
    for (uint32_t *pair = tags + *tie;; pair--) {
      if (steps_left-- == 0) return false;
      const uint32_t first = pair[0], second = pair[1];
      const bool swaps = goes_before(sort, piece, second, first);
      pair[swaps] = first;
      pair[!swaps] = second;
      if (pair == tags || (pair[-1] ^ first) > origin_mask(piece) || !swaps) break;
    }
  return true;
}

// Skips the parts in which the keys are equal. False if none is left.
static bool find_varying_part(const sorter *sort, stretch *piece, rank_bounds *bounds) {
  for (; piece->part < sort->layout.count; piece->part++) {
    *bounds = ranks_bound(&sort->layout.parts[piece->part], key_at(sort, piece->begin), (size_t)piece->count);
    if (bounds->low != bounds->high) return true;
  }
  return false;
}

// If the keys can be rebuilt from their ranks, it sorts the ranks alone.
static bool try_sorting_ranks(const sorter *sort, const worker *self, stretch piece, rank_bounds bounds) {
  const key_part *part = &sort->layout.parts[piece.part];
  const int bits = bit_width(bounds.high - bounds.low);
  if (sort->column_count > 1 || !is_whole_key(part) || bounds.is_lossy || bits > WINDOW_BITS) return false;
  quick_sort(sort, self, (bounded){piece, bounds});
  return true;
}

// Whether many sampled keys differ only in the low `bits` of their windows, and few are wholly equal.
static bool samples_collide(const sorter *sort, stretch piece, rank_window window, int bits) {
  enum { SAMPLES = 64, SLOT_BITS = 7, MANY_COLLISIONS = 3 };
  uint32_t words[SAMPLES], latest[1 << SLOT_BITS] = {0};
  key_part spaced = sort->layout.parts[piece.part];
  spaced.key_size *= (uint16_t)smaller(piece.count / SAMPLES, UINT16_MAX / MAX_SORTED_BYTES);
  ranks_to_windows(&spaced, key_at(sort, piece.begin), SAMPLES, window, words);
  int collisions = 0, repeats = 0;
  for (const uint32_t *word = words; word < words + SAMPLES; word++) {
    uint32_t *slot = &latest[(*word >> bits) * UINT32_C(0x9e3779b9) >> (WINDOW_BITS - SLOT_BITS)]; // Fibonacci hashing
    collisions += (*slot ^ *word) - 1 < (1U << bits) - 1;
    repeats += *slot == *word;
    *slot = *word;
  }
  return collisions >= MANY_COLLISIONS + 2 * repeats;
}

// Some keys, such as doubles of many exponents, leave many ties in their leading bits. This first sorts such keys by
// the bits that follow. It returns the window that is in order once the leading bits are sorted too.
static rank_window presort_crowded(const sorter *sort, const worker *self, stretch piece, rank_window leading) {
  const rank_window both = window_between(leading.low, leading.high, WINDOW_BITS);
  const int bits = leading.shift - both.shift;
  if (piece.count <= CROWDED_COUNT || bits == 0) return leading;
  const bool spans_exponents =
      sort->layout.parts[piece.part].form == FORM_DOUBLE && bit_width(leading.high - leading.low) >= CROWDED_BITS;
  if (!spans_exponents && !samples_collide(sort, piece, both, bits)) return leading;
  uint32_t *words = words_of(sort, self);
  make_words(sort, piece, both, NULL, words);
#pragma omp simd
  for (int64_t i = 0; i < piece.count; i++) words[i] &= (1U << bits) - 1;
  move_by_tags(sort, self, piece, order_words(sort, self, piece, (1U << bits) - 1));
  return both;
}

// Moves the keys into the order of their leading bits, and sorts the ties that are left.
static void sort_by_leading_bits(const sorter *sort, const worker *self, stretch piece, rank_bounds bounds,
                                 const uint32_t *groups) {
  const int group_bits = groups ? bit_width(groups[piece.count - 1]) : 0;
  const rank_window leading = window_between(bounds.low, bounds.high, orderable_bits((size_t)piece.count) - group_bits);
  const rank_window covered = presort_crowded(sort, self, piece, leading);
  make_words(sort, piece, leading, groups, words_of(sort, self));
  const uint32_t last = last_window(leading);
  uint32_t *tags = order_words(sort, self, piece, groups ? groups[piece.count - 1] << bit_width(last) | last : last);
  bool has_ties = covered.shift > 0 || piece.part + 1 < sort->part_count;
  if (has_ties && !groups && covered.shift == leading.shift && sort->layout.is_whole)
    has_ties = !try_breaking_ties(sort, self, piece, tags);
  move_by_tags(sort, self, piece, tags);
  if (has_ties) sort_ties(sort, self, piece, covered, groups);
}

static void sort_piece(const sorter *sort, const worker *self, stretch piece) {
  rank_bounds bounds;
  if (piece.count < 2) return;
  if (piece.count <= FEW_KEYS && piece.part < sort->layout.count) {
    sort_few(sort, self, piece);
  } else if (!find_varying_part(sort, &piece, &bounds)) {
    if (!sort->layout.is_whole) comparison_method.sort_piece(sort, self, piece);
  } else if (!try_sorting_ranks(sort, self, piece, bounds)) {
    sort_by_leading_bits(sort, self, piece, bounds, NULL);
  }
}

// Short segments are sorted as one piece, with the number of the segment as the top of the key.
static void sort_batch(const sorter *sort, const worker *self, const int64_t *offsets, int segment_count) {
  stretch piece = {.begin = offsets[0], .count = offsets[segment_count] - offsets[0]};
  rank_bounds bounds;
  if (piece.count < 2) return;
  if (!find_varying_part(sort, &piece, &bounds)) {
    if (!sort->layout.is_whole) comparison_method.sort_batch(sort, self, offsets, segment_count);
    return;
  }
  uint8_t starts[BATCH_LENGTH + 1] = {0};
  for (int s = 1; s < segment_count; s++) starts[offsets[s] - piece.begin] = 1;
  uint32_t groups[BATCH_LENGTH], group = groups[0] = 0;
  for (int64_t i = 1; i < piece.count; i++) groups[i] = group += starts[i];
  sort_by_leading_bits(sort, self, piece, bounds, groups);
}

const sort_method radix_method = {sort_piece, sort_batch, survey, plan_by_ranks, classify_by_ranks};
