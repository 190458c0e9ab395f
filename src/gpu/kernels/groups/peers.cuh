#pragma once
#include "parts/warp.cuh"

// Keeps, of each mask, the lanes that have this lane's number, which is below `limit`. All lanes call this.
// The loop over the bits stays rolled, since ptxas can run out of predicates otherwise.
template <int count> INLINE void find_peers(LaneMask (&peers)[count], const u32 *numbers, u32 limit) {
#pragma unroll 1
  for (u32 bit = 1; bit < limit; bit *= 2) {
#pragma unroll
    for (int k = 0; k < count; k++) peers[k] &= lanes_that_agree(numbers[k], bit);
  }
}
