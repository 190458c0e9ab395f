// Posts the exact sum of Init and In. Without Result, it leaves the sum of In in the job's results.
// Those are an exact_sum and a counter of tiles, and start as zeroes.
#include "parts/exact_terms.cuh"

constexpr i64 TILE = THREADS / WARP * Round<In>::size;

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
  // The order does not matter, so a block draws its next tile when it is ready, and all end together.
  __shared__ u32 next_tile[2];
  exact_sum *total = (exact_sum *)job.results;
  int turn = 0;
#pragma unroll 1
  for (u32 tile = blockIdx.x; tile * TILE < job.length; tile = next_tile[turn], turn ^= 1) {
    const u32 drawn = threadIdx.x == 0 ? atomicAdd((u32 *)(total + 1), 1u) : 0;
    const i64 begin = tile * TILE + warp_index() * Round<In>::size;
    if (begin < job.length) adder.add_round<In>(context, begin, job.length);
    if (threadIdx.x == 0) next_tile[turn] = gridDim.x + drawn;
    __syncthreads();
  }
  const u64 own_marks = adder.finish();
  if (lane_index() == 0 && job.length > 0) atomicOr(&marks, own_marks);
  __syncthreads();

  add_counters(total, counters, threadIdx.x, blockDim.x);
  if (threadIdx.x == 0) atomicOr(&total->marks, with_carries(marks));
  if (!is_last_block(context)) return;
  post_sum<Result>(context, total);
  if (threadIdx.x == 0) signal_host(context);
}
