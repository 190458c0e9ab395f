// A round's steps as kernels of their own, for the rounds that a long input is sure to need. They take longer to launch
// than the kernel for all rounds, but each has the registers to itself. A grid has a block for each task, or more.
#include "radix_count.cuh"
#include "radix_scatter.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_count(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  if (blockIdx.x < job.totals->rounds[job.round].stripes) count_stripe(job, blockIdx.x);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_radix_scatter(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  if (blockIdx.x < job.totals->rounds[job.round].tiles) scatter_tile(job, blockIdx.x);
}
