// Merges the sorted pieces of each leftover, which is a bucket that the last round left too long for a block.
// Leftovers are few, and seldom longer than a few pieces. Keys that defeat the samples cost a pass for each doubling.
#include "parts/phases.cuh"
#include "region.cuh"
#include "sort/merge_path.cuh"

static_assert(THREADS * ITEMS >= LEFTOVER_TILE);

INLINE void merge_tile(const radix_parameters &job, u32 tile, int pass) {
  __shared__ Code codes[THREADS * ITEMS + ITEMS + 1];
  __shared__ u16 origins[THREADS * ITEMS];
  __shared__ i64 cuts[2];
  const long_segment *list = in_global_memory(job.next_regions);
  const auto starts_earlier = [&](u32 k) { return list[k].first_tile <= tile; };
  const long_segment leftover = list[warp_partition_point(1u, u32(job.totals->leftovers), starts_earlier) - 1];
  const int passes_left = merge_passes(job, leftover.length) - pass, side = passes_left % 2;
  if (passes_left <= 0) return;

  // Positions count from the start of the pair of runs.
  const i64 run = 1ll << (piece_bits(job) + pass), begin = (tile - leftover.first_tile) << merged_tile_bits(job);
  const i64 skipped = begin & -2 * run, rank = begin - skipped;
  const i64 end = least(2 * run, leftover.length - skipped), middle = least(run, end);
  const int count = least(end - rank, 1ll << merged_tile_bits(job));
  const Elements<Bits> from(job.arrays, side, leftover.begin + skipped), to(job.arrays, !side, leftover.begin + begin);
  const auto code_at = [&](i64 position) { return canonical(Coding(job.flipped_bits).encode(from.keys[position])); };
  if (warp_index() < 2) {
    const i64 diagonal = rank + warp_index() * count;
    const auto is_taken = [&](i64 k) { return code_at(k) <= code_at(middle + diagonal - 1 - k); };
    const i64 cut = warp_partition_point(most(0ll, diagonal - (end - middle)), least(diagonal, middle), is_taken);
    if (lane_index() == 0) cuts[warp_index()] = cut;
  }
  __syncthreads();

  const i64 first = cuts[0];
  const int first_count = cuts[1] - first, own_slot = threadIdx.x * ITEMS;
  const auto position_of = [&](int slot) {
    return slot + (slot < first_count ? first : middle + rank - first - first_count);
  };
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    codes[k * THREADS + threadIdx.x] = code_at(position_of(least<int>(k * THREADS + threadIdx.x, count - 1)));
  __syncthreads();
  if (own_slot < count) {
    MergedKeys<Code, ITEMS> merged;
    merged.merge(codes, 0, first_count, count, own_slot, [](Code a, Code b) { return a < b; });
#pragma unroll
    for (int k = 0; k < ITEMS; k++) origins[own_slot + k] = merged.slots[k];
  }
  __syncthreads();
#pragma unroll 2
  for (int slot = threadIdx.x; slot < count; slot += THREADS) {
    const int origin = origins[slot];
    to.keys[slot] = is_float<KeyType> ? from.keys[position_of(origin)] : Coding(job.flipped_bits).decode(codes[origin]);
    if constexpr (HAS_VALUES) to.values[slot] = from.values[position_of(origin)];
  }
}

// Each pass is a phase.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_radix_merge(const __grid_constant__ Bindings bindings, const __grid_constant__ radix_parameters job) {
  __shared__ Phases phases;
  const Context context = begin_kernel(bindings);
  const u32 tiles = job.totals->leftovers >> 32;
  const auto plan = [&](int pass) { return PhasePlan{tiles, pass + 1 >= job.totals->merge_passes}; };
  if (tiles > 0) {
    phases.begin(0, tiles, plan(0).is_last);
    for (Task task; (task = phases.next(context, plan)).phase >= 0;) merge_tile(job, task.index, task.phase);
  }
  phases.end(context);
}
