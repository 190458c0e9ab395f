// FUNCTION_PROBE: the position of a hash in a table, or -1. core/table_code.h describes tables, and has the same search
// with a check of each index. This one keeps its indices within the table instead, which takes far fewer instructions.
#pragma once
#include "functions.cuh"
#include "parts/views.cuh"

constexpr int BUCKET_SLOTS = 4;

template <class T> struct alignas(2 * BUCKET_SLOTS * sizeof(T)) Bucket {
  T codes[BUCKET_SLOTS], entries[BUCKET_SLOTS];
};

struct alignas(8) DensePair {
  u32 low, high;
};

template <class T> INLINE i64 position_in_buckets(const void *buckets, u32 count, u32 at, T code) {
  for (;; at = at + 1 < count ? at + 1 : 0) {
    const Bucket<T> bucket = in_global_memory((const Bucket<T> *)buckets)[at];
    T entry = 0;
#pragma unroll
    for (int k = 0; k < BUCKET_SLOTS; k++) entry |= bucket.codes[k] == code ? bucket.entries[k] : 0;
    if (entry / 2 != 0 || bucket.entries[0] % 2 == 0) return i64(entry / 2) - 1;
  }
}

// It stays out of line, so that a pack of lookups is short code.
__device__ __noinline__ inline i64 probe_buckets(const void *buckets, u32 count, bool are_narrow, u64 hash) {
  const u32 high = u32(hash >> 32), spread = high * 0x9e3779b1u;
  u32 mixed = u32(hash) ^ (spread ^ spread >> 15) * 0x85ebca6bu;
  mixed = (mixed ^ mixed >> 16) * 0x7feb352du;
  mixed = (mixed ^ mixed >> 15) * 0x846ca68bu;
  mixed ^= mixed >> 16;
  const u32 home = __umulhi(mixed, count);
  if (are_narrow) return high == 0 ? position_in_buckets(buckets, count, home, mixed) : -1;
  return position_in_buckets(buckets, count, home, u64(mixed) << 32 | high);
}

// Its words are the table's address, its length, and the size of its elements, which tells its form.
template <int word> struct Probe : Function<i64> {
  static INLINE i64 apply(Context context, u64 hash) { return apply_to_pack(context, Pack<u64, 1>{hash})[0]; }

  template <int length>
  static INLINE Pack<i64, length> apply_to_pack(Context context, const Pack<u64, length> &hashes) {
    const DensePair *pairs = (const DensePair *)context.word(word);
    const u32 count = u32(context.word(word + 1)), element_bytes = u32(context.word(word + 2));
    const bool is_dense = element_bytes == sizeof(DensePair);
    bool are_found[length];
    u64 numbers[length]; // a position, or in a dense table where that stands among the halves of the pairs
    if (is_dense) {
      const u32 lowest = pairs->low, words = 1 + least(pairs->high - 1, count - 2);
#pragma unroll
      for (int k = 0; k < length; k++) {
        const u32 offset = u32(hashes[k]) - lowest;
        const DensePair bits = pairs[1 + least(offset / 32, words - 1)];
        const u32 from_own = bits.low >> offset % 32;
        are_found[k] = (hashes[k] >> 32 == 0) & (offset / 32 < words) & from_own & 1;
        numbers[k] = 2 * (1 + words) + bits.high - __popc(from_own);
      }
    } else {
#pragma unroll
      for (int k = 0; k < length; k++) {
        numbers[k] = probe_buckets(pairs, count, element_bytes == sizeof(Bucket<u32>), hashes[k]);
        are_found[k] = i64(numbers[k]) >= 0;
      }
    }
    // Here the compiler sees that no position is negative, so a test for presence loads none.
    Pack<i64, length> positions;
#pragma unroll
    for (int k = 0; k < length; k++) {
      if (are_found[k] & is_dense) numbers[k] = ((const u32 *)pairs)[least(u32(numbers[k]), 2 * count - 1)];
      positions[k] = are_found[k] ? i64(numbers[k] << 1 >> 1) : -1;
    }
    return positions;
  }
};

// The loads of a pack are in flight together.
template <int word, class Hashes> struct Map<Probe<word>, Hashes> : Computed<Map<Probe<word>, Hashes>, i64, Hashes> {
  static INLINE i64 make(Context context, u64 hash) { return Probe<word>::apply(context, hash); }

  template <int length> static INLINE Pack<i64, length> read_pack(Context context, i64 i) {
    return Probe<word>::apply_to_pack(context, Hashes::template read_pack<length>(context, i));
  }
};
