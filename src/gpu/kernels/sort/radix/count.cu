// The second step of a round: counts each tile's keys by bucket, and decides what becomes of each bucket.
#include "region.cuh"

// Replaces each entry of a column by the sum of those above it, and returns the total.
INLINE u64 accumulate(u64 *column, int rows, int stride) {
  constexpr int BATCH = 8; // of loads that are in flight together
  u64 total = 0;
#pragma unroll 1
  for (; rows > 0; rows -= BATCH, column += BATCH * stride) {
    u64 counts[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) counts[k] = k < rows ? __ldcg(column + k * stride) : 0;
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      if (k < rows) column[k * stride] = total;
      total += counts[k];
    }
  }
  return total;
}

// All threads call this. Each below `count` names a later one, or `count`. Tells whether a walk from 0 meets this one.
INLINE bool is_on_walk(int next, int count) {
  __shared__ u16 jumps[MAX_BUCKETS];
  __shared__ bool is_met[MAX_BUCKETS];
  const int own = threadIdx.x;
  if (own < count) jumps[own] = next, is_met[own] = own == 0;
  __syncthreads();
#pragma unroll 1
  for (int steps = 1; steps < count; steps *= 2) {
    const bool goes_on = own < count && next < count, marks = goes_on && is_met[own];
    const int further = goes_on ? jumps[next] : count;
    __syncthreads();
    if (marks) is_met[next] = true;
    if (goes_on) jumps[own] = next = further;
    __syncthreads();
  }
  return own < count && is_met[own];
}

INLINE void add_to_window(const radix_windows &windows, i64 begin, i64 length) {
  int index = 0;
#pragma unroll 1
  while (index + 1 < windows.count && (index + 1) * windows.stride <= begin) index++;
  radix_window &window = windows.each[index];
  if (begin + length > index * windows.stride + windows.length)
    *windows.suffice = false;
  else
    window.listed[atomicAdd(&window.count, 1ull)] = {begin, length, 0};
}

INLINE void add_leftover(const radix_parameters &job, i64 begin, i64 length) {
  const u64 tiles = ((length - 1) >> merged_tile_bits(job)) + 1,
            before = atomicAdd(&job.totals->leftovers, tiles << 32 | 1);
  job.next_regions[u32(before)] = {begin, length, i64(before >> 32)};
  atomicMax(&job.totals->merge_passes, merge_passes(job, length));
}

// Long buckets become the next round's regions, or leftovers. Short ones become pieces, together with their neighbours.
// `length` is that of this thread's bucket.
INLINE void plan_buckets(const radix_parameters &job, const radix_region &region, u64 length) {
  u64 *starts = shared_memory<u64[MAX_BUCKETS + 1]>();
  const Rows rows = rows_of(region);
  const int bucket = threadIdx.x, side = is_from_source(job) ? HOME : (region.round + 1) % 2;
  const bool has_bucket = bucket < rows.buckets;
  const bool is_sorted = has_bucket && Classifier(region.map, nullptr).holds_one_value(rows, bucket);

  const u64 start = region.begin + sum_before_compactly(length);
  if (has_bucket) starts[bucket] = start;
  if (bucket == 0) starts[rows.buckets] = region.begin + region.length;
  if (bucket == 0 && is_from_source(job)) *job.windows.suffice = true;
  __syncthreads();

  const bool is_done = is_sorted && side == HOME, is_short = length <= u64(job.piece_capacity);
  int end = bucket + 1;
#pragma unroll 1
  for (int step = is_short && !is_done ? MAX_BUCKETS / 2 : 0; step > 0; step /= 2)
    if (end + step <= rows.buckets && starts[end + step] - start <= u64(job.joined_length)) end += step;

  const bool opens_run = is_on_walk(end, rows.buckets);
  const u32 run = sum_before_compactly(u32(opens_run)) + opens_run - 1;
  if (has_bucket) rows.bucket_starts()[bucket] = BucketStart{start, run, opens_run}.packed();
  if (!opens_run || is_done) return;
  if (is_from_source(job)) return add_to_window(job.windows, start, starts[end] - start);
  const bool is_open = !is_short && !is_sorted;
  if (is_open && job.is_last_round) add_leftover(job, start, length);
  if (!is_open || job.is_last_round)
    add_pieces(job, start, starts[end] - start, side, is_open);
  else
    job.next_regions[atomicAdd(&job.totals->rounds[region.round].next_regions, 1u)] = {i64(start), i64(length), 0};
}

