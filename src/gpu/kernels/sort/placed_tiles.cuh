// The tiles of a merge sort. Each segment starts a new one.
#pragma once
#include "block_sort.cuh"

INLINE i64 tiles_in(const sort_scope &scope) {
  return scope.listed ? i64(*scope.segments_and_tiles >> 32) : divide_up(scope.length, i64(TILE));
}

struct PlacedTile : placed_tile {
  static INLINE PlacedTile at(const merge_sort_parameters &job, u32 tile) {
    // NVRTC 13.0 crashes if a conditional expression initialises the base.
    return bits_as<PlacedTile>(job.scope.listed ? job.tiles[tile] : placed_tile{0, job.scope.length, tile, 0});
  }

  INLINE i64 begin() const { return segment_begin + i64(index) * TILE; }
  INLINE int length() const { return least(segment_length - i64(index) * TILE, i64(TILE)); }

  // Each segment takes only the passes that it needs, and starts on the side from which these end at home.
  INLINE int passes() const { return (32 - __clz(u32((segment_length - 1) / TILE)) + 1) / 2; }
  INLINE int side_before(int pass) const { return (passes() - pass) % 2; }
};

// Only the GPU knows how many tiles a list of segments has, so there a block may take several, or none.
template <class Work> INLINE void each_own_tile(const merge_sort_parameters &job, u32 tiles, Work work) {
#pragma unroll 1
  for (u32 index = blockIdx.x; index < tiles; index += gridDim.x) {
    if (index != blockIdx.x) __syncthreads();
    work(PlacedTile::at(job, index), index);
  }
}
