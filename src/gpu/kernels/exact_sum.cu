// Posts the exact sum of Init and In. Without Result, it leaves the sum of In in the job's results,
// which start as zeroes.
#include "parts/exact_terms.cuh"

template <class Scalar> INLINE void post_sum(Context context, const exact_sum *total) {
  __shared__ exact_sum own;
  if constexpr (is_present<Scalar>) {
    if (threadIdx.x <= EXACT_LIMBS) ((u64 *)&own)[threadIdx.x] = load_relaxed((const u64 *)total + threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0) post_result<Scalar>(context, take_rounded<Init, typename Scalar::Element>(context, own));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    impel_exact_sum(const __grid_constant__ Bindings bindings, const streamed_parameters whole) {
  __shared__ Counters<WARP> counters;
  __shared__ u64 marks;
  const Context context = begin_kernel(bindings);
  const streamed_parameters job = within_limit<Limit>(context, whole);
  counters.clear(threadIdx.x, blockDim.x);
  if (threadIdx.x == 0) marks = 0;
  __syncthreads();

  ExactAdder<In::Element, WARP> adder = {counters};
  constexpr int round = Round<In>::size;
#pragma unroll 1
  for (i64 begin = i64(warp_in_grid()) * round; begin < job.length; begin += i64(warps_in_grid()) * round)
    adder.add_round<In>(context, begin, job.length);
  const u64 own_marks = adder.finish();
  if (lane_index() == 0 && job.length > 0) atomicOr(&marks, own_marks);
  __syncthreads();

  exact_sum *total = (exact_sum *)job.results;
  add_counters(total, counters, threadIdx.x, blockDim.x);
  if (threadIdx.x == 0) atomicOr(&total->marks, with_carries(marks));
  if (!is_last_block(context)) return;
  post_sum<Result>(context, total);
  if (threadIdx.x == 0) signal_host(context);
}
