// The second half of a round of the sample sort: it lists the buckets, and moves the elements into them.
#include "splitters.cuh"
#include "stable_ranks.cuh"

constexpr int WARPS = THREADS / WARP;

// How many keys in the tiles before this one, of any segment, have this thread's bucket.
INLINE u64 count_before(const sample_parameters &job, u32 tile) {
  if (tile == 0 || threadIdx.x >= 1u << job.bucket_bits) return 0;
  return job.stripe_counts[((tile - 1) / job.tiles_per_stripe << job.bucket_bits) + threadIdx.x] +
         job.tile_counts[(i64(tile - 1) << job.bucket_bits) + threadIdx.x];
}

// A block for each segment lists its buckets as the next segments.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_list_buckets(const __grid_constant__ Bindings, const sample_parameters job) {
  __shared__ u64 listed_before;
  const long_segment segment = segment_at(job.sort.scope, blockIdx.x);
  const int bucket = threadIdx.x, last = (1 << job.bucket_bits) - 1;
  const u64 skipped = count_before(job, segment.first_tile);
  const u64 length = count_before(job, segment.first_tile + divide_up(segment.length, i64(TILE))) - skipped;
  const i64 begin = segment.begin + block_sum_before(length);
  __syncthreads();
  const u64 own = divide_up(length, u64(TILE)) << 32 | 1, before = block_sum_before(own);
  if (bucket == last) listed_before = atomicAdd(job.next.segments_and_tiles, before + own);
  __syncthreads();
  if (bucket > last) return;
  job.next.listed[u32(listed_before + before)] = {begin, i64(length), i64((listed_before + before) >> 32)};
  job.bucket_offsets[(blockIdx.x << job.bucket_bits) + bucket] = begin - skipped;
}

struct ScatterShared {
  KeyStage stage;
  Splitters splitters;
  u16 cursors[WARPS][MAX_BUCKETS];
  u8 buckets[THREADS * ITEMS]; // of each slot
  u16 origins[THREADS * ITEMS];
  i64 slot_to_position[MAX_BUCKETS];
};

// Moves each tile's elements to their buckets on the other side, in order.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_scatter_buckets(const __grid_constant__ Bindings bindings, const sample_parameters job) {
  const auto is_less = key_order(begin_kernel(bindings));
  if (blockIdx.x >= tiles_in(job.sort.scope)) return;
  auto &shared = shared_memory<ScatterShared>();
  const PlacedTile tile = PlacedTile::at(job.sort, blockIdx.x);
  const int count = tile.length(), bucket = threadIdx.x;
  const bool has_bucket = bucket < 1 << job.bucket_bits;
  start_loading(shared.stage, 0, Elements<Key>(job.sort.arrays, job.sort.first_side, tile.begin()), count);
  const u64 before = count_before(job, blockIdx.x);
  const int counted = count_before(job, blockIdx.x + 1) - before;
  const i64 position = has_bucket ? job.bucket_offsets[(tile.segment << job.bucket_bits) + bucket] + before : 0;
  shared.splitters.load(job, tile.segment);
  for (int k = lane_index(); k < MAX_BUCKETS; k += WARP) shared.cursors[warp_index()][k] = 0;
  const int first_slot = block_sum_before(counted);
  if (has_bucket) shared.slot_to_position[bucket] = position - first_slot;
  await_copies();
  __syncthreads();

  Key keys[ITEMS];
  int buckets[ITEMS], ranks[ITEMS];
  load_rows(keys, shared.stage.keys, count);
  shared.splitters.classify(buckets, keys, tile, job.bucket_bits, is_less);
#pragma unroll
  for (int row = 0; row < ITEMS; row++)
    ranks[row] = take_slot(shared.cursors[warp_index()], buckets[row], ballot(origin_of(row) < count));
  __syncthreads();
  const int end_slot = has_bucket ? start_cursors(shared.cursors, bucket, first_slot) : first_slot;

  // An order that changes its answers may contradict the counts. The elements then fill the buckets as they lie.
  if (__syncthreads_or(end_slot != first_slot + counted)) {
#pragma unroll 1
    for (int slot = first_slot; slot < first_slot + counted; slot++)
      shared.buckets[slot] = bucket, shared.origins[slot] = slot;
  } else {
#pragma unroll
    for (int row = 0; row < ITEMS; row++) {
      const int slot = shared.cursors[warp_index()][buckets[row]] + ranks[row];
      if (origin_of(row) < count) shared.buckets[slot] = buckets[row], shared.origins[slot] = origin_of(row);
    }
  }
  __syncthreads();

  const Elements<Key> to(job.sort.arrays, !job.sort.first_side);
#pragma unroll 4
  for (int slot = threadIdx.x; slot < count; slot += THREADS) {
    const i64 target = shared.slot_to_position[shared.buckets[slot]] + slot;
    to.keys[target] = shared.stage.keys[shared.origins[slot]];
    if constexpr (HAS_VALUES) to.values[target] = shared.stage.values[shared.origins[slot]];
  }
}
