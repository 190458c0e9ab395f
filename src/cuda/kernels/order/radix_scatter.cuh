// The third step of a round: a block moves a tile's keys to their buckets.
// Every tile knows beforehand where its keys go, so tiles keep their order and no block waits for another.
#pragma once
#include "order/merge_path.cuh"
#include "order/radix_region.cuh"

struct StableShared {
  RadixStage stage;
  StableRanks ranks;
};

// Integers without values never need the ranks, and leave their room to the cache.
using ScatterShared = Either<HAS_VALUES || is_float<KeyType>, StableShared, RadixStage>;

INLINE void group_stably(HeldKeys &held, const Classifier &classify, u32 first_slot) {
  auto &shared = *(StableShared *)dynamic_shared_memory();
  const HeldDigits buckets = shared.ranks.count(held, classify);
  __syncthreads();
  if (threadIdx.x < MAX_BUCKETS) shared.ranks.start_at(threadIdx.x, first_slot);
  __syncthreads();
  if constexpr (HAS_VALUES)
    shared.ranks.place(
        held, [&](int row) { return buckets.at(row); }, shared.stage);
  else
    shared.ranks.place_compactly(held, buckets, HeldOrigins(held, [](int origin) { return origin; }), shared.stage);
}

// This stands apart and loads the keys anew, so that it does not cost the common path its registers.
__device__ __noinline__ void group_twins(const Bits *keys, int length, Classifier classify, u32 first_slot) {
  HeldKeys held;
  held.start_loading(in_global_memory(keys), length);
  held.encode_all();
  group_stably(held, classify, first_slot);
}

// Groups the keys by bucket in the stage. This thread's bucket has `count` of them, from `first_slot` on.
// Keys that cannot be told apart need no stable ranks, so one atomic addition ranks each.
INLINE void group_by_bucket(RadixStage &stage, HeldKeys &held, const Bits *keys, const Classifier &classify, u32 length,
                            u32 count, u32 first_slot) {
  __shared__ u32 cursors[MAX_BUCKETS + WARP]; // the last are for lanes without a key
  if (!HAS_VALUES && threadIdx.x < MAX_BUCKETS) cursors[threadIdx.x] = first_slot;
  if (__syncthreads_or(count == length)) {
    held.place_in_order(stage);
  } else if (HAS_VALUES) {
    group_stably(held, classify, first_slot);
  } else if (is_float<KeyType> && __syncthreads_or(held.has_twin())) {
    group_twins(keys, length, classify, first_slot);
  } else {
    held.each_digit([](Code code) { return code; }, classify,
                    [&](int found, int row, bool is_key) {
                      const u32 slot = atomicAdd(&cursors[is_key ? found : MAX_BUCKETS + lane_index()], 1u);
                      if (is_key) stage.keys[slot] = Bits(held.codes[row]);
                    });
  }
}

// Where each bucket's keys are in the stage, and where they go.
struct Runs {
  i64 slot_to_position[MAX_BUCKETS];
  int ends[MAX_BUCKETS];
};

// Each warp stores an equal share of the slots, run by run, in steps that start at whole lines of the cache.
INLINE void store_runs(const RadixStage &stage, const Runs &runs, int length, Elements<Bits> to) {
  constexpr u32 LINE = least(int(WARP), KEYS_PER_LINE);
  const u32 misalignment = (u64)to.keys / sizeof(Bits);
  const int end = (warp_index() + 1) * length / WARPS;
  int begin = warp_index() * length / WARPS;
  for (int bucket = 0; begin < end; bucket++) {
    if (runs.ends[bucket] <= begin)
      bucket = partition_point(bucket + 1, int(MAX_BUCKETS), [&](int k) { return runs.ends[k] <= begin; });
    const int run_end = least(end, runs.ends[bucket]);
    const i64 offset = runs.slot_to_position[bucket];
#pragma unroll 1
    for (int slot = begin - (misalignment + u32(offset) + begin) % LINE + lane_index(); slot < run_end; slot += WARP)
      if (slot >= begin) stage.store(to, offset + slot, decode(stage.keys[slot]), slot);
    begin = run_end;
  }
}

// Neighbouring tiles run at about the same time, so that the cache can join their short writes.
INLINE void scatter_tile(const radix_parameters &job, u32 index) {
  __shared__ Runs runs;
  __shared__ Code guides[MAX_BUCKETS];
  auto &stage = (RadixStage &)shared_memory<ScatterShared>();
  const radix_tile tile = job.tiles[index];
  const Elements<Bits> from(job.arrays, tile.side, tile.begin), to(job.arrays, !tile.side);
  const Rows rows = {tile.rows, tile.bucket_count};
  const Classifier classify(tile.map, guides);
  const int bucket = threadIdx.x;
  HeldKeys held;
  held.start_loading(from.keys, tile.length);
  stage.start_loading_all_values(from.values, tile.length);
  // No branch surrounds these loads, so that all are in flight together.
  const bool has_bucket = bucket < rows.buckets;
  const u32 *counts = in_global_memory(tile.counts) + bucket;
  const u32 before_tile = has_bucket && !tile.opens_chunk ? counts[-rows.buckets] : 0;
  const u32 with_tile = has_bucket ? *counts : 0;
  const u64 start = has_bucket ? rows.bucket_starts()[bucket] : 0;
  const u64 before_chunk = has_bucket ? in_global_memory(tile.before_chunk)[bucket] : 0;
  const u64 before_group = has_bucket && tile.before_group ? in_global_memory(tile.before_group)[bucket] : 0;
  classify.load_guides(rows);

  const u32 count = with_tile - before_tile, first_slot = sum_before(count);
  const u64 position = start + before_group + before_chunk + before_tile;
  if (bucket < MAX_BUCKETS)
    runs.slot_to_position[bucket] = position - first_slot, runs.ends[bucket] = first_slot + count;
  held.encode_all();
  group_by_bucket(stage, held, from.keys, classify, tile.length, count, first_slot);
  await_copies();
  __syncthreads();
  store_runs(stage, runs, tile.length, to);
}
