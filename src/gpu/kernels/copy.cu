// Out[i] = In[i], where Mask[i] if there is one. Without Out, In is an effect.
#include "parts/tiles.cuh"

using T = In::Element;

constexpr bool IS_GUARDED_INDEX_MAP = HAS_BRIEF_GUARDS && is_present<Out> && In::widest == 0;

// A large element that only changes its place goes by a whole warp, so that the accesses coalesce.
template <class To, class From, class Where> INLINE void move_large(Context context, i64 begin, int count) {
  using U = Unit<alignof(T)>;
  const i64 i = begin + lane_index();
  bool is_wanted = lane_index() < count;
  if constexpr (is_present<Where>) is_wanted = is_wanted && Where::read(context, i);
  const T *own_source = is_wanted ? From::address(context, i) : nullptr;
  T *own_target = is_wanted ? To::address(context, i) : nullptr;
  for (int lane = 0; lane < count; lane++) {
    const U *source = (const U *)shuffle(own_source, lane);
    U *target = (U *)shuffle(own_target, lane);
    if (!source || !target) continue;
#pragma unroll 4
    for (int k = lane_index(); k < int(sizeof(T) / sizeof(U)); k += WARP) target[k] = source[k];
  }
}

// The whole block takes one row at a time, so that it reads and writes neighbouring memory together.
template <class To, class From, class Where> INLINE void copy_singly(Context context, i64 begin, int count) {
  constexpr int rows = is_present<Where> && !is_large<T> ? least(MAX_UNROLLED, 4) : 1; // whose masks load together
#pragma unroll 1
  for (int first = threadIdx.x; first < count; first += rows * THREADS) {
    bool is_wanted[rows];
#pragma unroll
    for (int row = 0; row < rows; row++) {
      is_wanted[row] = true;
      if constexpr (is_present<Where>)
        is_wanted[row] = Where::read(context, begin + least(first + row * THREADS, count - 1));
    }
#pragma unroll
    for (int row = 0; row < rows; row++) {
      const i64 i = begin + first + row * THREADS;
      if (is_wanted[row] && first + row * THREADS < count) To::write(context, i, From::read(context, i));
    }
  }
}

// A light effect of consecutive indices runs several times with nothing in between, so that the compiler can start
// their loads together. For that, one proof replaces their checks; see impel_stretch.
constexpr int STRETCH = 4;

template <class V> struct Stretch {
  static INLINE bool run(Context, i64) { return false; }
};

template <class F, int word> struct Stretch<Map<F, Convert<u64, Sequence<word>>>> : Stretch<Map<F, Sequence<word>>> {};

template <class Call, int captures, int word> struct Stretch<Map<Effect<Call, captures>, Sequence<word>>> {
  static INLINE bool run(Context context, i64 i) {
    if (context.word(word + 1) != 1) return false;
#pragma unroll
    for (int k = 0; k < STRETCH; k++) Effect<Call, captures>::apply(context, i64(context.word(word) + i + k * THREADS));
    return true;
  }
};

template <class Call, int first_captured, int captures, int word>
struct Stretch<Map<Checked<Call, void, first_captured, captures>, Sequence<word>>> {
  static INLINE bool run(Context context, i64 i) {
    const auto run_at = [&](int k, bool *answer) {
      const typename Call::Guard guard = {&context.header(),
                                          (const guard_words *)&context.word(GUARD_WORD),
                                          first_captured,
                                          i + k * THREADS,
                                          {answer, (STRETCH - 1) * THREADS, !answer}};
      Call::template run<void>(guard, &context.word(captures), i64(context.word(word) + i + k * THREADS));
    };
    bool is_safe = false;
    if (Call::has_stretch && context.word(word + 1) == 1) run_at(0, &is_safe);
    if (!is_safe) return false;
#pragma unroll
    for (int k = 0; k < STRETCH; k++) run_at(k, nullptr);
    return true;
  }
};

template <class To, class From, class Where> INLINE void copy_share(Context context, const tiled_parameters &job) {
  const Share share(blockIdx.x, job);
  const i64 begin = share.warp_begin;
  if constexpr (is_large<T> && To::has_addresses && From::has_addresses) {
    for (int done = 0; done < share.warp_count; done += WARP)
      move_large<To, From, Where>(context, begin + done, least(share.warp_count - done, int(WARP)));
  } else if constexpr (is_large<T> || is_present<Where> || !is_present<Out> ||
                       (IS_GUARDED_INDEX_MAP && sizeof(T) == 8)) {
    if constexpr (!is_present<Where> && MAX_UNROLLED >= STRETCH)
      if (share.tile_count == STRETCH * THREADS && Stretch<From>::run(context, share.tile_begin + threadIdx.x)) return;
    copy_singly<To, From, Where>(context, share.tile_begin, share.tile_count);
  } else {
    // Stores are faster if a row of them fills whole lines, so the tiles may begin before the first element.
    const int lead = To::is_contiguous && !From::is_contiguous ? job.lead : 0;
    const Share shifted(share.tile_begin - lead, job.length, job.items);
    const i64 first = shifted.warp_begin;
    warp_copy<PACKS, !GATHERS, MAPS_WORDS>(Window<To>{context, first}, Window<From>{context, first}, shifted.warp_count,
                                           first < 0 ? lead : 0);
  }
}

template <class To, class From> INLINE void copy_lone(Context context) {
  if constexpr (is_present<To>)
    if (blockIdx.x == 0 && threadIdx.x == 0) To::write(context, 0, From::read(context, 0));
}

// The code that reports a fault would take registers, and so threads, from a short function of an index. With this
// bound, that code spills instead. 0 sets no bound.
constexpr int RESIDENT_BLOCKS = IS_GUARDED_INDEX_MAP && sizeof(T) <= 8 ? 6 : 0;

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_copy(const __grid_constant__ Bindings bindings, const tiled_parameters whole) {
  const Context context = begin_kernel(bindings);
  const tiled_parameters job = within_limit<Limit>(context, whole);
  if (is_present<Limit> && i64(blockIdx.x) * (THREADS * job.items) >= job.length) return;
  if (UNLESS_FAULTED && context.header().state->faulted_call == context.header().call) return;
  copy_share<Either<is_present<Out>, Out, Discard<T>>, In, Mask>(context, job);
  copy_lone<LoneOut, LoneIn>(context);
  end_kernel(context);
}
