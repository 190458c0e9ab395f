// Copies In to Out by tiles of READ by WRITTEN elements, which turn round in shared memory.
#include "jobs.h"
#include "parts/context.cuh"

using T = In::Element;
constexpr int ITEMS = READ * WRITTEN / THREADS;

// Calls `visit(k, along, across)` for this thread's elements of a tile, where neighbouring threads go along.
template <int side, class Visit> INLINE void each_item(int count_along, int count_across, Visit visit) {
#pragma unroll(MAX_UNROLLED >= ITEMS ? ITEMS : 1)
  for (int k = 0; k < ITEMS; k++) {
    const int along = threadIdx.x % side + k * THREADS % side, across = threadIdx.x / side + k * THREADS / side;
    if (along < count_along && across < count_across) visit(k, along, across);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_transpose(const __grid_constant__ Bindings bindings, const transpose_parameters job) {
  const Context context = begin_kernel(bindings);
  __shared__ T tile[WRITTEN][READ + 1];
  i64 from = job.from_offset, to = job.to_offset, first[4];
  u32 number = blockIdx.x;
#pragma unroll
  for (int k = 3; k >= 0; number /= job.tiles[k--]) {
    first[k] = i64(number % job.tiles[k]) * (k == 3 ? WRITTEN : k == 2 ? READ : 1);
    from += first[k] * job.from_stride[k];
    to += first[k] * job.to_stride[k];
  }
  const int read = int(least<i64>(job.extent[2] - first[2], READ));
  const int written = int(least<i64>(job.extent[3] - first[3], WRITTEN));

  T held[ITEMS];
  each_item<READ>(read, written, [&](int k, int a, int b) {
    held[k] = In::read(context, from + a * job.from_stride[2] + b * job.from_stride[3]);
  });
  each_item<READ>(read, written, [&](int k, int a, int b) { tile[b][a] = held[k]; });
  __syncthreads();
  each_item<WRITTEN>(written, read, [&](int, int b, int a) {
    Out::write(context, to + a * job.to_stride[2] + b * job.to_stride[3], tile[b][a]);
  });
  end_kernel(context);
}
