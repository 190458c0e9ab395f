// The third step of a round: a block moves a tile's keys to their buckets.
// Every tile knows beforehand where its keys go, so tiles keep their order and no block waits for another.
#include "region.cuh"
#include "sort/merge_path.cuh"

struct StableShared {
  RadixStage stage;
  StableRanks ranks;
};

// Keys without values never need the ranks, and leave their room to the cache.
using ScatterShared = Either<HAS_VALUES, StableShared, RadixStage>;

// Atomic additions keep a bucket's keys in order only if the GPU serves them in turn, so store_runs checks that.
INLINE void group_in_order(RadixStage &stage, HeldKeys &held, Coding coding, const Classifier &classify,
                           u32 first_slot) {
  auto &shared = (StableShared &)stage;
  const auto code_of = [&](Code bits, int) { return canonical(coding.encode(bits)); };
  const HeldDigits buckets = shared.ranks.count(held, code_of, classify);
  __syncthreads();
  if (threadIdx.x < MAX_BUCKETS) shared.ranks.start_at(threadIdx.x, first_slot);
  __syncthreads();
  if (buckets.are_crowded())
    shared.ranks.place_compactly<true>(held, buckets, HeldOrigins(held), shared.stage);
  else
    shared.ranks.place_by_atomics(held, buckets, shared.stage);
}

// The rows in which a thread holds a zero or a NaN, if some of those in the tile can be told apart.
struct Twins {
  u32 zero_rows, nan_rows;

  // Puts them in the order in which they come, into the slots that the other keys left: the zeros into the first gap,
  // and the NaNs at the end. It loads them anew, so that its loop needs no unrolling.
  INLINE void place(RadixStage &stage, const HeldKeys &held, const Bits *keys, u32 length, const u32 *cursors,
                    u32 bucket_end) const {
    __shared__ u32 first_zero, first_nan;
    if (threadIdx.x == 0) first_zero = length;
    const u32 own = __popc(zero_rows) | __popc(nan_rows) << 16, before = sum_before_compactly(own);
    if (threadIdx.x < MAX_BUCKETS && cursors[threadIdx.x] < bucket_end) atomicMin(&first_zero, cursors[threadIdx.x]);
    if (threadIdx.x == THREADS - 1) first_nan = length - ((before + own) >> 16);
    __syncthreads();

    const u32 before_warp = shuffle(before, 0);
    u32 zero_slot = first_zero + u16(before_warp), nan_slot = first_nan + (before_warp >> 16);
#pragma unroll 1
    for (int row = 0; row < held.rows; row++) {
      const bool has_zero = zero_rows >> row & 1, has_nan = nan_rows >> row & 1;
      if (!__any_sync(ALL_LANES, has_zero | has_nan)) continue;
      const LaneMask zeros = ballot(has_zero), nans = ballot(has_nan);
      const u32 slot = (has_zero ? zero_slot : nan_slot) + count_lanes((has_zero ? zeros : nans) & lanes_below());
      if (has_zero | has_nan) stage.keys[slot] = keys[held.origin(row)];
      zero_slot += __popc(zeros), nan_slot += __popc(nans);
    }
  }
};

