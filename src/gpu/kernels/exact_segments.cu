// Out[s] = the exact sum of Init and the elements of In from Offsets[s] to Offsets[s + 1].
//
// A thread adds up a short segment, and a warp a longer one. One that is longer than a tile is added up beforehand, by
// a warp for each tile. Its sum lies with the first tile that starts in it, and these sums start as zeroes.
#include "parts/exact_terms.cuh"
#include "parts/heads.cuh"

constexpr int WARPS = THREADS / WARP, COPIES = 4, LONGEST_FOR_A_THREAD = 64;

struct Stretch {
  i64 begin, end;
  INLINE i64 length() const { return end - begin; }
  INLINE exact_sum *long_sum(const exact_parameters &job) const {
    return (exact_sum *)job.long_sums + divide_up<i64>(begin, EXACT_TILE);
  }
};

// Offsets were checked, but a faulting view gives others. These stay within the elements.
INLINE Stretch segment_at(Context context, const exact_parameters &job, i64 segment) {
  const i64 begin = most<i64>(Offsets::read(context, segment), 0);
  return {begin, least(Offsets::read(context, segment + 1), job.length)};
}

INLINE Counters<COPIES> &warps_counters() {
  __shared__ Counters<COPIES> counters[WARPS];
  counters[warp_index()].clear(lane_index(), WARP);
  __syncwarp();
  return counters[warp_index()];
}

// Leaves the sum of some elements in the counters, and gives lane 0 its marks. Wide loads need a whole pack's position.
INLINE u64 count_stretch(Context context, Counters<COPIES> &counters, Stretch some) {
  ExactAdder<In::Element, COPIES> adder = {counters};
#pragma unroll 1
  for (i64 begin = some.begin, end; begin < some.end; begin = end) {
    end = least(some.end, begin % SEGMENT_LEAD ? begin - begin % SEGMENT_LEAD + SEGMENT_LEAD : begin + Round<In>::size);
    adder.add_round<In>(context, begin, end);
  }
  const u64 marks = with_carries(adder.finish());
  __syncwarp();
  return marks;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_sum_long_segments(const __grid_constant__ Bindings bindings, const exact_parameters job) {
  const Context context = begin_kernel(bindings);
  Counters<COPIES> &counters = warps_counters();
  const i64 first = (i64(blockIdx.x) * WARPS + warp_index()) * EXACT_TILE;
  const Stretch tile = {first, least(first + EXACT_TILE, job.length)};

  // A long segment that meets the tile holds its first element or its last.
#pragma unroll 1
  for (i64 element = tile.begin; element < tile.end;) {
    const i64 found = warp_search(0, job.segments - 1, [&](i64 s) { return Offsets::read(context, s + 1) <= element; });
    const Stretch segment = segment_at(context, job, found);
    const Stretch part = {most(segment.begin, tile.begin), least(segment.end, tile.end)};
    if (segment.length() > EXACT_TILE && part.begin <= element && element < part.end) {
      const u64 marks = count_stretch(context, counters, part);
      add_counters(segment.long_sum(job), counters, lane_index(), WARP);
      if (lane_index() == 0) atomicOr(&segment.long_sum(job)->marks, marks);
      __syncwarp();
      element = part.end - 1;
    }
    element = most(element + 1, tile.end - 1);
  }
}

INLINE void write_sum(Context context, i64 segment, exact_sum &sum) {
  Out::write(context, segment, take_rounded<Init, Out::Element>(context, sum));
}

// Each warp takes `job.batch` segments at a time.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_sum_segments(const __grid_constant__ Bindings bindings, const exact_parameters job) {
  __shared__ exact_sum sums[WARPS];
  const Context context = begin_kernel(bindings);
  Counters<COPIES> &counters = warps_counters();
  exact_sum own = {}, &together = sums[warp_index()];
#pragma unroll 1
  for (i64 first = i64(warp_in_grid()) * job.batch; first < job.segments; first += i64(warps_in_grid()) * job.batch) {
    const bool has_segment = lane_index() < least<i64>(job.batch, job.segments - first);
    const Stretch segment = has_segment ? segment_at(context, job, first + lane_index()) : Stretch{0, 0};
    const bool is_long = segment.length() > EXACT_TILE, is_short = segment.length() <= LONGEST_FOR_A_THREAD;
#pragma unroll 1
    for (i64 i = segment.begin; is_short && i < segment.end; i++) exact_add(&own, term_of(In::read(context, i)));
    if (has_segment && (is_short || is_long))
      write_sum(context, first + lane_index(), is_long ? *segment.long_sum(job) : own);

#pragma unroll 1
    for (LaneMask left = ballot(!is_short && !is_long); left; left &= left - 1) {
      const u64 marks = count_stretch(context, counters, shuffle(segment, first_lane(left)));
      for (int k = lane_index(); k < EXACT_LIMBS; k += WARP) together.limbs[k] = counters.take(k);
      __syncwarp();
      if (lane_index() == 0) {
        together.marks = marks;
        write_sum(context, first + first_lane(left), together);
      }
      __syncwarp();
    }
  }
  end_kernel(context);
}
