// Reduces each chunk of each row. LANES lanes share one, and take packs of PACK elements. A lane has AT_ONCE in hand.
#include "jobs.h"
#include "parts/block.cuh"

using T = In::Element;

INLINE Pack<T, PACK> pack_at(Context context, i64 i, bool is_aligned) {
  if (PACK > 1 && is_aligned) return In::read_pack<PACK>(context, i);
  Pack<T, PACK> pack;
#pragma unroll
  for (int k = 0; k < PACK; k++) pack[k] = In::read(context, i + k);
  return pack;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_rows(const __grid_constant__ Bindings bindings, const axis_parameters job) {
  const Context context = begin_kernel(bindings);
  const auto combine = combine_by<Op>(context);
  const bool is_aligned = In::is_aligned(context);
  const int lane = threadIdx.x % LANES, steps = divide_up(int(job.chunk) / PACK, LANES);
  const i64 first_unit = i64(blockIdx.x) * (AT_ONCE * THREADS / LANES) + threadIdx.x / LANES;

  // Operands that must stay in order are shared out in stretches, and others in turns.
  const int first_pack = Op::commutes ? lane : lane * steps, pack_step = Op::commutes ? LANES : 1;
  i64 begin[AT_ONCE];
  int packs[AT_ONCE];
#pragma unroll
  for (int u = 0; u < AT_ONCE; u++) {
    const i64 unit = first_unit + u * (THREADS / LANES), row = job.chunks == 1 ? unit : unit / job.chunks;
    const i64 done = (unit - row * job.chunks) * job.chunk;
    begin[u] = row * job.length + done;
    packs[u] = unit < job.units ? int(least(job.length - done, job.chunk)) / PACK : 0;
  }

  T totals[AT_ONCE] = {};
#pragma unroll 1
  for (int step = 0, pack = first_pack; step < steps; step++, pack += pack_step) {
    Pack<T, PACK> held[AT_ONCE];
#pragma unroll
    for (int u = 0; u < AT_ONCE; u++)
      if (pack < packs[u]) held[u] = pack_at(context, begin[u] + pack * PACK, is_aligned);
#pragma unroll
    for (int u = 0; u < AT_ONCE; u++) {
      if (pack >= packs[u]) continue;
#pragma unroll
      for (int k = 0; k < PACK; k++) totals[u] = step == 0 && k == 0 ? held[u][k] : combine(totals[u], held[u][k]);
    }
  }

#pragma unroll
  for (int u = 0; u < AT_ONCE; u++) {
    const int busy = least(Op::commutes ? packs[u] : divide_up(packs[u], steps), LANES);
#pragma unroll(UNROLLED_STEPS <T>)
    for (int distance = 1; distance < LANES; distance *= 2) {
      const T after = shuffle_down(totals[u], distance);
      if (lane + distance < busy) totals[u] = combine(totals[u], after);
    }
    if (lane == 0 && busy > 0)
      Out::write(context, first_unit + u * (THREADS / LANES), after_init<Init>(context, totals[u], combine));
  }
  end_kernel(context);
}
