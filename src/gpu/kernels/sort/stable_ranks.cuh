// Gives keys their slots so that those in one bucket keep their order. Each warp has a row of cursors, one a bucket.
#pragma once
#include "jobs.h"
#include "parts/warp.cuh"

// All lanes call this, and those among `takers` take the next slots of their buckets.
template <class Cursor> INLINE u32 take_slot(Cursor *cursors, int bucket, LaneMask takers = ALL_LANES) {
  LaneMask peers = takers;
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS; bit++) peers &= lanes_that_agree(bucket, 1 << bit);
  const u32 slot = cursors[bucket] + count_lanes(peers & lanes_below());
  __syncwarp();
  if (peers >> lane_index() == 1) cursors[bucket] = slot + 1;
  __syncwarp();
  return slot;
}

// Replaces each warp's count of a bucket by the slot at which its keys start. Returns where the bucket ends.
template <class Cursor, int rows> INLINE u32 start_cursors(Cursor (&cursors)[rows][MAX_BUCKETS], int bucket, u32 slot) {
#pragma unroll
  for (int warp = 0; warp < THREADS / WARP; warp++) {
    const u32 count = cursors[warp][bucket];
    cursors[warp][bucket] = slot;
    slot += count;
  }
  return slot;
}
