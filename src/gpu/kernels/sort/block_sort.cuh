// A stable merge sort in shared memory, for any order. One that contradicts itself, as `<` does on NaNs, could make a
// merge take some keys twice and others never. So each merge checks its shares, and else leaves the keys as they lie.
// The program binds KeyType, KEY_ALIGNMENT, Less, Table, THREADS and ITEMS, which is odd to spread threads over banks.
#pragma once
#include "functions/functions.cuh"
#include "merge_path.cuh"
#include "parts/views.cuh"
#include "stage.cuh"

// Keys move in the widest units that their size and address allow.
using Key = Either<alignof(KeyType) == KEY_ALIGNMENT, KeyType, Bytes<sizeof(KeyType), KEY_ALIGNMENT>>;

// One thread's share stays empty, so that a merge of two pairs can give each pair whole threads.
constexpr int TILE = (THREADS - 1) * ITEMS;

using KeyStage = Stage<Key, THREADS * ITEMS>;

template <class T = Table> INLINE auto key_order(Context context) {
  return [=](const Key &a, const Key &b) -> bool {
    using K = Either<is_present<T>, i64, KeyType>;
    if constexpr (is_present<T>)
      return Less::apply(context, T::read(context, bits_as<K>(a)), T::read(context, bits_as<K>(b)));
    else
      return Either<is_present<T>, T, Less>::apply(context, bits_as<K>(a), bits_as<K>(b));
  };
}

INLINE void start_loading(KeyStage &stage, int first_slot, Elements<Key> from, int count) {
  start_block_copy(stage.keys + first_slot, from.keys, count);
  stage.start_loading_values(from.values, count, first_slot);
}

INLINE void store_all(const KeyStage &stage, Elements<Key> to, int count) {
#pragma unroll 4
  for (int slot = threadIdx.x; slot < count; slot += THREADS) stage.store(to, slot, stage.keys[slot], slot);
}

INLINE u64 scrambled(u64 number) {
  constexpr u64 ODD = 0x9e3779b97f4a7c15; // 2^64 over the golden ratio
  for (int round = 0; round < 2; round++) number *= ODD, number ^= number >> 32;
  return number;
}

struct SlotRange {
  int begin, end;
};

// Two neighbouring runs, and the slots of their merge that one thread fills.
struct MergeShare {
  int begin, middle, end;
  int first_slot, end_slot;
};

// Where a share of `count` keys starts and stops in the first run.
INLINE SlotRange part_of_first_run(const MergeShare &share, const MergedKeys<Key, ITEMS> &merged, int count) {
  int last = merged.slots[0];
#pragma unroll
  for (int k = 1; k < ITEMS; k++) last = k < count ? merged.slots[k] : last;
  return {merged.start, last < share.middle ? last + 1 : share.end_slot - (last + 1 - share.middle)};
}

// Whether, all through this thread's merge, each share stops just where the next one starts.
// All threads call this, and it ends with a barrier.
INLINE bool shares_join(const MergeShare &share, SlotRange part, bool has_keys) {
  __shared__ u16 starts[THREADS];
  __shared__ u32 is_torn[THREADS]; // for each merge, at the thread of its middle
  starts[threadIdx.x] = part.begin;
  is_torn[threadIdx.x] = false;
  __syncthreads();
  if (has_keys && share.end_slot < share.end && part.end != starts[threadIdx.x + 1])
    atomicExch(&is_torn[share.middle / ITEMS], true);
  __syncthreads();
  return has_keys && !is_torn[share.middle / ITEMS];
}

// All threads call this, and it ends with a barrier.
template <class IsLess> INLINE void merge_in_stage(KeyStage &stage, MergeShare share, IsLess is_less) {
  int count = share.begin < share.middle && share.middle < share.end ? share.end_slot - share.first_slot : 0;
  MergedKeys<Key, ITEMS> merged;
  SlotRange part = {};
  if (count > 0) {
    merged.merge(stage.keys, share.begin, share.middle, share.end, share.first_slot - share.begin, is_less);
    part = part_of_first_run(share, merged, count);
#pragma unroll
    for (int k = 0; k < ITEMS; k++) merged.slots[k] = stage.origin(merged.slots[k]);
  }
  if constexpr (Less::is_true_order)
    __syncthreads();
  else if (!shares_join(share, part, count > 0))
    count = 0;
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    if (k < count) stage.put(share.first_slot + k, merged.keys[k], merged.slots[k]);
  __syncthreads();
}

// Sorts this thread's slots by exchanging neighbours. Bit k of `joined` allows that between its keys k - 1 and k.
template <class IsLess> INLINE void sort_own_keys(KeyStage &stage, u32 joined, IsLess is_less) {
  const int first_slot = threadIdx.x * ITEMS;
  Key keys[ITEMS];
  int origins[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) keys[k] = stage.keys[first_slot + k], origins[k] = first_slot + k;

#pragma unroll 1
  for (int round = 0; round < ITEMS; round += 2)
#pragma unroll
    for (int step = 1; step < ITEMS; step++) {
      const int k = step <= ITEMS / 2 ? 2 * step - 1 : 2 * (step - ITEMS / 2); // the odd ones, then the even ones
      const bool swaps = (joined >> k & 1) && is_less(keys[k], keys[k - 1]);
      const Key left = keys[k - 1], right = keys[k];
      const int left_origin = origins[k - 1], right_origin = origins[k];
      keys[k - 1] = choose(swaps, right, left), origins[k - 1] = swaps ? right_origin : left_origin;
      keys[k] = choose(swaps, left, right), origins[k] = swaps ? left_origin : right_origin;
    }

#pragma unroll
  for (int k = 0; k < ITEMS; k++) stage.put(first_slot + k, keys[k], origins[k]);
}

// Sorts each segment among the first `count` slots. `joined` is as above, and `segment_at(t)` is the segment that holds
// thread t's first slot. Where two runs meet, only the segment that lies across the seam has anything to merge.
template <class SegmentAt, class IsLess>
INLINE void sort_in_stage(KeyStage &stage, int count, u32 joined, SegmentAt segment_at, IsLess is_less) {
  const int own_slot = threadIdx.x * ITEMS;
  if (own_slot < count) sort_own_keys(stage, joined & ((1u << least(count - own_slot, ITEMS)) - 1), is_less);
  __syncthreads();

#pragma unroll 1
  for (int run = 1; run * ITEMS < count; run *= 2) { // in threads
    const int seam = (threadIdx.x & -run) | run;
    const SlotRange segment = segment_at(seam);
    const int begin = most(segment.begin, (seam - run) * ITEMS), end = least(segment.end, (seam + run) * ITEMS);
    merge_in_stage(stage, {begin, seam * ITEMS, end, most(begin, own_slot), least(end, own_slot + ITEMS)}, is_less);
  }
}
