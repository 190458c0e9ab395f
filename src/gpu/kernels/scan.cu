// Scans In to Out by Op, in one pass. With Keys or Offsets it starts anew at each head. Init goes before each start.
#include "parts/heads.cuh"
#include "parts/look_back.cuh"

using T = In::Element;

constexpr bool HAS_RUNS = is_present<Keys> || is_present<Offsets>;

// A sum of floats that are at least 0 must never fall, or it could not be searched. So the sums at the ends of the
// threads come from one fixed tree over the whole input, which cannot fall, and no thread goes past the sum at its end.
constexpr bool IS_MONOTONE = is_float<T> && is_same<Op, Plus<T>>;

// The folds up to the start and up to the end of a thread's elements.
template <class C> struct Bounds { C start, end; };

template <class C, class Combine>
INLINE Bounds<C> find_monotone_bounds(Context context, Ticket ticket, const C &own, int threads, Combine combine) {
  __shared__ TilePrefix<C> tile;
  const int lanes = lanes_among(threads);
  const C scanned = warp_scan_by_halves(own, lanes, combine);
  const auto look = [&](const C &total) {
    const TilePrefix<C> found = look_back_in_parts<true>(context, ticket, total, combine);
    if (lane_index() == 0) tile = found;
    return Prefix<C>{total, false};
  };
  const Prefix<C> warps = scan_warps<THREADS / WARP, true>(shuffle(scanned, most(lanes - 1, 0)),
                                                           divide_up(threads, int(WARP)), combine, look);
  const auto from_start = [&](const Prefix<C> &in_warp) {
    return tile.groups.then(tile.tiles.then(warps.then(in_warp, combine), combine), combine).value;
  };
  return {from_start({shuffle_up(scanned, 1), lane_index() > 0}), from_start({scanned, true})};
}

// Without runs only the very first element is a head, and a bare value serves as the carry.
template <bool has_runs, class E = T> struct Scanner {
  Context context;
  T *own;
  int count;
  u64 heads;
  bool has_negative = false;
  E ceiling = {}; // if IS_MONOTONE

  static INLINE bool next_is_head(u64 &rest, int k) { return has_runs ? take_bit(rest) : rest && k == 0; }

  INLINE T fold_own() {
    const auto combine = combine_by<Op>(context);
    T total = {};
    u64 rest = heads;
    visit_own<STEP, false>(own, count, [&](const T &element, int k) {
      if constexpr (IS_MONOTONE) has_negative |= E(element) < 0;
      total = next_is_head(rest, k) ? after_init<Init>(context, element, combine)
              : k == 0              ? element
                                    : combine(total, element);
    });
    return total;
  }

  template <class C, class Combine>
  INLINE Bounds<C> find_bounds(Ticket ticket, int threads, const C &carry, Combine combine) const {
    if constexpr (IS_MONOTONE) {
      return find_monotone_bounds(context, ticket, carry, threads, combine);
    } else {
      const auto look = [&](const C &total) { return look_back(context, ticket, total, combine); };
      return {block_scan<THREADS>(carry, threads, combine, look).value, carry};
    }
  }

  INLINE T find_prefix(Ticket ticket, int threads) {
    Bounds<E> sums;
    if constexpr (has_runs) {
      const auto tails =
          find_bounds(ticket, threads, Tail<T, u32>{heads != 0, fold_own()}, combine_tails(combine_by<Op>(context)));
      sums = {tails.start.value, tails.end.value};
    } else {
      sums = find_bounds(ticket, threads, fold_own(), combine_by<Op>(context));
    }
    if constexpr (IS_MONOTONE)
      ceiling = has_negative || heads ? E(bits_as<float>(0x7f800000U)) : sums.end; // or infinity
    return sums.start;
  }

  INLINE E capped(const E &sum) const {
    if constexpr (IS_MONOTONE)
      return sum > ceiling ? ceiling : sum;
    else
      return sum;
  }

  template <class Start> INLINE void scan_own(T running) const {
    const auto combine = combine_by<Op>(context);
    u64 rest = heads;
    visit_own<STEP, true>(own, count, [&](T &element, int k) {
      if constexpr (is_present<Start>) {
        const T before = next_is_head(rest, k) ? Start::read(context) : running;
        running = combine(before, element);
        element = capped(EXCLUSIVE ? before : running);
      } else {
        running = next_is_head(rest, k) ? element : combine(running, element);
        element = capped(running);
      }
    });
  }
};

template <class V, class Starts>
INLINE u64 park_and_find_heads(Context context, u32 tile, const Share &share, SharedArrays &shared,
                               const tiled_parameters &job) {
  if constexpr (is_present<V>) {
    const TileKeys<V, Equal> keys(context, share, shared, job.items);
    finish_parking();
    return keys.template own_heads<STEP>(context, share);
  } else if constexpr (is_present<Starts>) {
    u32 *bits = (u32 *)shared.next;
    const segment_cut *cut = job.cuts ? job.cuts + i64(tile) * (THREADS / WARP) + warp_index() : nullptr;
    if (share.warp_count > 0) mark_segments<Starts>(context, share, job.segments, cut, bits);
    await_copies();
    __syncthreads(); // a thread reads a little of the next warp's bits
    return bits_from(bits, share.own_offset, share.own_count);
  } else {
    finish_parking();
    return share.has_very_first();
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_scan(const __grid_constant__ Bindings bindings, const tiled_parameters whole) {
  const Context context = begin_kernel(bindings);
  const tiled_parameters job = within_limit<Limit>(context, whole);
  if (is_present<Offsets> && is_refused(job)) return end_kernel(context);
  LateTicket ticket(context, job.all_fit && !is_present<Limit>);
  if (is_present<Limit> && i64(ticket.tile) * (THREADS * job.items) >= job.length) return;
  const Share share(ticket.tile, job);
  prefetch_ahead<In>(context, share, job);
  prefetch_ahead<Keys>(context, share, job);
  SharedArrays shared;
  T *tile = shared.take<T>(job.items);
  start_parking<In>(context, tile + share.warp_offset, share.warp_begin, share.warp_count);
  ticket.complete(context);
  const u64 heads = park_and_find_heads<Keys, Offsets>(context, ticket.tile, share, shared, job);

  // Each thread folds its elements, learns the fold of all before them, and goes over them again.
  Scanner<HAS_RUNS> scanner = {context, tile + share.own_offset, share.own_count, heads};
  scanner.scan_own<Init>(scanner.find_prefix(ticket, share.threads));

  __syncwarp();
  warp_copy(Window<Out>{context, share.warp_begin}, Region<T>{tile + share.warp_offset}, share.warp_count);
  end_kernel(context);
}
