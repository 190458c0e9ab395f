// Folds a whole view in one kernel. Each warp takes a stretch of it, and the block that finishes last folds the blocks'
// results. The shape of the fold depends on the length and the types alone.
#pragma once
#include "block.cuh"
#include "rounds.cuh"

// Lane 0 gets the fold of the rounds from `begin` to `end`.
// `combine` always gets its operands in order. If `commutes`, each lane folds what it reads and `merge` joins the
// lanes.
template <class V, bool commutes, class Combine, class Merge>
INLINE auto fold_stretch(Context context, i64 begin, i64 end, Combine combine, Merge merge) {
  using R = Round<V>;
  using T = typename V::Element;
  Prefix<T> folded = {};
  const auto fold_rows = [&]<class Some>(const Some &some) {
    T totals[Some::rows] = {};
    some.each(
        [&](const T &element, int row, int k) { totals[row] = k == 0 ? element : combine(totals[row], element); });
#pragma unroll
    for (int row = 0; row < Some::rows; row++) {
      if constexpr (!commutes) totals[row] = warp_reduce(totals[row], some.lanes_in(row), combine);
      if (some.has(row) && (commutes || lane_index() == 0)) folded = folded.then(totals[row], combine);
    }
  };
  R::read_all(context.reading_once(), begin, end, fold_rows);
  if constexpr (!commutes) return folded.value;
  return warp_reduce(folded.value, int(least<i64>(divide_up<i64>(end - begin, R::length), WARP)), merge);
}

// Thread 0 of one block calls `finish` with the fold of all, and then signals the host.
template <class V, bool commutes, class Combine, class Merge, class Finish>
INLINE void fold_view(Context context, const streamed_parameters &job, Combine combine, Merge merge, Finish finish) {
  using T = typename V::Element;
  constexpr int round = Round<V>::size;
  const i64 rounds = divide_up<i64>(job.length, round), each = rounds / warps_in_grid();
  const int longer = int(rounds - each * warps_in_grid()); // the warps that take one round more
  const auto start_of = [&](int warp) { return least((warp * each + least(warp, longer)) * round, job.length); };
  const int warps_in_block = blockDim.x / WARP, busy_warps = each > 0 ? warps_in_grid() : longer;

  T value = fold_stretch<V, commutes>(context, start_of(warp_in_grid()), start_of(warp_in_grid() + 1), combine, merge);
  value = reduce_warps(value, least<int>(busy_warps - blockIdx.x * warps_in_block, warps_in_block), merge);

  if (gridDim.x > 1) {
    T *results = (T *)job.results;
    if (threadIdx.x == 0) results[blockIdx.x] = value;
    if (!is_last_block(context)) return;
    const int count = divide_up(busy_warps, warps_in_block), items = most(divide_up<int>(count, blockDim.x), 1);
    const int first = threadIdx.x * items;
    if (first < count) value = results[first];
#pragma unroll(UNROLLED_STEPS <T>)
    for (int k = first + 1; k < least(first + items, count); k++) value = merge(value, results[k]);
    value = block_reduce(value, divide_up(count, items), merge);
  }
  if (threadIdx.x > 0) return;
  finish(value);
  signal_host(context);
}
