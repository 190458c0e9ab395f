#include "algorithms/tables/dense.h"

#include "algorithms/parts/compare.h"
#include "algorithms/tables/flatten.h"
#include "range/lookup.h"

enum {
  WORD_BITS = 32,
  MOST_KEYS = 1 << 25, // the positions of more would be scattered too slowly
};

static int64_t pairs_for(int64_t words, int64_t distinct) { return 1 + words + divide_up(distinct, 2); }

// Buckets take two pairs for each key.
static bool is_compact(int64_t words, int64_t distinct) { return pairs_for(words, distinct) <= 2 * distinct; }

// The highest hash is in the high half, and the lowest in the low half. A long hash gives the widest bounds.
IMPEL_MAP(uint64_t, bounds_of_hash, (uint64_t hash),
          { return hash >> 32 ? (uint64_t)UINT32_MAX << 32 : hash << 32 | hash; });
IMPEL_OP(uint64_t, joined_bounds, (uint64_t a, uint64_t b),
         { return (a > b ? a : b) >> 32 << 32 | (uint32_t)((uint32_t)a < (uint32_t)b ? a : b); });

// Three passes read the keys, so lazy ones are stored first, and all keys of a type share the passes' kernels.
// Impure keys must be read only once, which the buckets may still have to do.
hash_window window_of(call *c, const open_table *table, view *keys) {
  if (keys->length == 0 || keys->length > MOST_KEYS || !view_is_pure(keys)) return (hash_window){0};
  view *hashes = view_hashes(c, table, contiguous(c, keys));
  const view *result = view_scalar(c, HASH_TYPE);
  RUN(c, reduce, .result = result, .in = VIEW_OF(c, LIBRARY_FUNCTION(c, bounds_of_hash), hashes),
      .op = LIBRARY_FUNCTION(c, joined_bounds));
  const uint64_t bounds = (uint64_t)fetch_scalar(c, result);
  const uint32_t lowest = (uint32_t)bounds, words = ((uint32_t)(bounds >> 32) - lowest) / WORD_BITS + 1;
  return (hash_window){lowest, is_compact(words, hashes->length) ? words : 0, hashes};
}

// Both effects read first, so that the repeats of a key do not queue up for one word.
IMPEL_EFFECT_WITH(mark_hash, (impel_writable_span bits; uint32_t lowest;), (uint64_t hash), {
  const uint32_t offset = (uint32_t)hash - env.lowest, bit = 1U << offset % 32;
  if (!(impel_at(uint32_t, env.bits, offset / 32) & bit))
    impel_atomic_or(&impel_at(uint32_t, env.bits, offset / 32), bit);
});

IMPEL_EFFECT_WITH(place_position, (impel_writable_span pairs; uint32_t lowest, words; bool repeats;),
                  (uint64_t hash, uint32_t position), {
                    const uint32_t offset = (uint32_t)hash - env.lowest;
                    const uint32_t rank =
                        impel_dense_rank(impel_at(impel_dense_pair, env.pairs, 1 + offset / 32), offset);
                    uint32_t *slot = &impel_at(impel_dense_pair, env.pairs, 1 + env.words + rank / 2).halves[rank % 2];
                    if (position == 0)
                      impel_at(impel_dense_pair, env.pairs, 0) = (impel_dense_pair){{env.lowest, env.words}};
                    if (!env.repeats)
                      *slot = position;
                    else if (position < *slot)
                      impel_atomic_min(slot, position);
                  });

// A word's count of bits is in the high half. The scan adds those up, and keeps the word itself in the low half.
IMPEL_MAP(uint64_t, counted_word, (uint32_t bits), { return (uint64_t)__builtin_popcount(bits) << 32 | bits; });
IMPEL_OP(uint64_t, add_counts, (uint64_t a, uint64_t b), { return (a >> 32 << 32) + b; });

dense_plan plan_dense_table(call *c, hash_window window) {
  view *hashes = window.hashes;
  view *bits = copy_of(c, view_constant(c, type_of_kind(IMPEL_KIND_UINT32), &(uint32_t){0}, window.words));
  const impel_span span = span_of_view(bits);
  RUN(c, copy,
      .in = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, mark_hash, {span.length, span.memory}, window.lowest), hashes));
  const view *total = view_scalar(c, HASH_TYPE);
  RUN(c, reduce, .result = total, .in = VIEW_OF(c, LIBRARY_FUNCTION(c, counted_word), bits),
      .op = LIBRARY_FUNCTION(c, add_counts));
  const int64_t distinct = c->is_rehearsal ? hashes->length : fetch_scalar(c, total) >> WORD_BITS;
  const bool suits = varied(c, c->is_rehearsal || is_compact(window.words, distinct), 1);
  return (dense_plan){window, bits, distinct, suits ? pairs_for(window.words, distinct) : 0};
}

void fill_dense_table(call *c, const dense_plan *plan, view *pairs) {
  const hash_window window = plan->window;
  const bool repeats = varied(c, plan->distinct < window.hashes->length, 1);
  RUN(c, scan, .out = view_slice(c, pairs, 1, 1 + window.words),
      .in = VIEW_OF(c, LIBRARY_FUNCTION(c, counted_word), plan->bits), .op = LIBRARY_FUNCTION(c, add_counts));
  view *positions = view_slice(c, pairs, 1 + window.words, pairs->length);
  if (repeats) assign(c, positions, view_constant(c, HASH_TYPE, &(uint64_t){UINT64_MAX}, positions->length));
  impel_span span = span_of_view(pairs);
  span.memory.element = IMPEL_ELEMENT_CODE(impel_dense_pair);
  const function *place =
      LIBRARY_FUNCTION_WITH(c, place_position, {span.length, span.memory}, window.lowest, window.words, repeats);
  view *numbers = view_as(c, view_sequence(c, 0, 1, window.hashes->length), type_of_kind(IMPEL_KIND_UINT32), "");
  RUN(c, copy, .in = VIEW_OF(c, place, window.hashes, numbers));
}

IMPEL_MAP_WITH(uint64_t, hash_at_offset, (impel_span pairs;), (int64_t offset),
               { return impel_at(impel_dense_pair, env.pairs, 0).halves[0] + (uint64_t)offset; });

view *hashes_in_window(call *c, impel_span pairs) {
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, hash_at_offset, pairs), view_sequence(c, 0, 1, pairs.length * WORD_BITS));
}
