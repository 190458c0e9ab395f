// The first step of a stable merge sort: each block sorts a tile in shared memory.
#include "placed_tiles.cuh"

// Finds the segment of each tile of a list, with a thread for each.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_place_tiles(const __grid_constant__ Bindings, const merge_sort_parameters job) {
  const u32 tile = blockIdx.x * THREADS + threadIdx.x;
  if (tile >= tiles_in(job.scope)) return;
  const long_segment *list = job.scope.listed;
  const u32 own = partition_point(1u, segments_in(job.scope), [&](u32 k) { return list[k].first_tile <= tile; }) - 1;
  const PlacedTile placed = {{list[own].begin, list[own].length, u32(tile - list[own].first_tile), own}};
  job.tiles[tile] = placed;
  if (job.most_passes && placed.index == 0) atomicMax(job.most_passes, placed.passes());
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_sort_tiles(const __grid_constant__ Bindings bindings, const merge_sort_parameters job) {
  const Context context = begin_kernel(bindings);
  auto &stage = shared_memory<KeyStage>();
  each_own_tile(job, tiles_in(job.scope), [&](const PlacedTile &tile, u32 index) {
    if (job.have_crossed && threadIdx.x == 0) job.have_crossed[index] = false, job.cuts[index] = {};
    const int count = tile.length();
    start_loading(stage, 0, Elements<Key>(job.arrays, job.first_side, tile.begin()), count);
    await_copies();
    __syncthreads();

    const auto whole_tile = [&](int) { return SlotRange{0, count}; };
    sort_in_stage(stage, count, ~0u, whole_tile, key_order(context));
    store_all(stage, Elements<Key>(job.arrays, tile.side_before(0), tile.begin()), count);
  });
  end_kernel(context);
}
