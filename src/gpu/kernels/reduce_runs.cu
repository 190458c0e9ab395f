// Writes each run's first key to OutKeys, and the fold of its Values by Op to OutValues if there are any.
// Posts the number of runs. A run's fold is written where the next run starts, since only there it is known to be
// whole.
#include "parts/heads.cuh"
#include "parts/look_back.cuh"

using T = Values::Element;
using Carry = Tail<T, Count>;

template <class F> INLINE auto combine_values(Context context) {
  if constexpr (is_present<F>)
    return combine_by<F>(context);
  else
    return [](T, T) { return T(); };
}

// Lists the offsets of a thread's heads, and returns the fold from the last of them. In the place of each head's value
// it leaves the fold of the thread's values before it.
template <class V, class Combine>
INLINE T fold_own(const Share &share, T *values, u64 heads, u16 *list, Combine combine) {
  T total = {};
  if constexpr (is_present<V>) {
    visit_own<STEP, true>(values + share.own_offset, share.own_count, [&](T &element, int k) {
      const T before = total;
      const bool is_head = take_bit(heads);
      if (is_head) *list++ = u16(share.own_offset + k);
      total = is_head || k == 0 ? element : combine(before, element);
      element = before;
    });
  } else {
    for (; heads; heads &= heads - 1) *list++ = u16(share.own_offset + __ffsll(heads) - 1);
  }
  return total;
}

template <class V, class Folds> INLINE void reduce_tile(Context context, const tiled_parameters &job) {
  const Ticket ticket = draw_ticket(context);
  const i64 tile_begin = i64(ticket.tile) * (THREADS * job.items);
  if (is_present<Limit> && tile_begin >= job.length) {
    if (ticket.tile == 0 && threadIdx.x == 0) post_result<Result>(context, i64(0));
    return;
  }
  const bool is_last = is_present<Limit> ? tile_begin + THREADS * job.items >= job.length : ticket.is_last();
  const Share share(ticket.tile, job);
  prefetch_ahead<Keys>(context, share, job);
  prefetch_ahead<V>(context, share, job);
  SharedArrays shared;
  const TileKeys<Keys, Equal> keys(context, share, shared, job.items);
  close_earlier_copies();
  T *values = nullptr;
  if constexpr (is_present<V>) {
    values = shared.take<T>(job.items);
    start_parking<V>(context, values + share.warp_offset, share.warp_begin, share.warp_count);
  }
  u16 *head_offsets = shared.take<u16>(job.items) + share.warp_offset;
  await_earlier_copies(); // the values arrive while the keys are compared
  __syncwarp();

  // The warp lists its heads, so that later neighbouring lanes write neighbouring runs.
  const auto combine = combine_values<Op>(context);
  const auto join = combine_tails(combine);
  const u64 heads = keys.own_heads<STEP>(context, share);
  const int own_heads = __popcll(heads), heads_up_to_own = warp_scan(own_heads, WARP, Add());
  const int listed = shuffle(heads_up_to_own, WARP - 1);
  finish_parking();
  const Carry own = {Count(own_heads),
                     fold_own<V>(share, values, heads, head_offsets + heads_up_to_own - own_heads, combine)};
  const Prefix<Carry> prefix = block_scan<THREADS>(own, share.threads, join, [&](const Carry &total) {
    return look_back(context, ticket, total, join, job.in_place);
  });

  // The run that ends at a thread's first head began before the thread.
  if (is_present<V> && heads && prefix.exists) {
    const int first = __ffsll(heads) - 1;
    T &fold = values[share.own_offset + first];
    fold = first == 0 ? prefix.value.value : combine(prefix.value.value, fold);
  }

  if (is_last && threadIdx.x == share.threads - 1) {
    const Carry all = prefix.then(own, join).value;
    if constexpr (is_present<V>)
      if (all.heads <= job.room) Folds::write(context, all.heads - 1, all.value);
    post_result<Result>(context, i64(all.heads));
  }

  const i64 first_run = shuffle(prefix.exists ? prefix.value.heads : 0, 0);
  __syncwarp();
#pragma unroll 2
  for (int k = lane_index(); k < listed; k += WARP) {
    const i64 run = first_run + k;
    const int offset = head_offsets[k];
    if (run < job.room) OutKeys::write(context, run, keys.read(context, share, offset));
    if constexpr (is_present<V>)
      if (run > 0 && run <= job.room) Folds::write(context, run - 1, values[offset]);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_reduce_runs(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  reduce_tile<Values, OutValues>(context, within_limit<Limit>(context, job));
  end_kernel(context);
}
