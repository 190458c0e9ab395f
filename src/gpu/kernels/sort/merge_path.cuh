// Cuts two sorted runs where their merge has taken `diagonal` elements, so that the parts can be merged apart.
// Whatever the order answers, a cut lies within the runs, and only their elements are compared.
#pragma once
#include "parts/warp.cuh"

// `condition ? a : b`, which on a struct would choose an address and so push both out of the registers.
template <class T> INLINE T choose(bool condition, const T &a, const T &b) {
  auto chosen = Pieces<T>::of(a);
  const auto other = Pieces<T>::of(b);
#pragma unroll
  for (int k = 0; k < chosen.count; k++) chosen.pieces[k] = condition ? u32(chosen.pieces[k]) : u32(other.pieces[k]);
  return chosen.value();
}

// The first index in [begin, end) for which `holds` is false, else `end`.
template <class Index, class Holds> INLINE Index partition_point(Index begin, Index end, Holds holds) {
  while (begin < end) {
    const Index middle = (begin + end) >> 1;
    if (holds(middle))
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}

// The same if a whole warp calls it. Each step probes one index for each lane.
template <class Index, class Holds> INLINE Index warp_partition_point(Index begin, Index end, Holds holds) {
  while (begin < end) {
    const Index stride = divide_up(end - begin, Index(WARP)), probe = begin + (lane_index() + 1) * stride - 1;
    begin += stride * count_lanes(ballot(probe < end && holds(probe)));
    end = least(end, begin + stride - 1);
  }
  return begin;
}

// The same, in fewer steps if the answer is near `begin`.
template <class Index, class Holds> INLINE Index near_partition_point(Index begin, Index end, Holds holds) {
  Index reach = 1;
  for (; reach <= end - begin && holds(begin + reach - 1); reach *= 2) begin += reach;
  return partition_point(begin, least(end, begin + reach - 1), holds);
}

// How many of them come from the first run. `second_wins(i, j)` tells whether second[j] is less than first[i].
// It looks at multiples of `grain` first. Searches whose diagonals are such multiples then share these in the cache.
template <int grain = 1, class Index, class SecondWins>
INLINE Index merge_path(Index first_length, Index second_length, Index diagonal, SecondWins second_wins) {
  const auto is_taken = [&](Index i) { return !second_wins(i, diagonal - 1 - i); };
  Index begin = most(Index(0), diagonal - second_length), end = least(diagonal, first_length);
  if constexpr (grain > 1) {
    const Index grains = partition_point(divide_up(begin, Index(grain)), divide_up(end, Index(grain)),
                                         [&](Index k) { return is_taken(k * grain); });
    begin = most(begin, (grains - 1) * grain + 1), end = least(end, grains * grain);
  }
  return partition_point(begin, end, is_taken);
}

template <class Index> struct Cut { Index first, second; };

// The same for set operations, which match the k-th of some equal elements in one run with the k-th in the other.
// A cut that would part a match takes one element more.
template <int grain, class Index, class SecondWins, class FirstWins>
INLINE Cut<Index> matched_path(Index first_length, Index second_length, Index diagonal, SecondWins second_wins,
                               FirstWins first_wins) {
  const Index i = merge_path<grain>(first_length, second_length, diagonal, second_wins), j = diagonal - i;
  if (i == 0 || j == second_length || first_wins(i - 1, j)) return {i, j};

  // The cut lies among equal elements, of which a merge takes the first run's before the second's.
  const Index from_first = near_partition_point(Index(1), i, [&](Index k) { return !first_wins(i - 1 - k, j); });
  const Index from_second = near_partition_point(Index(0), j, [&](Index k) { return !second_wins(i - 1, j - 1 - k); });
  if (from_first <= from_second) return {i, j};
  const Index surplus = from_first - from_second, wanted = (surplus + 1) / 2;
  const Index found = near_partition_point(Index(1), least(wanted, second_length - j),
                                           [&](Index k) { return !first_wins(i - 1, j + k); });
  return {i - least(found, surplus / 2), j + found};
}

// One thread's share of a merge in shared memory. The runs are keys[begin, middle) and keys[middle + gap, end), and
// `items` more keys must be addressable behind them. Results past the end of the merge mean nothing.
template <class Key, int items> struct MergedKeys {
  Key keys[items];
  int slots[items]; // where each was
  int start;        // in the first run

  template <class IsLess>
  INLINE void merge(const Key *from, int begin, int middle, int end, int diagonal, IsLess is_less, int gap = 0) {
    const auto second_wins = [&](int i, int j) { return is_less(from[middle + gap + j], from[begin + i]); };
    const int taken = merge_path(middle - begin, end - middle - gap, diagonal, second_wins);
    int a = begin + taken, b = middle + gap + diagonal - taken;
    start = a;
    Key first = from[a], second = from[b];
#pragma unroll
    for (int k = 0; k < items; k++) {
      const bool takes_second = b < end && (a >= middle || is_less(second, first));
      keys[k] = choose(takes_second, second, first);
      slots[k] = takes_second ? b : a;
      if (k == items - 1) break;
      const Key next = from[slots[k] + 1];
      first = choose(takes_second, first, next), a += !takes_second;
      second = choose(takes_second, next, second), b += takes_second;
    }
  }
};
