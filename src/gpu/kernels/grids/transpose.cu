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

using Tile = T[WRITTEN][READ + 1];

// Turns a whole tile by wide accesses, if its rows are aligned on both sides. Returns whether it did.
template <class From, class To>
INLINE bool turn_packs(Context context, const transpose_parameters &job, Tile &tile, i64 from, i64 to) {
  constexpr int PACK = pack_length(sizeof(T));
  if constexpr (!From::is_contiguous || !To::is_contiguous || PACK == 1 || PACK > least(ITEMS, least(READ, WRITTEN))) {
    return false;
  } else {
    if (job.from_stride[2] != 1 || job.to_stride[3] != 1 || !From::is_aligned(context) || !To::is_aligned(context) ||
        (from | to | job.from_stride[3] | job.to_stride[2]) % PACK != 0)
      return false;
    const auto number_of = [](int k) { return (k * THREADS + threadIdx.x) * PACK; };
    Pack<T, PACK> held[ITEMS / PACK];
#pragma unroll
    for (int k = 0; k < ITEMS / PACK; k++)
      held[k] = From::template read_pack<PACK>(context,
                                               from + number_of(k) / READ * job.from_stride[3] + number_of(k) % READ);
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
      tile[number_of(k / PACK) / READ][number_of(k / PACK) % READ + k % PACK] = held[k / PACK][k % PACK];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < ITEMS / PACK; k++) {
      const int a = number_of(k) / WRITTEN, b = number_of(k) % WRITTEN;
#pragma unroll
      for (int j = 0; j < PACK; j++) held[k][j] = tile[b + j][a];
      To::write_pack(context, to + a * job.to_stride[2] + b, held[k]);
    }
    return true;
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_transpose(const __grid_constant__ Bindings bindings, const transpose_parameters job) {
  const Context context = begin_kernel(bindings);
  __shared__ Tile tile;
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
  if (read == READ && written == WRITTEN && turn_packs<In, Out>(context, job, tile, from, to))
    return end_kernel(context);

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
