// Out[s] = Init Op the elements of In from Offsets[s] to Offsets[s + 1], or Empty.
//
// Think of the elements in a row, with a mark after each segment. A tile is a fixed number of steps along that row, so
// that neither a huge segment nor a crowd of empty ones falls to one block. It writes the segments whose marks it
// holds.
#include "parts/heads.cuh"
#include "parts/look_back.cuh"

using T = In::Element;

// How many marks lie within the first `steps`. A whole warp searches.
INLINE i64 marks_within(Context context, const tiled_parameters &job, i64 origin, i64 steps) {
  return warp_search(0, least(steps, job.segments),
                     [&](i64 mark) { return Offsets::read(context, mark + 1) - origin + mark < steps; });
}

// Finds where each tile begins, and the last one ends. Each cut takes a warp.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_cut_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  const i64 tile = i64(blockIdx.x) * (blockDim.x / WARP) + warp_index();
  const i64 tile_steps = blockDim.x * job.items - SEGMENT_LEAD, steps = tile * tile_steps;
  if (steps - tile_steps >= job.length + job.segments) return;
  const i64 origin = Offsets::read(context, 0), end = Offsets::read(context, job.segments);
  const i64 marks = marks_within(context, job, origin, steps);
  if (lane_index() == 0) job.cuts[tile] = {marks, least(origin + steps - marks, end)};
}

// The row has no need of cuts if it is one tile.
INLINE segment_cut cut_before(Context context, const tiled_parameters &job, u32 tile) {
  if (gridDim.x > 1) return job.cuts[tile];
  const i64 segment = tile * job.segments;
  return {segment, Offsets::read(context, segment)};
}

// What a stretch hands on: the fold from its last head or its start, unless it holds marks alone.
struct Carry {
  static constexpr u32 HAS_ELEMENTS = 1, HAS_HEAD = 2;
  u32 state;
  T value;
};

// A tile's elements are parked from a position that suits wide loads, so a `lead` of others may come before them.
struct Tile {
  Context context;
  segment_cut from, to;
  Share share;
  int lead;
  T *elements;
  u32 *head_bits; // with two words to spare

  // Brings in the elements, and notes where segments start among them.
  INLINE void load() const {
    start_parking<In>(context, elements + share.warp_offset, share.warp_begin, share.warp_count);
    for (int k = threadIdx.x; k < divide_up(share.tile_count, 32); k += blockDim.x) head_bits[k] = 0;
    __syncthreads();
#pragma unroll 4
    for (i64 segment = from.segment + threadIdx.x; segment <= to.segment; segment += blockDim.x) {
      const i64 start = Offsets::read(context, segment) - share.tile_begin;
      if (start >= lead && start < share.tile_count) atomicOr(head_bits + u32(start) / 32, 1u << u32(start) % 32);
    }
    await_copies();
    __syncthreads();
  }

  // Leaves each segment's fold in the place of its last element. Returns to thread 0 the fold of the segment that is
  // open at the tile's start, as far as it lies in earlier tiles.
  INLINE T fold(Ticket ticket) const {
    const auto combine = combine_by<Op>(context);
    const int skipped = most(0, least(lead - share.own_offset, share.own_count));
    const u64 heads = bits_from(head_bits, share.own_offset, share.own_count);
    u64 restarts = heads | ((u64(2) << skipped) - 1);
    T *own = elements + share.own_offset, running = {};
    visit_own<STEP, true>(own, share.own_count, [&](T &element, int) {
      element = running = take_bit(restarts) ? element : combine(running, element);
    });

    const auto join = [&](const Carry &before, const Carry &after) {
      const bool continues = before.state && after.state == Carry::HAS_ELEMENTS;
      return Carry{before.state | after.state, continues     ? combine(before.value, after.value)
                                               : after.state ? after.value
                                                             : before.value};
    };
    const auto look = [&](const Carry &total) { return look_back(context, ticket, total, join); };
    const u32 state = (share.own_count > skipped ? Carry::HAS_ELEMENTS : 0) | (heads ? Carry::HAS_HEAD : 0);
    const Prefix<Carry> carry = block_scan<THREADS>(Carry{state, running}, THREADS, join, look);

    // A segment that began before a thread can end only just before the thread's first head, or at its end.
    const int open = heads ? __ffsll(heads) - 1 : share.own_count;
    if (carry.exists && carry.value.state && open > skipped) own[open - 1] = combine(carry.value.value, own[open - 1]);
    __syncthreads();
    return carry.value.value;
  }

  // Only the first segment, which is thread 0's, can end before the tile's first element.
  template <class None> INLINE void write(const T &carried) const {
#pragma unroll 2
    for (i64 segment = from.segment + threadIdx.x; segment < to.segment; segment += blockDim.x) {
      const i64 start = Offsets::read(context, segment), end = Offsets::read(context, segment + 1);
      if (start < end) {
        const T folded = end == from.element ? carried : elements[end - 1 - share.tile_begin];
        Out::write(context, segment, after_init<Init>(context, folded, combine_by<Op>(context)));
      } else if constexpr (is_present<None>) {
        Out::write(context, segment, None::read(context));
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_reduce_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  const Ticket ticket = draw_ticket(context);
  const segment_cut from = cut_before(context, job, ticket.tile), to = cut_before(context, job, ticket.tile + 1);
  const int lead = to.element > from.element ? int(from.element % SEGMENT_LEAD) : 0;
  SharedArrays shared;
  T *elements = shared.take<T>(job.items);
  const Tile tile = {context,           from, to, Share(from.element - lead, to.element, job.items), lead, elements,
                     (u32 *)shared.next};
  tile.load();
  tile.write<Empty>(tile.fold(ticket));
  end_kernel(context);
}
