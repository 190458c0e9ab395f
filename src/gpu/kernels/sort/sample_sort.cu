// The rounds of a sample sort, which go before the merge sort. A round cuts each segment into up to 256 shorter ones,
// which saves four merge passes for the cost of about one and a half. The kernels stand in the order of their use.
//
// A poor sample costs only time, since the merge sort takes segments of any length.
#include "placed_tiles.cuh"
#include "stable_ranks.cuh"

constexpr int WARPS = THREADS / WARP;
static_assert(THREADS >= MAX_BUCKETS, "each bucket has a thread");

INLINE long_segment segment_at(const sort_scope &scope, u32 index) {
  return scope.listed ? scope.listed[index] : long_segment{0, scope.length, 0};
}

// The side that a round writes is free until then, so it holds a tile of samples for each segment.
INLINE Key *samples_of(const sample_parameters &job, u32 segment) {
  return Elements<Key>(job.sort.arrays, !job.sort.first_side, i64(segment) * TILE).keys;
}

// A block for each segment. The host then has impel_sort_tiles sort the samples.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_draw_samples(const __grid_constant__ Bindings, const sample_parameters job) {
  const long_segment segment = segment_at(job.sort.scope, blockIdx.x);
  const Key *keys = Elements<Key>(job.sort.arrays, job.sort.first_side).keys;
  Key drawn[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const i64 offset = __umul64hi(scrambled(segment.length + k * THREADS + threadIdx.x), segment.length);
    drawn[k] = keys[least(segment.begin + offset, job.sort.scope.length - 1)]; // the segment may be empty
  }
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    if (k * THREADS + threadIdx.x < TILE) samples_of(job, blockIdx.x)[k * THREADS + threadIdx.x] = drawn[k];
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

// A block for each segment.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_pick_splitters(const __grid_constant__ Bindings bindings, const sample_parameters job) {
  const auto is_less = key_order(begin_kernel(bindings));
  const int bucket = threadIdx.x, last = (1 << job.bucket_bits) - 1, first_entry = blockIdx.x << job.bucket_bits;
  if (bucket > last) return;
  const auto splitter = [&](int k) { return samples_of(job, blockIdx.x)[((k + 1) * TILE >> job.bucket_bits) - 1]; };
  const Key own = splitter(bucket);
  const int end =
      near_partition_point(bucket + 1, most(last, bucket + 1), [&](int k) { return !is_less(own, splitter(k)); });
  ((Key *)job.splitters)[first_entry + Splitters::node_after(bucket, job.bucket_bits) * (bucket < last)] = own;
  job.repeats[first_entry + bucket] = end - bucket - 1;
}

// Each warp holds consecutive keys of a tile, in rows of one a lane.
INLINE int origin_of(int row) { return (warp_index() * ITEMS + row) * WARP + lane_index(); }

// Rows past the end repeat the last key, so that the order sees only real elements.
INLINE void load_rows(Key (&keys)[ITEMS], const Key *from, int count) {
#pragma unroll
  for (int row = 0; row < ITEMS; row++) keys[row] = from[least(origin_of(row), count - 1)];
}

// A block counts a stripe of neighbouring tiles by bucket. The counts run on from tile to tile, and across segments.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_count_buckets(const __grid_constant__ Bindings bindings, const sample_parameters job) {
  const auto is_less = key_order(begin_kernel(bindings));
  __shared__ u32 counts[MAX_BUCKETS + 1]; // the last is for lanes without a key
  auto &splitters = *(Splitters *)dynamic_shared_memory();
  const int bucket = threadIdx.x;
  const bool has_bucket = bucket < 1 << job.bucket_bits;
  if (has_bucket) counts[bucket] = 0;
  const u32 first = blockIdx.x * job.tiles_per_stripe,
            end = least<i64>(first + job.tiles_per_stripe, tiles_in(job.sort.scope));
#pragma unroll 1
  for (u32 index = first; index < end; index++) {
    const PlacedTile tile = PlacedTile::at(job.sort, index);
    const int count = tile.length();
    Key keys[ITEMS];
    load_rows(keys, Elements<Key>(job.sort.arrays, job.sort.first_side, tile.begin()).keys, count);
    if (index == first || tile.index == 0) splitters.load(job, tile.segment);
    __syncthreads();
    int buckets[ITEMS];
    splitters.classify(buckets, keys, tile, job.bucket_bits, is_less);
#pragma unroll
    for (int row = 0; row < ITEMS; row++) atomicAdd(&counts[origin_of(row) < count ? buckets[row] : MAX_BUCKETS], 1u);
    __syncthreads();
    if (has_bucket) job.tile_counts[(i64(index) << job.bucket_bits) + bucket] = counts[bucket];
  }
  if (has_bucket) job.stripe_counts[(blockIdx.x << job.bucket_bits) + bucket] = counts[bucket];
}

// A block for each bucket replaces each stripe's count by the sum of those before it.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_add_up_stripes(const __grid_constant__ Bindings, const sample_parameters job) {
  const int share = divide_up(job.stripe_count, THREADS), first = threadIdx.x * share;
  const int end = least(first + share, job.stripe_count);
  u64 *column = job.stripe_counts + blockIdx.x, sum = 0;
  for (int stripe = first; stripe < end; stripe++) sum += column[stripe << job.bucket_bits];
  sum = block_sum_before(sum);
  for (int stripe = first; stripe < end; stripe++) {
    const u64 count = column[stripe << job.bucket_bits];
    column[stripe << job.bucket_bits] = sum;
    sum += count;
  }
}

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