INLINE void describe_tiles(const radix_parameters &job, const radix_region &region, int stripe, i64 begin, u32 length) {
  const Rows rows = rows_of(region);
  const u64 *before_group = stripe < GROUP_STRIPES ? nullptr : rows.of_group(stripe / GROUP_STRIPES);
  const int first_tile = stripe * region.tiles_per_stripe;
  const u32 tile_length = region.tile_length;
#pragma unroll 1
  for (u32 k = threadIdx.x; k < divide_up(length, tile_length); k += THREADS)
    job.tiles[region.first_tile + first_tile + k] = {.map = region.map,
                                                     .begin = begin + k * tile_length,
                                                     .rows = rows.first,
                                                     .before_group = before_group,
                                                     .before_stripe = rows.of_stripe(stripe),
                                                     .counts = rows.of_tile(first_tile + k),
                                                     .length = int(least(length - k * tile_length, tile_length)),
                                                     .bucket_count = rows.buckets,
                                                     .opens_stripe = k == 0,
                                                     .side = region.round % 2};
}

struct CountShared {
  u32 counts[MAX_BUCKETS + 1]; // the last is for lanes without a key
  Code guides[MAX_BUCKETS];
};

// Returns this thread's bucket's count. The counters run on from tile to tile.
INLINE u32 count_tiles(const radix_parameters &job, const radix_region &region, int stripe) {
  auto &[counts, guides] = shared_memory<CountShared>();
  const Rows rows = rows_of(region);
  const Classifier classify(region.map, guides);
  const Coding coding(job.flipped_bits);
  const int bucket = threadIdx.x, first_tile = stripe * region.tiles_per_stripe;
  const u32 tile_length = region.tile_length;
  const i64 begin = region.begin + i64(first_tile) * tile_length;
  const u32 length = least(region.begin + region.length - begin, i64(region.tiles_per_stripe) * tile_length);
  const Bits *keys = Elements<Bits>(job.arrays, region.round % 2, begin).keys;
  u32 *tile_counts = rows.of_tile(first_tile);

  HeldKeys held;
  u32 done = 0, tile_end = least(length, tile_length), loaded = least<u32>(tile_end, THREADS * ITEMS), count = 0;
  held.start_loading(keys, loaded);
  classify.load_guides(rows);
  if (bucket < MAX_BUCKETS) counts[bucket] = 0;
  describe_tiles(job, region, stripe, begin, length);
  __syncthreads();

  while (done < length) {
#pragma unroll 1
    for (int first = 0; first < held.rows; first += ROW_GROUP) {
      const DigitGroup found = classify(for_group([&](int k) { return canonical(coding.encode(held.codes[k])); }));
#pragma unroll
      for (int k = 0; k < ROW_GROUP; k++) atomicAdd(&counts[first + k < held.own_rows ? found[k] : MAX_BUCKETS], 1u);
      drop_first<ROW_GROUP>(held.codes);
    }
    const bool ends_tile = (done += loaded) == tile_end;
    if (ends_tile) tile_end = least(length, tile_end + tile_length);
    if (done < length) held.start_loading(keys + done, loaded = least<u32>(tile_end - done, THREADS * ITEMS));
    if (!ends_tile) continue;
    __syncthreads();
    if (bucket < rows.buckets) tile_counts[bucket] = count = counts[bucket];
    tile_counts += rows.buckets;
    __syncthreads();
  }
  return count;
}

// Whether this block is the last of `expected` to come here. If so, it sees what the others wrote.
INLINE bool arrives_last(int *arrived, int expected) {
  bool is_last = expected == 1;
  __syncthreads();
  if (threadIdx.x == 0 && !is_last) {
    fence_device();
    is_last = atomicAdd(arrived, 1) == expected - 1;
    fence_device();
  }
  return __syncthreads_or(is_last);
}

// The last block of a group adds up its stripes. The last of those adds up the groups, and plans the buckets.
INLINE void count_stripe(const radix_parameters &job, u32 index) {
  radix_region &region = job.regions[job.stripes[index].region];
  const int stripe = index - region.first_stripe, group = stripe / GROUP_STRIPES, bucket = threadIdx.x;
  u64 length = count_tiles(job, region, stripe);

  const Rows rows = rows_of(region);
  u64 *own_row = rows.of_stripe(stripe), *first_row = rows.of_stripe(group * GROUP_STRIPES);
  int *arrived = &job.stripes[region.first_stripe + group * GROUP_STRIPES].counted_stripes;
  int expected = least(rows.stripes - group * GROUP_STRIPES, int(GROUP_STRIPES));
#pragma unroll 1
  for (int level = 0; level < 2 && expected > 0; level++) {
    if (bucket < rows.buckets) own_row[bucket] = length;
    if (!arrives_last(arrived, expected)) return;
    if (bucket < rows.buckets) length = accumulate(first_row + bucket, expected, rows.buckets);
    own_row = rows.of_group(group), first_row = rows.of_group(0);
    arrived = &region.counted_groups, expected = rows.groups();
  }
  plan_buckets(job, region, length);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_count(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  each_own_task(job.totals->rounds[job.round].stripes, [&](u32 index) { count_stripe(job, index); });
}
