// The survey that goes before the kernels of radix_round.cu. It is a program of its own, so that both compile at once.
#include "radix_survey.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_radix_survey(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  if (blockIdx.x < regions_in(job, job.round)) take_region(job, blockIdx.x, job.round);
}
