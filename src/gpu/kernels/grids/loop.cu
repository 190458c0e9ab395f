// Runs Body on each index of a box, or on each pair of a ragged loop, and posts the fold of what it returns.
// Field k of that has the operator Opk and starts OFFSETk bytes in.
#include "jobs.h"
#include "parts/block.cuh"

using Totals = Body::Result;
constexpr bool REDUCES = is_present<Op0>;

template <class Op, int offset> INLINE void merge_field(Context context, Totals &to, const Totals &from) {
  if constexpr (is_present<Op>) {
    using T = typename Op::Result;
    const T merged = Op::apply(context, bits_as<T>(to, offset), bits_as<T>(from, offset));
    memcpy((char *)&to + offset, &merged, sizeof merged);
  }
}

INLINE Totals merged(Context context, Totals to, const Totals &from) {
  merge_field<Op0, OFFSET0>(context, to, from);
  merge_field<Op1, OFFSET1>(context, to, from);
  merge_field<Op2, OFFSET2>(context, to, from);
  merge_field<Op3, OFFSET3>(context, to, from);
  return to;
}

template <class Value> INLINE Totals totals_or_zero(Context context) {
  if constexpr (is_present<Value>)
    return Value::read(context);
  else
    return {};
}

template <class F> INLINE Totals run_at(Context context, const Index (&index)[3]) {
  if constexpr (AXES == 1)
    return F::apply(context, i64(index[0]));
  else if constexpr (AXES == 2)
    return F::apply(context, i64(index[0]), i64(index[1]));
  else
    return F::apply(context, i64(index[0]), i64(index[1]), i64(index[2]));
}

// A block's threads form a small box, which takes `steps` steps along the first axis. So a stencil finds most of its
// neighbours in the cache.
INLINE Totals run_box(Context context, const loop_parameters &job, Totals totals) {
  Index index[3] = {};
  u32 block = blockIdx.x, thread = threadIdx.x;
  bool is_inside = true;
#pragma unroll
  for (int k = AXES - 1; k > 0; k--) {
    const i64 shift = (i64(block % job.blocks[k]) << job.thread_bits[k]) + (thread & ((1 << job.thread_bits[k]) - 1));
    const u64 offset = shift - job.lead[k];
    is_inside &= offset < u64(job.extent[k]);
    index[k] = Index(job.begin[k] + offset);
    block /= job.blocks[k];
    thread >>= job.thread_bits[k];
  }
  const i64 first = (i64(block) * job.steps << job.thread_bits[0]) + thread;
  if (!is_inside || first >= job.extent[0]) return totals;
  const int steps = int(least<i64>(((job.extent[0] - first - 1) >> job.thread_bits[0]) + 1, job.steps));
  const u64 start = job.begin[0] + first;
#pragma unroll(MAX_UNROLLED >= UNROLLED ? UNROLLED : 1)
  for (int step = 0; step < steps; step++) {
    index[0] = Index(start + (u64(step) << job.thread_bits[0]));
    totals = merged(context, totals, run_at<Body>(context, index));
  }
  return totals;
}

// The first position from `low` on whose pairs end after `pair`. The lanes probe 32 places at a time.
INLINE i64 position_of(const loop_parameters &job, i64 low, i64 pair) {
  for (i64 count = job.extent[0] - low; count > 1;) {
    const i64 part = divide_up<i64>(count, WARP), last = low + least((lane_index() + 1) * part, count) - 1;
    const i64 passed = first_lane(ballot(job.ends[last] > pair)) * part;
    low += passed;
    count = least(part, count - passed);
  }
  return low;
}

// Each warp takes an equal stretch of the pairs. Its lanes hold the ends of the next 32 positions, and search those.
template <class F> INLINE Totals run_ragged(Context context, const loop_parameters &job, Totals totals) {
  constexpr int LONGEST_WINDOW = 1 << 30;
  const i64 positions = job.extent[0], pairs = job.ends[positions - 1];
  const i64 each = divide_up<i64>(pairs, i64(gridDim.x) * THREADS) * WARP;
  i64 pair = (i64(blockIdx.x) * (THREADS / WARP) + warp_index()) * each, position = 0;
  const i64 last = least(pair + each, pairs);
  while (pair < last) {
    i64 end = job.ends[least(position + lane_index(), positions - 1)];
    if (shuffle(end, WARP - 1) <= pair) {
      position = position_of(job, position, pair);
      end = job.ends[least(position + lane_index(), positions - 1)];
    }
    const i64 before = shuffle_up(end, 1), begin = lane_index() > 0 ? before
                                                   : position > 0   ? job.ends[position - 1]
                                                                    : 0;
    const int own_end = int(most<i64>(least<i64>(least(end, last) - pair, LONGEST_WINDOW), 0));
    const int window = shuffle(own_end, WARP - 1);
    for (int done = 0; done < window; done += WARP) {
      const int own = done + lane_index();
      int owner = 0;
#pragma unroll
      for (int step = WARP / 2; step > 0; step /= 2)
        if (shuffle(own_end, owner + step - 1) <= own) owner += step;
      const i64 rank = pair + own - shuffle(begin, owner);
      if (own < window) totals = merged(context, totals, run_at<F>(context, {Index(position + owner), Index(rank), 0}));
    }
    pair += window;
    position += count_lanes(ballot(end <= pair));
  }
  return totals;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_loop(const __grid_constant__ Bindings bindings, const loop_parameters job) {
  const Context context = begin_kernel(bindings);
  Totals totals = totals_or_zero<Neutral>(context);
  totals = IS_RAGGED ? run_ragged<Body>(context, job, totals) : run_box(context, job, totals);
  if constexpr (!REDUCES) return end_kernel(context);

  const auto merge = [=](const Totals &a, const Totals &b) { return merged(context, a, b); };
  totals = block_reduce(totals, THREADS, merge);
  if (gridDim.x > 1) {
    Totals *results = (Totals *)job.results;
    if (threadIdx.x == 0) results[blockIdx.x] = totals;
    if (!is_last_block(context)) return;
    totals = totals_or_zero<Neutral>(context);
#pragma unroll 8
    for (u32 k = threadIdx.x; k < gridDim.x; k += THREADS) totals = merge(totals, results[k]);
    totals = block_reduce(totals, THREADS, merge);
  }
  if (threadIdx.x > 0) return;
  post_result<Result>(context, merge(totals_or_zero<Init>(context), totals));
  signal_host(context);
}
