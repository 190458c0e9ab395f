// What the kernels of a sample sort share. Its rounds go before the merge sort. Each cuts every segment into up to 256
// shorter ones, which saves four merge passes for the cost of about one and a half.
//
// A poor sample costs only time, since the merge sort takes segments of any length.
#pragma once
#include "placed_tiles.cuh"

static_assert(THREADS >= MAX_BUCKETS, "each bucket has a thread");

INLINE long_segment segment_at(const sort_scope &scope, u32 index) {
  return scope.listed ? scope.listed[index] : long_segment{0, scope.length, 0};
}

// A segment's splitters form a binary tree in breadth-first order, from entry 1.
struct Splitters {
  Key tree[MAX_BUCKETS];
  u8 repeats[MAX_BUCKETS]; // how many of the following splitters equal the one that ends this bucket

  static INLINE int node_after(int bucket, int bits) { return ((1 << bits) + bucket + 1) >> __ffs(bucket + 1); }

  // All threads call this, and a barrier completes it.
  INLINE void load(const sample_parameters &job, u32 segment) {
    const int own = threadIdx.x, index = (segment << job.bucket_bits) + own;
    if (own < 1 << job.bucket_bits) tree[own] = ((const Key *)job.splitters)[index], repeats[own] = job.repeats[index];
  }

  // Keys that equal several splitters spread over all their buckets, in the order of their tiles.
  template <class IsLess>
  INLINE void classify(int (&buckets)[ITEMS], const Key (&keys)[ITEMS], const PlacedTile &tile, int bits,
                       IsLess is_less) const {
#pragma unroll
    for (int k = 0; k < ITEMS; k++) buckets[k] = 1;
#pragma unroll 1
    for (int level = 0; level < bits; level++)
#pragma unroll
      for (int k = 0; k < ITEMS; k++) buckets[k] = 2 * buckets[k] + is_less(tree[buckets[k]], keys[k]);
    const u32 progress = (u64(tile.index) << 16) / u32(divide_up(tile.segment_length, i64(TILE)));
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      const int bucket = buckets[k] -= 1 << bits, more = repeats[bucket];
      if (more > 0 && !is_less(keys[k], tree[node_after(bucket, bits)])) buckets[k] += progress * (more + 1) >> 16;
    }
  }
};

// Each warp holds consecutive keys of a tile, in rows of one a lane.
INLINE int origin_of(int row) { return (warp_index() * ITEMS + row) * WARP + lane_index(); }

// Rows past the end repeat the last key, so that the order sees only real elements.
INLINE void load_rows(Key (&keys)[ITEMS], const Key *from, int count) {
#pragma unroll
  for (int row = 0; row < ITEMS; row++) keys[row] = from[least(origin_of(row), count - 1)];
}
