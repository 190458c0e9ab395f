// Out[s] = Init Op the elements of In from Offsets[s] to Offsets[s + 1], or Empty.
//
// Think of the elements in a row, with a mark after each segment. A tile is a fixed number of steps along that row, so
// that neither a huge segment nor a crowd of empty ones falls to one block. It writes the segments whose marks it
// holds. No tile waits for another: a last kernel finishes the segments that began in an earlier tile.
#include "parts/cuts.cuh"
#include "parts/heads.cuh"
#include "parts/look_back.cuh"

using T = In::Element;

INLINE u32 steps_of_tile(const tiled_parameters &job) { return THREADS * job.items - SEGMENT_LEAD; }

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_cut_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  Cutter<1>{begin_kernel(bindings), job, steps_of_tile(job)}.cut(is_present<Empty>, true);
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

// What a tile leaves of the segments that cross its two ends.
struct Remains {
  Carry last;
  Carry first; // its part of a segment that ends here and began earlier, which HAS_HEAD tells of
};

INLINE Carry joined(Context context, const Carry &before, const Carry &after) {
  const bool continues = before.state && after.state == Carry::HAS_ELEMENTS;
  return {before.state | after.state, continues     ? Op::apply(context, before.value, after.value)
                                      : after.state ? after.value
                                                    : before.value};
}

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
    start_parking<In>(context.reading_once(), elements + share.warp_offset, share.warp_begin, share.warp_count);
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

  // Leaves each segment's fold in the place of its last element.
  INLINE void fold(Remains *remains) const {
    const auto combine = combine_by<Op>(context);
    const int skipped = most(0, least(lead - share.own_offset, share.own_count));
    const u64 heads = bits_from(head_bits, share.own_offset, share.own_count);
    u64 restarts = heads | ((u64(2) << skipped) - 1);
    T *own = elements + share.own_offset, running = {};
    visit_own<STEP, true>(own, share.own_count, [&](T &element, int) {
      element = running = take_bit(restarts) ? element : combine(running, element);
    });

    const auto join = [&](const Carry &before, const Carry &after) { return joined(context, before, after); };
    const auto leave = [&](const Carry &total) {
      if (remains && lane_index() == 0) *remains = {total};
      return Prefix<Carry>{total, false};
    };
    const u32 state = (share.own_count > skipped ? Carry::HAS_ELEMENTS : 0) | (heads ? Carry::HAS_HEAD : 0);
    const Prefix<Carry> carry = block_scan<THREADS>(Carry{state, running}, THREADS, join, leave);

    // A segment that began before a thread can end only just before the thread's first head, or at its end.
    const int open = heads ? __ffsll(heads) - 1 : share.own_count;
    if (carry.exists && carry.value.state && open > skipped) own[open - 1] = combine(carry.value.value, own[open - 1]);
    __syncthreads();
  }

  template <class None> INLINE void write(Remains *remains) const {
#pragma unroll 2
    for (i64 segment = from.segment + threadIdx.x; segment < to.segment; segment += blockDim.x) {
      const i64 start = Offsets::read(context, segment), end = Offsets::read(context, segment + 1);
      const T *folded = elements + (end - 1 - share.tile_begin);
      if (start < from.element) {
        remains->first =
            end > from.element ? Carry{Carry::HAS_HEAD | Carry::HAS_ELEMENTS, *folded} : Carry{Carry::HAS_HEAD};
      } else if (start < end) {
        Out::write(context, segment, after_init<Init>(context, *folded, combine_by<Op>(context)));
      } else if constexpr (is_present<None>) {
        Out::write(context, segment, None::read(context));
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_reduce_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  const segment_cut from = cut_before(context, job, blockIdx.x), to = cut_before(context, job, blockIdx.x + 1);
  if (is_refused(job)) return end_kernel(context);
  const int lead = to.element > from.element ? int(from.element % SEGMENT_LEAD) : 0;
  SharedArrays shared;
  T *elements = shared.take<T>(job.items);
  const Tile tile = {context,           from, to, Share(from.element - lead, to.element, job.items), lead, elements,
                     (u32 *)shared.next};
  Remains *remains = gridDim.x > 1 ? (Remains *)job.remains + blockIdx.x : nullptr;
  tile.load();
  tile.fold(remains);
  tile.write<Empty>(remains);
  end_kernel(context);
}

// Each tile has a thread here.
extern "C" __global__ void __launch_bounds__(THREADS)
    impel_join_segments(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  const Ticket ticket = draw_ticket(context);
  const i64 first = i64(ticket.tile) * THREADS, tile = least(first + threadIdx.x, job.tiles - 1);
  const int count = int(least<i64>(job.tiles - first, THREADS));
  const Remains own = ((const Remains *)job.remains)[tile];
  const i64 segment = job.cuts[tile].segment;
  if (is_refused(job)) return end_kernel(context);

  const auto join = [&](const Carry &before, const Carry &after) { return joined(context, before, after); };
  const auto look = [&](const Carry &total) { return look_back(context, ticket, total, join); };
  const T before = block_scan<THREADS>(own.last, count, join, look).value.value;
  const auto combine = combine_by<Op>(context);
  if (threadIdx.x < count && own.first.state) {
    const T folded = own.first.state & Carry::HAS_ELEMENTS ? combine(before, own.first.value) : before;
    Out::write(context, segment, after_init<Init>(context, folded, combine));
  }
  end_kernel(context);
}
