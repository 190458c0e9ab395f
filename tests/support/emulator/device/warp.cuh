// Barriers, shuffles, votes, matches and reductions.

// These are macros so that the machine can tell one barrier from another by the place of the call.
#define __syncthreads() ((void)emulated_meet_block(0))
#define __syncthreads_count(vote) emulated_meet_block(!!(vote))
#define __syncthreads_or(vote) int(emulated_meet_block(!!(vote)) != 0)
#define __syncthreads_and(vote) int(emulated_meet_block(!(vote)) == 0)

inline void __syncwarp(unsigned mask = ~0u) { emulated_meet_warp(WARP_SYNC, mask, 0, 0); }

// Lanes are free to drift apart, and here they always have.
inline unsigned __activemask() { return 1u << emulated_lane(); }

namespace emulated {

template <class T> EMULATED_UNCHECKED T shuffle(unsigned mask, T value, unsigned source) {
  union {
    unsigned long long bits;
    T value;
  } word = {0};
  word.value = value;
  word.bits = emulated_meet_warp(WARP_SHUFFLE, mask, word.bits, source);
  return word.value;
}

} // namespace emulated

// As with CUDA's overloads, `+value` takes numbers only and promotes the small ones.
template <class T> auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulated::shuffle(mask, +value, (emulated_lane() & -width) | (source & (width - 1)));
}

template <class T> auto __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  const unsigned lane = emulated_lane();
  return emulated::shuffle(mask, +value, lane % width >= distance ? lane - distance : lane);
}

template <class T> auto __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  const unsigned lane = emulated_lane();
  return emulated::shuffle(mask, +value, lane % width + distance < unsigned(width) ? lane + distance : lane);
}

template <class T> auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const unsigned lane = emulated_lane(), other = (lane ^ flip) % warpSize;
  return emulated::shuffle(mask, +value, other / width <= lane / width ? other : lane);
}

inline unsigned __ballot_sync(unsigned mask, int vote) { return emulated_meet_warp(WARP_BALLOT, mask, vote != 0, 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> unsigned __match_any_sync(unsigned mask, T value) {
  if constexpr (sizeof(+value) == sizeof(unsigned)) {
    return emulated_meet_warp(WARP_MATCH, mask, emulated::bits_as<unsigned>(+value), 0);
  } else {
    return emulated_meet_warp(WARP_MATCH, mask, emulated::bits_as<unsigned long long>(value), 0);
  }
}

template <class T> unsigned __match_all_sync(unsigned mask, T value, int *all_match) {
  *all_match = __match_any_sync(mask, value) == __ballot_sync(mask, true);
  return *all_match ? mask : 0;
}

#if __CUDA_ARCH__ >= 800
#define EMULATED_REDUCE(name, operation, T) \
  inline T name(unsigned mask, T value) { return T(emulated_meet_warp(operation, mask, (long long)value, 0)); }
EMULATED_REDUCE(__reduce_add_sync, WARP_ADD, int)
EMULATED_REDUCE(__reduce_add_sync, WARP_ADD, unsigned)
EMULATED_REDUCE(__reduce_min_sync, WARP_MIN, int)
EMULATED_REDUCE(__reduce_min_sync, WARP_MIN, unsigned)
EMULATED_REDUCE(__reduce_max_sync, WARP_MAX, int)
EMULATED_REDUCE(__reduce_max_sync, WARP_MAX, unsigned)
EMULATED_REDUCE(__reduce_and_sync, WARP_AND, unsigned)
EMULATED_REDUCE(__reduce_or_sync, WARP_OR, unsigned)
EMULATED_REDUCE(__reduce_xor_sync, WARP_XOR, unsigned)
#endif
