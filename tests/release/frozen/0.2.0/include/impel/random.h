// Random numbers from Philox4x32-10. Each depends only on a seed and an index, so it needs no state, and is the same
// on every back end and at any thread count. Only normal numbers may differ in their last bits, as log and cos do.
#ifndef IMPEL_RANDOM_H
#define IMPEL_RANDOM_H

#include <impel/detail/philox.h>
#include <impel/range.h>

/// Lazy ranges. Element `i` is the first draw from `impel_random_stream(seed, i)`.
/// `uint64_t` with every bit random.
IMPEL_API impel_range impel_random_bits(uint64_t seed, size_t length);

/// `int64_t` from `low` to `high`, both included, each equally likely.
/// Requires: `low` is at most `high`.
IMPEL_API impel_range impel_random_integers(uint64_t seed, int64_t low, int64_t high, size_t length);

/// `double` from `low` up to, but not including, `high`.
/// Requires: `low` is less than `high`, and their difference is finite.
IMPEL_API impel_range impel_random_uniform(uint64_t seed, double low, double high, size_t length);

/// `double` from the normal distribution.
/// Requires: Both numbers are finite, and `deviation` is at least 0.
IMPEL_API impel_range impel_random_normal(uint64_t seed, double mean, double deviation, size_t length);

/// The same two as `float`. They take less time, and no uniform number rounds up to `high`.
IMPEL_API impel_range impel_random_uniformf(uint64_t seed, float low, float high, size_t length);
IMPEL_API impel_range impel_random_normalf(uint64_t seed, float mean, float deviation, size_t length);

// clang-format off
IMPEL_LIBRARY_CODE(impel_random_code,
  /// A stream of draws, for use inside a function or in host code. It is a plain value. The members are private.
  typedef struct impel_random {
    uint64_t seed, index, draws, spare;
  } impel_random;

  /// Stream `index` of a seed. Streams do not overlap, and making one costs nothing.
  IMPEL_INLINE impel_random impel_random_stream(uint64_t seed, uint64_t index) {
    const impel_random stream = {seed, index, 0, 0};
    return stream;
  }

  /// 64 random bits.
  IMPEL_INLINE uint64_t impel_next_bits(impel_random *stream) {
    const uint64_t draw = stream->draws++;
    if (draw % 2 == 1) return stream->spare;
    const impel_philox_block block = impel_philox(stream->seed, draw / 2, stream->index);
    stream->spare = block.high;
    return block.low;
  }

  /// An integer from `low` to `high`, both included, each equally likely. `low` is at most `high`.
  IMPEL_INLINE int64_t impel_next_integer(impel_random *stream, int64_t low, int64_t high) {
    const uint64_t count = (uint64_t)high - (uint64_t)low + 1;
    for (;;) {
      const uint64_t bits = impel_next_bits(stream), fraction = bits * count;
      if (count == 0) return (int64_t)bits;
      // Lemire's method: drop the 2^64 mod count draws that would favour some results.
      if (fraction >= count || fraction >= (0 - count) % count)
        return (int64_t)((uint64_t)low + (uint64_t)((__uint128_t)bits * count >> 64));
    }
  }

  /// A multiple of 2^-53 from 0 up to, but not including, 1.
  IMPEL_INLINE double impel_next_uniform(impel_random *stream) {
    return (double)(int64_t)(impel_next_bits(stream) >> 11) * 0x1p-53;
  }

  /// A normal number with mean 0 and deviation 1, from two draws by the Box-Muller transform.
  IMPEL_INLINE double impel_next_normal(impel_random *stream) {
    const double full_turn = 6.283185307179586;
    const double radius = __builtin_sqrt(-2 * __builtin_log(1 - impel_next_uniform(stream)));
    return radius * __builtin_cos(full_turn * impel_next_uniform(stream));
  }

  /// A multiple of 2^-24 from 0 up to, but not including, 1.
  IMPEL_INLINE float impel_next_uniformf(impel_random *stream) {
    return (float)(int32_t)(impel_next_bits(stream) >> 40) * 0x1p-24F;
  }

  /// A normal number from one draw. Its radius takes 40 of the bits, so its tails reach 7.4 deviations.
  IMPEL_INLINE float impel_next_normalf(impel_random *stream) {
    const uint64_t bits = impel_next_bits(stream);
    const float radius = __builtin_sqrtf(-2 * __builtin_logf((float)(int64_t)((bits >> 24) + 1) * 0x1p-40F));
    return radius * __builtin_cosf(6.2831853F * 0x1p-24F * (float)(int32_t)(bits & 0xffffff));
  }

  /// The first draw of each kind from `impel_random_stream(seed, index)`.
  IMPEL_INLINE uint64_t impel_bits_at(uint64_t seed, uint64_t index) { return impel_philox(seed, 0, index).low; }
  IMPEL_INLINE int64_t impel_integer_at(uint64_t seed, uint64_t index, int64_t low, int64_t high) {
    impel_random stream = impel_random_stream(seed, index);
    return impel_next_integer(&stream, low, high);
  }
  IMPEL_INLINE double impel_uniform_at(uint64_t seed, uint64_t index) {
    impel_random stream = impel_random_stream(seed, index);
    return impel_next_uniform(&stream);
  }
  IMPEL_INLINE double impel_normal_at(uint64_t seed, uint64_t index) {
    impel_random stream = impel_random_stream(seed, index);
    return impel_next_normal(&stream);
  }
  IMPEL_INLINE float impel_uniformf_at(uint64_t seed, uint64_t index) {
    impel_random stream = impel_random_stream(seed, index);
    return impel_next_uniformf(&stream);
  }
  IMPEL_INLINE float impel_normalf_at(uint64_t seed, uint64_t index) {
    impel_random stream = impel_random_stream(seed, index);
    return impel_next_normalf(&stream);
  }
);
// clang-format on

#endif
