// The first half of a round of the sample sort: it picks splitters, and counts the keys of each bucket.
// The kernels stand in the order of their use.
#include "splitters.cuh"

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
