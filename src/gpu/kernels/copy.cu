// Out[i] = In[i], where Mask[i] if there is one. Without Out, In is an effect.
#include "parts/tiles.cuh"

using T = In::Element;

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

template <class To, class From, class Where> INLINE void copy_share(Context context, const Share &share) {
  const i64 begin = share.warp_begin;
  if constexpr (is_large<T> && To::has_addresses && From::has_addresses) {
    for (int done = 0; done < share.warp_count; done += WARP)
      move_large<To, From, Where>(context, begin + done, least(share.warp_count - done, int(WARP)));
  } else if constexpr (is_large<T> || is_present<Where> || !is_present<Out>) {
    copy_singly<To, From, Where>(context, share.tile_begin, share.tile_count);
  } else {
    warp_copy<PACKS, true>(Window<To>{context, begin}, Window<From>{context, begin}, share.warp_count);
  }
}

template <class To, class From> INLINE void copy_lone(Context context) {
  if constexpr (is_present<To>)
    if (blockIdx.x == 0 && threadIdx.x == 0) To::write(context, 0, From::read(context, 0));
}

// The code that reports a fault would take registers, and so threads, from a short function of an index. With this
// bound, that code spills instead. 0 sets no bound.
constexpr int RESIDENT_BLOCKS = HAS_BRIEF_GUARDS && is_present<Out> && In::widest == 0 && sizeof(T) <= 8 ? 6 : 0;

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    impel_copy(const __grid_constant__ Bindings bindings, const tiled_parameters whole) {
  const Context context = begin_kernel(bindings);
  const tiled_parameters job = within_limit<Limit>(context, whole);
  if (is_present<Limit> && i64(blockIdx.x) * (THREADS * job.items) >= job.length) return;
  if (UNLESS_FAULTED && context.header().state->faulted_call == context.header().call) return;
  copy_share<Either<is_present<Out>, Out, Discard<T>>, In, Mask>(context, Share(blockIdx.x, job));
  copy_lone<LoneOut, LoneIn>(context);
  end_kernel(context);
}
