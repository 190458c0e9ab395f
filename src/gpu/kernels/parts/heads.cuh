// Where runs start, by Keys and Equal as in `runs`, or by offsets as in `scan_job`. The first element of a run is its
// head.
#pragma once
#include "functions/functions.cuh"
#include "tiles.cuh"

// Whether an element other than the very first is a head.
template <class Same, class Key> INLINE bool differs(Context context, const Key &before, const Key &key) {
  if constexpr (is_present<Same>)
    return !Same::apply(context, before, key);
  else
    return key;
}

template <class V, class Same> INLINE bool is_head(Context context, i64 i) {
  if (i == 0) return true;
  if constexpr (!is_present<V>)
    return false;
  else if constexpr (is_present<Same>)
    return differs<Same>(context, V::read(context, i - 1), V::read(context, i));
  else
    return V::read(context, i);
}

// The keys of a tile. Small ones are parked in shared memory.
template <class V, class Same, bool = is_large<typename V::Element>> struct TileKeys {
  using Key = typename V::Element;
  Key *parked;
  Key before_warp;

  INLINE TileKeys(Context context, const Share &share, SharedArrays &shared, int items) : before_warp() {

    if (is_present<Same> && lane_index() == 0 && share.warp_count > 0)
      before_warp = V::read(context, most<i64>(share.warp_begin - 1, 0));
    parked = shared.take<Key>(items);
    start_parking<V>(context, parked + share.warp_offset, share.warp_begin, share.warp_count);
  }

  INLINE Key read(Context, const Share &, int offset) const { return parked[offset]; }

  // Bit k tells whether this thread's element k is a head. It needs finish_parking first.
  template <int step> INLINE u64 own_heads(Context context, const Share &share) const {
    Key before = lane_index() == 0 || share.own_count == 0 ? before_warp : parked[share.own_offset - 1];
    u64 heads = 0;
    visit_own<step, false>(parked + share.own_offset, share.own_count, [&](const Key &key, int) {
      heads = 2 * heads + differs<Same>(context, before, key);
      before = key;
    });
    return __brevll(heads) >> 1 >> (63 - share.own_count) | share.has_very_first();
  }
};

template <class V, class Same> struct TileKeys<V, Same, true> {
  INLINE TileKeys(Context, const Share &, SharedArrays &, int) {}

  INLINE decltype(auto) read(Context context, const Share &share, int offset) const {
    return V::read(context, share.tile_begin + offset);
  }

  template <int step> INLINE u64 own_heads(Context context, const Share &share) const {
    u64 heads = 0;
#pragma unroll 1
    for (int k = 0; k < share.own_count; k++)
      heads |= u64(is_head<V, Same>(context, share.tile_begin + share.own_offset + k)) << k;
    return heads;
  }
};

template <class V> INLINE bool starts_segment(Context context, i64 segments, i64 i) {
  const i64 offset = V::read(context, 0) + i;
  i64 low = 0;
  for (i64 high = segments; low < high;) {
    const i64 middle = low + (high - low) / 2;
    if (V::read(context, middle) < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return V::read(context, low) == offset;
}

// The first index from `low` on, or else `high`, where `is_before` fails. A whole warp searches.
template <class Test> INLINE i64 warp_search(i64 low, i64 high, Test is_before) {
  while (low < high) {
    const i64 stride = divide_up<i64>(high - low, WARP), probe = low + lane_index() * stride;
    const int passed = count_lanes(ballot(is_before(least(probe, high - 1)) & (probe < high)));
    high = least(high, low + passed * stride);
    if (passed > 0) low += (passed - 1) * stride + 1;
  }
  return low;
}

// The `count` bits from bit `first` on, which are at most 63. It reads three words.
INLINE u64 bits_from(const u32 *words, int first, int count) {
  const u32 *bits = words + first / 32;
  const int shift = first % 32;
  return ((bits[0] | u64(bits[1]) << 32) >> shift | u64(bits[2]) << 32 << (32 - shift)) & ((u64(1) << count) - 1);
}

// Whether cuts.cuh found the offsets to be wrong. The kernels after it then do nothing.
INLINE bool is_refused(const tiled_parameters &job) { return job.are_valid && !*job.are_valid; }

// Sets a bit for each segment that starts in the warp's share of the tile. `bits` is the tile's.
// `cut` is where the share begins. Without one, the warp searches for its first segment.
template <class V>
INLINE void mark_segments(Context context, const Share &share, i64 segments, const segment_cut *cut, u32 *bits) {
  const i64 origin = V::read(context, 0) + share.warp_begin;
  i64 segment = cut ? cut->segment : 0;
  bits += share.warp_offset / 32;
  for (int k = lane_index(); k < divide_up(share.warp_count, 32); k += WARP) bits[k] = 0;
  __syncwarp();
  for (int sought = cut ? -1 : 0;;) {
    if (sought >= 0)
      segment = warp_search(segment, segments, [&](i64 some) { return V::read(context, some) - origin < sought; });
    constexpr int ROWS = 8; // of offsets, loaded together
    int starts[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      const i64 offset = V::read(context, least(segment + row * WARP + lane_index(), segments));
      starts[row] = int(least<i64>(offset - origin, share.warp_count));
      if (row == 0 && offset < origin) starts[row] = -1; // the segment that holds the cut
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      if (u32(starts[row]) < share.warp_count) atomicOr(bits + u32(starts[row]) / 32, 1u << u32(starts[row]) % 32);
    const int last = __shfl_sync(ALL_LANES, starts[ROWS - 1], WARP - 1);
    if (last == share.warp_count) return;
    // A crowd of empty segments is jumped over.
    sought = __shfl_sync(ALL_LANES, starts[0], 0) == last ? last + 1 : -1;
    segment += ROWS * WARP;
  }
}

// Takes the lowest bit, which is cheaper than picking one by its number.
INLINE bool take_bit(u64 &bits) {
  const bool bit = bits & 1;
  bits >>= 1;
  return bit;
}

// What a stretch of elements hands on: how many heads it has, and the fold from its last head or its start.
// The count may wrap in a long stretch, since only stretches of up to 32 tiles ever stand on the right.
template <class T, class Count> struct Tail {
  Count heads;
  T value;
};

template <class Combine> INLINE auto combine_tails(Combine combine) {
  return [=](const auto &before, auto after) {
    if (!after.heads) after.value = combine(before.value, after.value);
    after.heads += before.heads;
    return after;
  };
}
