// What the lanes of a warp do together. All of them make each call.
// `combine(a, b)` is associative. It sees only the values of the first `count` lanes, in order.
#pragma once
#include "elements.cuh"

INLINE int lane_index() { return threadIdx.x % WARP; }
INLINE int warp_index() { return threadIdx.x / WARP; }
INLINE LaneMask lanes_below() { return (LaneMask(1) << lane_index()) - 1; }
INLINE LaneMask ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }
INLINE int count_lanes(LaneMask lanes) { return __popc(lanes); }
INLINE int first_lane(LaneMask lanes) { return __ffs(lanes) - 1; } // -1 if there is none

// Any small value as the 32-bit pieces that shuffles move.
template <class T> struct Pieces {
  static constexpr int count = divide_up(sizeof(T), sizeof(u32));
  u32 pieces[count];

  static INLINE Pieces of(const T &value) {
    Pieces result = {};
    memcpy(result.pieces, &value, sizeof value);
    return result;
  }
  INLINE T value() const { return bits_as<T>(pieces); }
};

template <class T, class Move> INLINE T move_pieces(const T &value, Move move) {
  auto moved = Pieces<T>::of(value);
#pragma unroll
  for (int k = 0; k < moved.count; k++) moved.pieces[k] = move(moved.pieces[k]);
  return moved.value();
}

template <class T> INLINE T shuffle(const T &value, int lane) {
  return move_pieces(value, [=](u32 piece) { return __shfl_sync(ALL_LANES, piece, lane); });
}
template <class T> INLINE T shuffle_up(const T &value, int distance) {
  return move_pieces(value, [=](u32 piece) { return __shfl_up_sync(ALL_LANES, piece, distance); });
}
template <class T> INLINE T shuffle_down(const T &value, int distance) {
  return move_pieces(value, [=](u32 piece) { return __shfl_down_sync(ALL_LANES, piece, distance); });
}

// Unrolled steps are faster, but with wide values or long functions they take too long to compile.
template <class T> constexpr int UNROLLED_STEPS = sizeof(T) <= sizeof(Chunk) && MAX_UNROLLED >= WARP ? 5 : 1;

// Each lane below `count`, which is at most `most_count`, gets the fold of the values up to its own.
template <int most_count = WARP, class T, class Combine> INLINE T warp_scan(T value, int count, Combine combine) {
#pragma unroll(UNROLLED_STEPS <T>)
  for (int distance = 1; distance < most_count; distance *= 2) {
    const T before = shuffle_up(value, distance);
    if (lane_index() >= distance && lane_index() < count) value = combine(before, value);
  }
  return value;
}

// The same two ways with a grouping that makes sums of floats monotone. Each lane's fold is one fixed tree with the
// later lanes left out, and rounding never reverses an order, so a further addend of 0 or more cannot lower it.
template <class T, class Combine> INLINE T warp_scan_by_halves(T value, int count, Combine combine) {
#pragma unroll
  for (int half = 1; half < WARP; half *= 2) {
    const T lower = shuffle(value, (lane_index() & -2 * half) + half - 1);
    if ((lane_index() & half) && lane_index() < count) value = combine(lower, value);
  }
  return value;
}

// This one folds from left to right, so each result is also the one before it combined with one value.
template <int most_count = WARP, class T, class Combine>
INLINE T warp_scan_in_turn(const T &value, int count, Combine combine) {
  T folded = shuffle(value, 0);
#pragma unroll
  for (int k = 1; k < most_count; k++) {
    const T next = shuffle(value, k);
    if (k <= lane_index() && k < count) folded = combine(folded, next);
  }
  return folded;
}

// Lane 0 gets the fold of the values.
template <class T, class Combine> INLINE T warp_reduce(T value, int count, Combine combine) {
#pragma unroll(UNROLLED_STEPS <T>)
  for (int distance = 1; distance < WARP; distance *= 2) {
    const T after = shuffle_down(value, distance);
    if (lane_index() + distance < count) value = combine(value, after);
  }
  return value;
}

struct Add {
  template <class T> INLINE T operator()(T a, T b) const { return a + b; }
};

// A function of two elements as a `combine`.
template <class F, class C> INLINE auto combine_by(C context) {
  return [=](const auto &a, const auto &b) { return F::apply(context, a, b); };
}
