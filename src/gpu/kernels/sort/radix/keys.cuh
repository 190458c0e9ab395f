// Numbers as unsigned codes that ascend in the order of the sort. The program binds KeyType, and DESCENDING for floats.
#pragma once
#include "sort/stage.cuh"

using Bits = Unit<sizeof(KeyType)>;                         // a key, or its code, in memory
using Code = Either<sizeof(Bits) == sizeof(u64), u64, u32>; // a code in a register

constexpr int KEYS_PER_LINE = 128 / sizeof(Bits); // of the cache
constexpr int CODE_BITS = 8 * sizeof(Code);
constexpr Code LAST_CODE = Bits(~Code(0));
constexpr Code SIGN_BIT = LAST_CODE / 2 + 1;
constexpr Code INFINITE_BITS = SIGN_BIT - (Code(1) << (FLOAT_DIGITS<KeyType>)) / 2; // of a float

// A negative float ascends as its magnitude descends.
INLINE Code flip_negative(Code bits) { return is_float<KeyType> && bits >= SIGN_BIT ? bits ^ (SIGN_BIT - 1) : bits; }

// Integers of one size share their programs, so the job tells which bits their sign and their direction flip.
struct Coding {
  Code flipped_bits;

  INLINE explicit Coding(u64 of_integers)
      : flipped_bits(is_float<KeyType> ? SIGN_BIT ^ (DESCENDING ? LAST_CODE : 0) : Bits(of_integers)) {}

  INLINE Code encode(Bits key) const { return flip_negative(key) ^ flipped_bits; }
  INLINE Bits decode(Code code) const { return Bits(flip_negative(code ^ flipped_bits)); }
};

constexpr Code ZERO_CODE = DESCENDING ? SIGN_BIT - 1 : SIGN_BIT; // of a float

INLINE bool is_minus_zero(Code code) { return is_float<KeyType> && code == (ZERO_CODE ^ LAST_CODE); }

INLINE bool is_nan(Code code) {
  constexpr Code first_number = SIGN_BIT - 1 - INFINITE_BITS, last_number = SIGN_BIT + INFINITE_BITS;
  return is_float<KeyType> && code - first_number > last_number - first_number;
}

// The same questions cost less before a key is encoded.
INLINE bool is_zero_as_loaded(Bits key) { return bits_as<KeyType>(key) == 0; }
INLINE bool is_nan_as_loaded(Bits key) { return bits_as<KeyType>(key) != bits_as<KeyType>(key); }

// Keys that are equal have one canonical code, although the zeros have two codes and the NaNs have many.
INLINE Code canonical(Code code) { return is_nan(code) ? LAST_CODE : is_minus_zero(code) ? ZERO_CODE : code; }

INLINE int significant_bits(u32 number) { return 32 - __clz(number); }
INLINE int significant_bits(u64 number) { return 64 - __clzll(number); }

INLINE u32 warp_least(u32 number) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(ALL_LANES, number);
#else
  return shuffle(warp_reduce(number, WARP, [](u32 a, u32 b) { return least(a, b); }), 0);
#endif
}

INLINE u64 warp_least(u64 number) {
  const u32 high = warp_least(u32(number >> 32));
  return u64(high) << 32 | warp_least(number >> 32 == high ? u32(number) : ~0u);
}

INLINE u32 warp_sum(u32 number) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, number);
#else
  return shuffle(warp_reduce(number, WARP, Add()), 0);
#endif
}

// As block_sum_before, but with one barrier.
INLINE u32 sum_before(u32 number) {
  __shared__ u32 totals[WARP];
  const u32 scanned = warp_scan(number, WARP, Add());
  if (lane_index() == WARP - 1) totals[warp_index()] = scanned;
  __syncthreads();
  return warp_sum(lane_index() < warp_index() ? totals[lane_index()] : 0) + scanned - number;
}

// Bit fields would take many more instructions.
struct Piece {
  u64 begin;
  u32 length, side, sorted_side, is_merged_later;

  INLINE radix_piece packed() const {
    return begin << 19 | is_merged_later << 18 | sorted_side << 17 | side << 16 | length;
  }
  static INLINE Piece of(radix_piece bits) {
    return {bits >> 19, u16(bits), u32(bits) >> 16 & 1, u32(bits) >> 17 & 1, u32(bits) >> 18 & 1};
  }
};

// One thread asks for the first `count` elements to be brought into the cache.
INLINE void prefetch_elements(Elements<Bits> from, int count) {
  prefetch_array(from.keys, count);
  if constexpr (HAS_VALUES) prefetch_array(from.values, count);
}

struct CodeRange {
  Code lowest = LAST_CODE, highest = 0;

  INLINE Code width() const { return highest - lowest; }
  INLINE void include(Code code) { lowest = least(lowest, code), highest = most(highest, code); }
  INLINE CodeRange over_warp() const { return {warp_least(lowest), Code(~warp_least(Code(~highest)))}; }

  // All threads call this, with a barrier before they do so again. It also tells whether any of them votes.
  INLINE CodeRange over_block(bool &vote) const {
    __shared__ Code ends[2][WARP];
    const CodeRange own = over_warp();
    if (lane_index() == 0) ends[0][warp_index()] = own.lowest, ends[1][warp_index()] = own.highest;
    vote = __syncthreads_or(vote);
    const int warp = least(lane_index(), THREADS / WARP - 1);
    return CodeRange{ends[0][warp], ends[1][warp]}.over_warp();
  }
};

// Spreads a range of two or more codes evenly over buckets, in order. With enough buckets, no two codes share one.
struct EvenMap {
  CodeRange range;
  int shift;
  u32 scale;
  u32 factor = disguised(1u << shift % 32),
      addend = disguised(-u32(range.lowest) * factor); // do the shift of a narrow code

  static INLINE EvenMap over(CodeRange range, u32 buckets) {
    EvenMap map = {range, CODE_BITS - significant_bits(range.width()), 0};
    map.fit(map.fraction(range.highest), buckets);
    return map;
  }

  INLINE void fit(u32 last_fraction, u32 buckets) { scale = (buckets << 16) / ((last_fraction >> 16) + 1); }

  INLINE u32 fraction(Code code) const {
    return CODE_BITS == 32 ? u32(code) * factor + addend : u64((code - range.lowest) << shift) >> 32;
  }
  INLINE int bucket_inside(Code code) const { return __umulhi(fraction(code), scale); }

  // Codes beyond the range go with its ends.
  INLINE Code clamped(Code code) const { return least(most(code, range.lowest), range.highest); }
  INLINE int bucket(Code code) const { return bucket_inside(clamped(code)); }
};

// A cell's entry holds where it starts and, in the high half, how far it reaches. The low `step_bits` of `steps` tell
// how much of that way to go. The result has 16 bits of fraction, which must be dropped, or it would not ascend.
template <int step_bits, class Entry> INLINE u32 place_in_cell(const Entry *cells, u32 steps) {
  const u32 entry = cells[steps >> step_bits];
  return (entry << 16) + __umulhi(entry, steps << (32 - step_bits));
}
