// Adds to each of the job's counts how many of Bins name it.
#include "parts/rounds.cuh"

template <class Count> INLINE void count_rounds(Context context, const streamed_parameters &job, Count count) {
  using R = Round<Bins>;
#pragma unroll 1
  for (i64 begin = i64(warp_in_grid()) * R::size; begin < job.length; begin += i64(warps_in_grid()) * R::size)
    R::read(context.reading_once(), begin, job.length,
            [&](const auto &some) { some.each([&](int bin, int, int) { count(u32(bin)); }); });
}

// Counts in shared memory first. Lanes use different copies of a bin, which lie in different banks.
// One more bin takes the values that count nowhere, which is cheaper than a branch.
INLINE void count_in_block(Context context, const streamed_parameters &job) {
  u32 *counters = (u32 *)dynamic_shared_memory();
  for (int k = threadIdx.x; k < (job.bins + 1) * job.copies; k += blockDim.x) counters[k] = 0;
  __syncthreads();

  char *own = (char *)(counters + lane_index() % job.copies);
  const u32 bin_bytes = job.copies * sizeof(u32);
  count_rounds(context, job, [&](u32 bin) { atomicAdd((u32 *)(own + least<u32>(bin, job.bins) * bin_bytes), 1u); });
  __syncthreads();

  for (int bin = threadIdx.x; bin < job.bins; bin += blockDim.x) {
    u32 count = 0;
    for (int k = 0; k < job.copies; k++) count += counters[bin * job.copies + ((bin + k) & (job.copies - 1))];
    if (count > 0) atomicAdd((u64 *)job.results + bin, u64(count));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_histogram(const __grid_constant__ Bindings bindings, const streamed_parameters job) {
  const Context context = begin_kernel(bindings);
  if constexpr (COUNTS_IN_BLOCKS)
    count_in_block(context, job);
  else
    count_rounds(context, job, [&](u32 bin) {
      if (bin < job.bins) atomicAdd((u64 *)job.results + bin, 1ull);
    });
  end_kernel(context);
}