// Groups the keys, which are held as loaded, by bucket in the stage. This thread's bucket has `count` of them, from
// `first_slot` on. Keys that cannot be told apart need no stable ranks, so one atomic addition ranks each.
INLINE void group_by_bucket(RadixStage &stage, HeldKeys &held, const Bits *keys, Coding coding,
                            const Classifier &classify, u32 length, u32 count, u32 first_slot) {
  __shared__ u32 cursors[MAX_BUCKETS + WARP]; // the last are for lanes without a key
  if (!HAS_VALUES && threadIdx.x < MAX_BUCKETS) cursors[threadIdx.x] = first_slot;
  const bool has_twins = is_float<KeyType> && !HAS_VALUES && __syncthreads_or(held.has_twin());
  const Twins twins =
      has_twins ? Twins{held.rows_where(is_zero_as_loaded), held.rows_where(is_nan_as_loaded)} : Twins{};
  if (__syncthreads_or(count == length)) {
    held.place_in_order(stage);
  } else if constexpr (HAS_VALUES) {
    group_in_order(stage, held, coding, classify, first_slot);
  } else {
    const u32 other_rows = held.rows_with_keys() & ~(twins.zero_rows | twins.nan_rows);
    held.each_digit([&](Code bits, int) { return coding.encode(bits); }, classify,
                    [&](int found, int row, bool is_key) {
                      const bool is_other = is_float<KeyType> ? other_rows >> row & 1 : is_key;
                      const u32 slot = atomicAdd(&cursors[is_other ? found : MAX_BUCKETS + lane_index()], 1u);
                      if (is_other) stage.keys[slot] = Bits(held.codes[row]);
                    });
    if (has_twins) twins.place(stage, held, keys, length, cursors, first_slot + count);
  }
}

// Where each run's keys are in the stage, and where they go.
struct Runs {
  i64 slot_to_position[MAX_BUCKETS];
  int ends[MAX_BUCKETS];
  u32 skipped[MAX_BUCKETS]; // the keys of earlier tiles in all but the run's first bucket
};

// How many steps of a run are unrolled. They are few, since bursts of stores slow the memory down.
constexpr int JOINT_STEPS = 3;

constexpr int OPENS_BUCKET = 1 << 15; // a mark on an origin
static_assert(!HAS_VALUES || THREADS * ITEMS <= OPENS_BUCKET);

// Each warp stores an equal share of the slots, run by run, in steps that start at whole lines of the cache.
// Returns whether this thread saw two keys of a bucket that are not in the order of their origins.
INLINE bool store_runs(const RadixStage &stage, const Runs &runs, int length, Elements<Bits> to) {
  constexpr u32 LINE = least(int(WARP), KEYS_PER_LINE);
  const u32 misalignment = (u64)to.keys / sizeof(Bits);
  const Value *values = stage.first_value();
  const int end = (warp_index() + 1) * length / WARPS;
  int begin = warp_index() * length / WARPS, disorder = 0;
  for (int bucket = 0; begin < end; bucket++) {
    if (runs.ends[bucket] <= begin)
      bucket = partition_point(bucket + 1, int(MAX_BUCKETS), [&](int k) { return runs.ends[k] <= begin; });
    const int run_end = least(end, runs.ends[bucket]);
    const i64 offset = runs.slot_to_position[bucket];
#pragma unroll 1
    for (int slot = begin - (misalignment + u32(offset) + begin) % LINE + lane_index(); slot < run_end;
         slot += JOINT_STEPS * WARP)
#pragma unroll
      for (int ahead = 0; ahead < JOINT_STEPS * WARP; ahead += WARP) {
        if (ahead == 0 ? slot < begin : slot + ahead >= run_end) continue;
        to.keys[offset + slot + ahead] = stage.keys[slot + ahead];
        if constexpr (HAS_VALUES) {
          const u16 *origin = stage.origins + slot + ahead;
          disorder |= *origin - origin[-1] % OPENS_BUCKET;
          to.values[offset + slot + ahead] = values[*origin % OPENS_BUCKET];
        }
      }
    begin = run_end;
  }
  return disorder < 0;
}

// Neighbours in a bucket change places where they are out of order. That sorts at least the keys that came in one row.
INLINE void restore_order(RadixStage &stage, int length) {
#pragma unroll 1
  for (int turn = 0; turn < WARP; turn++) {
#pragma unroll 1
    for (int slot = 2 * threadIdx.x + 1 + turn % 2; slot < length; slot += 2 * THREADS) {
      const u32 before = stage.origins[slot - 1], own = stage.origins[slot];
      if (own > before % OPENS_BUCKET) continue;
      const Bits key = stage.keys[slot - 1];
      stage.put(slot - 1, stage.keys[slot], own | (before & OPENS_BUCKET));
      stage.put(slot, key, before % OPENS_BUCKET);
    }
    __syncthreads();
  }
}

