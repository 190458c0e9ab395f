// What the threads of a block do together. All of them make each call, with a barrier before the same call is made
// again. `combine(a, b)` is associative. It sees only the values of the first `count` threads, in order.
#pragma once
#include "warp.cuh"

// How many of this warp's lanes are among the block's first `count` threads.
INLINE int lanes_among(int count) { return most(0, least(count - warp_index() * WARP, int(WARP))); }

// Thread 0 gets the fold of the values that lane 0 of the first `warp_count` warps hold.
template <class T, class Combine> INLINE T reduce_warps(T value, int warp_count, Combine combine) {
  __shared__ T totals[WARP];
  if (lane_index() == 0) totals[warp_index()] = value;
  __syncthreads();
  if (warp_index() > 0) return value;
  if (lane_index() < warp_count) value = totals[lane_index()];
  return warp_reduce(value, warp_count, combine);
}

// Thread 0 gets the fold of the values.
template <class T, class Combine> INLINE T block_reduce(T value, int count, Combine combine) {
  return reduce_warps(warp_reduce(value, lanes_among(count), combine), divide_up(count, int(WARP)), combine);
}

// The fold of what comes before something. Operators have no identity, so there may be none.
template <class T> struct Prefix {
  T value;
  bool exists;

  template <class Combine> INLINE Prefix then(const T &next, Combine combine) const {
    return {exists ? combine(value, next) : next, true};
  }

  template <class Combine> INLINE Prefix then(const Prefix &next, Combine combine) const {
    return next.exists ? then(next.value, combine) : *this;
  }
};

// Takes each warp's total from its lane 0, and gives each of the first `warp_count` warps its prefix.
// In between, the first warp calls `find_prefix(the block's total)` for the Prefix of the whole block.
template <int most_warps = WARP, bool in_turn = false, class T, class Combine, class FindPrefix>
INLINE Prefix<T> scan_warps(T total, int warp_count, Combine combine, FindPrefix find_prefix) {
  __shared__ T totals[most_warps];
  __shared__ Prefix<T> prefixes[most_warps];
  const int lane = lane_index();
  if (lane == 0) totals[warp_index()] = total;
  __syncthreads();
  if (shuffle(warp_index(), 0) == 0) { // the shuffle shows the compiler that the warp stays together
    if (lane < warp_count) total = totals[lane];
    T scanned;
    if constexpr (in_turn)
      scanned = warp_scan_in_turn<most_warps>(total, warp_count, combine);
    else
      scanned = warp_scan<most_warps>(total, warp_count, combine);
    const T before = shuffle_up(scanned, 1);
    const Prefix<T> prefix = find_prefix(shuffle(scanned, warp_count - 1));
    if (lane < most_warps) prefixes[lane] = lane > 0 && lane < warp_count ? prefix.then(before, combine) : prefix;
  }
  __syncthreads();
  return prefixes[warp_index()];
}

// Gives each of the first `count` threads its prefix. `find_prefix` is as in scan_warps.
template <int most_threads = WARP *WARP, class T, class Combine, class FindPrefix>
INLINE Prefix<T> block_scan(const T &value, int count, Combine combine, FindPrefix find_prefix) {
  const int lanes = lanes_among(count);
  const T scanned = warp_scan(value, lanes, combine);
  const T before = shuffle_up(scanned, 1);
  const Prefix<T> prefix = scan_warps<most_threads / WARP>(shuffle(scanned, most(lanes - 1, 0)),
                                                           divide_up(count, int(WARP)), combine, find_prefix);
  return lane_index() > 0 && lane_index() < lanes ? prefix.then(before, combine) : prefix;
}

// The sum of the integers of the threads before this one.
template <class T> INLINE T block_sum_before(T value) {
  return block_scan(value, blockDim.x, Add(), [](T) { return Prefix<T>{0, true}; }).value;
}
