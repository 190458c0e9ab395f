// A scan with Offsets. A first kernel checks them, and finds the segment in which each warp's share begins.
#include "parts/cuts.cuh"
#include "scan.cu"

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_cut_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  Cutter<0>{begin_kernel(bindings), job, u32(WARP * job.items)}.cut(true, false);
}