INLINE void prefetch_tile(const radix_parameters &job, const radix_tile &tile) {
  const Elements<Bits> from(job.arrays, tile.side, tile.begin);
  prefetch_array(from.keys, tile.length);
  if (HAS_VALUES && !is_from_source(job)) prefetch_array(from.values, tile.length);
  prefetch_array(tile.counts, tile.bucket_count);
}

// Neighbouring tiles run at about the same time, so that the cache can join their short writes.
INLINE void scatter_tile(const radix_parameters &job, u32 index) {
  __shared__ Runs runs;
  __shared__ Code guides[MAX_BUCKETS];
  auto &stage = *held_address((RadixStage *)&shared_memory<ScatterShared>());
  const radix_tile tile = job.tiles[index];
  const Elements<Bits> from(job.arrays, tile.side, tile.begin), to(job.arrays, !tile.side);
  const Rows rows = {tile.rows, tile.bucket_count};
  const Classifier classify(tile.map, guides);
  const Coding coding(job.flipped_bits);
  const int bucket = threadIdx.x;
  HeldKeys held;
  held.start_loading(from.keys, tile.length);
  if (CAN_HOLD_POSITIONS && is_from_source(job))
    stage.number_values(tile.begin, tile.length);
  else
    stage.start_loading_all_values(from.values, tile.length);
  // No branch surrounds these loads, so that all are in flight together.
  const bool has_bucket = bucket < rows.buckets;
  const u32 *counts = in_global_memory(tile.counts) + bucket;
  const u32 before_tile = has_bucket && !tile.opens_stripe ? counts[-rows.buckets] : 0;
  const u32 with_tile = has_bucket ? *counts : 0;
  const auto start = BucketStart::of(has_bucket ? rows.bucket_starts()[bucket] : 0);
  const u64 before_stripe = has_bucket ? in_global_memory(tile.before_stripe)[bucket] : 0;
  const u64 before_group = has_bucket && tile.before_group ? in_global_memory(tile.before_group)[bucket] : 0;
  classify.load_guides(rows);
  // Guides take long enough to leave the memory idle, and so does a lone block. A prefetch slows a busy memory down.
  if ((RESIDENT_BLOCKS == 1 || classify.kind != MAP_EVEN) && threadIdx.x == THREADS - 1 &&
      index + job.tiles_ahead < job.totals->rounds[job.round].tiles)
    prefetch_tile(job, job.tiles[index + job.tiles_ahead]);

  if (bucket < MAX_BUCKETS) runs.ends[bucket] = tile.length, runs.skipped[bucket] = 0;
  const u32 count = with_tile - before_tile, first_slot = sum_before(count);
  const u64 before = before_group + before_stripe + before_tile;
  if (start.opens_run) {
    runs.slot_to_position[start.run] = start.position + before - first_slot;
    if (start.run > 0) runs.ends[start.run - 1] = first_slot;
  } else if (has_bucket) {
    atomicAdd(&runs.skipped[start.run], u32(before));
  }
  group_by_bucket(stage, held, from.keys, coding, classify, tile.length, count, first_slot);
  if (HAS_VALUES) __syncthreads();
  if (HAS_VALUES && count > 0) stage.origins[first_slot] |= OPENS_BUCKET;
  if (bucket < MAX_BUCKETS) runs.slot_to_position[bucket] += runs.skipped[bucket];
  await_copies();
  __syncthreads();
  if constexpr (HAS_VALUES)
    while (__syncthreads_or(store_runs(stage, runs, tile.length, to))) restore_order(stage, tile.length);
  else
    store_runs(stage, runs, tile.length, to);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_scatter(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  if (blockIdx.x < job.totals->rounds[job.round].tiles) scatter_tile(job, blockIdx.x);
}
