// Posts the first position where In is true, or its length.
#include "parts/rounds.cuh"

// Every warp reads the one word that tells of a find, which would slow the search if they did so each round.
constexpr int ROUNDS_BETWEEN_CHECKS = 8;

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_find(const __grid_constant__ Bindings bindings, const streamed_parameters job) {
  using R = Round<In>;
  const Context context = begin_kernel(bindings);
  u64 *best = &context.header().state->best; // counts from the end, so that zero means no find

  // The warps move through the range side by side, and each leaves at its first find or behind another's.
  int rounds = 0;
#pragma unroll 1
  for (i64 begin = i64(warp_in_grid()) * R::size; begin < job.length; begin += i64(warps_in_grid()) * R::size) {
    if (rounds++ % ROUNDS_BETWEEN_CHECKS == 1 && __any_sync(ALL_LANES, load_relaxed(best) > job.length - begin)) break;
    int first = R::size;
    R::read(context.reading_once(), begin, job.length, [&](const auto &some) {
      some.each([&](bool is_found, int row, int k) {
        if (is_found) first = least(first, int(some.begin - begin) + some.offset(row) + k);
      });
    });
    if (!__any_sync(ALL_LANES, first < R::size)) continue;
    first = warp_reduce(first, WARP, [](int a, int b) { return least(a, b); });
    const u64 from_end = job.length - (begin + first);
    if (lane_index() == 0 && from_end > load_relaxed(best)) atomicMax(best, from_end);
    break;
  }

  __syncthreads();
  if (threadIdx.x > 0 || !count_finished_block(context)) return;
  fence_device();
  post_result<Result>(context, job.length - i64(load_relaxed(best)));
  store_relaxed(best, 0);
  signal_host(context);
}
