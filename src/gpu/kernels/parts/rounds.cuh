// Kernels that only read take their input in rounds: a few rows, each with a pack for each lane of a warp.
#pragma once
#include "tiles.cuh"

// The most elements that a lane holds at once, from wide and from narrow loads.
constexpr int ROUND_ITEMS = 32, NARROW_ITEMS = 8;

// Some rows of a view from `begin` on, of which `count` elements exist. They are `wide` if all do and it is aligned.
template <class V, int length, int row_count, bool wide> struct Rows {
  static constexpr int rows = row_count;
  Context context;
  i64 begin;
  int count;

  // Where this lane's pack of a row starts.
  static INLINE int offset(int row) { return (row * WARP + lane_index()) * length; }
  INLINE bool has(int row, int k = 0) const { return wide || offset(row) + k < count; }
  INLINE int lanes_in(int row) const {
    return wide ? WARP : least(divide_up(most(count - row * WARP * length, 0), length), int(WARP));
  }

  // Calls `visit(element, row, k)` for item k of each of this lane's packs.
  template <class Visit> INLINE void each(Visit visit) const {
    Pack<typename V::Element, length> packs[rows];
#pragma unroll
    for (int row = 0; row < rows; row++) {
      if constexpr (wide) {
        packs[row] = V::template read_pack<length>(context, begin + offset(0) + row * WARP * length);
      } else {
#pragma unroll
        for (int k = 0; k < length; k++)
          if (has(row, k)) packs[row][k] = V::read(context, begin + offset(row) + k);
      }
    }
#pragma unroll
    for (int row = 0; row < rows; row++) {
#pragma unroll
      for (int k = 0; k < length; k++)
        if (has(row, k)) visit(packs[row][k], row, k);
    }
  }
};

template <class V> struct Round {
  static constexpr int length = least(pack_length(most(V::widest, 1)), MAX_UNROLLED);
  static constexpr int rows =
      most(1, least(least(MAX_UNROLLED, ROUND_ITEMS) / length, ROUND_BYTES / most(V::widest * length, 16)));
  static constexpr int size = rows * WARP * length;
  static constexpr bool can_be_wide = MAX_UNROLLED > 1; // else the narrow way does the same, with no second copy

  // Calls `take(some Rows)` until the round that starts at `begin` is done, in a view that ends at `end`.
  template <class Take> static INLINE void read(Context context, i64 begin, i64 end, Take take) {
    if constexpr (can_be_wide)
      if (V::is_aligned(context) && begin + size <= end) return take(Rows<V, length, rows, true>{context, begin, size});
    read_narrowly(context, begin, end, take);
  }

  // The same for all rounds up to `end`. A loop for each way keeps their registers apart.
  template <class Take> static INLINE void read_all(Context context, i64 begin, i64 end, Take take) {
    if constexpr (can_be_wide) {
      if (V::is_aligned(context)) {
#pragma unroll 1
        for (; begin + size <= end; begin += size) take(Rows<V, length, rows, true>{context, begin, size});
      }
    }
#pragma unroll 1
    for (; begin < end; begin += size) read_narrowly(context, begin, end, take);
  }

  // Narrow loads need more code and registers, so they take fewer rows at a time.
  template <class Take> static INLINE void read_narrowly(Context context, i64 begin, i64 end, Take take) {
    constexpr int few = most(1, least(rows, NARROW_ITEMS / length));
    const int count = int(least<i64>(end - begin, size));
#pragma unroll 1
    for (int done = 0; done < count; done += few * WARP * length)
      take(Rows<V, length, few, false>{context, begin + done, count - done});
  }
};

INLINE int warps_in_grid() { return gridDim.x * (blockDim.x / WARP); }
INLINE int warp_in_grid() { return blockIdx.x * (blockDim.x / WARP) + warp_index(); }
