// Writes the two offsets of the segment that ends at the limit.
#include "parameters.h"
#include "parts/context.cuh"

extern "C" __global__ void __launch_bounds__(WARP)
    impel_limit_sort(const __grid_constant__ Bindings bindings, const streamed_parameters whole) {
  const streamed_parameters job = within_limit<true>(begin_kernel(bindings), whole);
  if (threadIdx.x < 2) ((i64 *)job.results)[threadIdx.x] = threadIdx.x * job.length;
}
