// Folds stretches of the input as it is.
#include "folding.cuh"

// If the tables were of no use, the outputs get the input.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_keep_rows(const __grid_constant__ Bindings bindings, const folding_parameters job) {
  const Context context = begin_kernel(bindings);
  if (job.plan->rows < job.length) return;
#pragma unroll(least(MAX_UNROLLED, 4))
  for (i64 i = i64(blockIdx.x) * THREADS + threadIdx.x; i < job.length; i += i64(gridDim.x) * THREADS) {
    const auto key = Keys::read(context, i);
    OutValues::write(context, i, Values::read(context, i));
    OutKeys::write(context, i, key);
  }
}
