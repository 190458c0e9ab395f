// Sorts short segments, many to a block, and lists the others for a whole sort.
//
// A block takes the segments that start in its window of elements, so the work is balanced whatever their lengths.
// All of them end in its tile, except perhaps the last.
#include "block_sort.cuh"

// The view that the program binds as Offsets, from some segment on.
struct OffsetsFrom {
  Context context;
  i64 first;

  INLINE i64 operator[](i64 k) const { return Offsets::read(context, first + k); }
};

INLINE void list_long_segment(const short_segments_parameters &job, i64 begin, i64 length) {
  const u64 tiles = divide_up(length, i64(job.long_tile));
  const u64 before = atomicAdd(job.rest.segments_and_tiles, tiles << 32 | 1);
  job.rest.listed[u32(before)] = {begin, length, i64(before >> 32)};
}

// Sorts `segment_count` segments that fit in a tile together.
INLINE void sort_segments(Context context, const sort_arrays &arrays, OffsetsFrom offsets, i64 segment_count) {
  __shared__ SlotRange segments[THREADS];
  auto &stage = shared_memory<KeyStage>();
  const i64 begin = offsets[0];
  const int count = offsets[segment_count] - begin, own_slot = threadIdx.x * ITEMS;
  const Elements<Key> elements(arrays, HOME, begin);
  start_loading(stage, 0, elements, count);

  // Searches rather than steps lead from one segment to the next, since any number of empty ones may lie between.
  SlotRange own = {0, 0};
  u32 joined = ~0u;
  if (own_slot < count) {
    i64 next = partition_point(1ll, segment_count, [&](i64 k) { return offsets[k] <= begin + own_slot; });
    own = {int(offsets[next - 1] - begin), int(offsets[next] - begin)};
    for (int end = own.end; end < least(count, own_slot + ITEMS); end = offsets[next] - begin) {
      joined &= ~(1u << (end - own_slot));
      next = near_partition_point(next + 1, segment_count, [&](i64 k) { return offsets[k] <= begin + end; });
    }
  }
  segments[threadIdx.x] = own;
  await_copies();
  __syncthreads();

  sort_in_stage(
      stage, count, joined, [&](int thread) { return segments[thread]; }, key_order(context));
  store_all(stage, elements, count);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_short_segments(const __grid_constant__ Bindings bindings, const short_segments_parameters job) {
  const Context context = begin_kernel(bindings);
  __shared__ i64 bounds[2];
  if (warp_index() < 2) {
    const i64 position = i64(blockIdx.x + warp_index()) * job.window;
    const i64 below = warp_partition_point(0ll, job.segment_count, [&](i64 k) {
      return OffsetsFrom{context, 0}[k] < position;
    });
    if (lane_index() == 0) bounds[warp_index()] = below;
  }
  __syncthreads();

  const OffsetsFrom offsets = {context, bounds[0]};
  i64 count = bounds[1] - bounds[0];
  if (offsets[count] - offsets[0] > TILE) {
    count--;
    if (threadIdx.x == 0) list_long_segment(job, offsets[count], offsets[count + 1] - offsets[count]);
  }
  if (count > 0) sort_segments(context, job.arrays, offsets, count);
  end_kernel(context);
}
