// The values that an integer takes while a loop runs. translator/guards/hoisting.c writes proofs in terms of these.
// Most operands are constants or single values, so little of this is left once it is inlined.
#pragma once
#include "parts/ptx.cuh"

// The numbers from `low` to `low + width`, which may wrap around. It says nothing unless it is known.
struct impel_interval {
  u64 low, width;
  bool is_known;
};

template <class T> INLINE impel_interval impel_point(T value) { return {u64(value), 0, true}; }

INLINE impel_interval impel_plus(impel_interval a, impel_interval b) {
  return {a.low + b.low, a.width + b.width, a.is_known && b.is_known};
}

INLINE impel_interval impel_minus(impel_interval a, impel_interval b) {
  return {a.low - b.low - b.width, a.width + b.width, a.is_known && b.is_known};
}

// Widths stay so small that no sum of them wraps.
INLINE impel_interval impel_times(impel_interval a, i64 factor) {
  const u64 size = factor < 0 ? -u64(factor) : u64(factor), width = a.width * size;
  return {(factor < 0 ? a.low + a.width : a.low) * u64(factor), width,
          a.is_known && ((a.width | size) >> 32 == 0) && (width >> 48 == 0)};
}

INLINE impel_interval impel_moved(impel_interval offsets, impel_interval counts, i64 step) {
  return impel_plus(offsets, impel_times(counts, step));
}

// Whether the numbers all are values of T, in rising order.
template <class T> INLINE bool impel_fits(u64 low, u64 width) {
  constexpr u64 largest = ~0ull >> (64 - 8 * sizeof(T) + (T(-1) < 0));
  return (u64(T(low)) == low) && (width <= largest - low);
}

// The same numbers as values of T.
template <class T> INLINE impel_interval impel_exact(impel_interval a) {
  if constexpr (sizeof(T) == sizeof(u64)) return a;
  const u64 low = u64(T(a.low));
  return {low, a.width, a.is_known && impel_fits<T>(low, a.width)};
}

// The values of a counter of type T that moves by `step` while it has not passed a limit of type L.
template <class T, class L, i64 step, bool is_inclusive>
INLINE impel_interval impel_counter(impel_interval start, impel_interval limit) {
  constexpr u64 stride = step < 0 ? -step : step;
  const u64 low = step > 0 ? start.low : limit.low + !is_inclusive;
  const u64 width = (step > 0 ? limit.low + limit.width - !is_inclusive : start.low + start.width) - low;
  const u64 lowest = step > 0 ? low : low - stride; // with the value that ends the loop
  const bool is_known = start.is_known && limit.is_known && (width >> 32 == 0) &&
                        impel_fits<T>(start.low, start.width) && impel_fits<L>(start.low, start.width) &&
                        impel_fits<L>(limit.low, limit.width) && impel_fits<T>(lowest, width + stride) &&
                        impel_fits<L>(lowest, width + stride);
  const u64 skipped = start.width == 0 ? width % stride : 0;
  return {step > 0 ? low : low + skipped, width - skipped, is_known};
}

INLINE bool impel_is_below(impel_interval a, u64 limit) {
  return a.is_known & (a.low < limit) & (a.low + a.width < limit);
}
