// Random ranges: maps of the positions.
#include "range/range.h"

#include <impel/lazy.h>
#include <impel/random.h>

#include <inttypes.h>
#include <math.h>

IMPEL_MAP_WITH(uint64_t, random_bits, (uint64_t seed;), (int64_t i), { return impel_bits_at(env.seed, i); });

impel_range impel_random_bits(uint64_t seed, size_t length) {
  return impel_map(impel_bind(random_bits, seed), impel_iota(length));
}

IMPEL_MAP_WITH(int64_t, random_integer, (uint64_t seed; int64_t low, high;), (int64_t i),
               { return impel_integer_at(env.seed, i, env.low, env.high); });

impel_range impel_random_integers(uint64_t seed, int64_t low, int64_t high, size_t length) {
  if (low > high)
    return range_failed(IMPEL_ERROR_ARGUMENT,
                        "draws integers from %" PRId64 " to %" PRId64 ". Put the lower bound first.", low, high);
  return impel_map(impel_bind(random_integer, seed, low, high), impel_iota(length));
}

// Rounding can reach the upper bound, so the number just below it stands in.
IMPEL_MAP_WITH(double, random_uniform, (uint64_t seed; double low, width, highest;), (int64_t i), {
  const double drawn = env.low + env.width * impel_uniform_at(env.seed, i);
  return drawn < env.highest ? drawn : env.highest;
});
IMPEL_MAP_WITH(float, random_uniformf, (uint64_t seed; float low, width, highest;), (int64_t i), {
  const float drawn = env.low + env.width * impel_uniformf_at(env.seed, i);
  return drawn < env.highest ? drawn : env.highest;
});

static impel_range uniform_range(impel_function draw, double low, double high, double width, size_t length) {
  if (!(low < high) || !isfinite(width))
    return range_failed(
        IMPEL_ERROR_ARGUMENT,
        "draws numbers from %g up to %g. Put the lower bound first, and keep the width finite and above 0.", low, high);
  return impel_map(draw, impel_iota(length));
}

impel_range impel_random_uniform(uint64_t seed, double low, double high, size_t length) {
  const double width = high - low;
  return uniform_range(impel_bind(random_uniform, seed, low, width, nextafter(high, low)), low, high, width, length);
}

impel_range impel_random_uniformf(uint64_t seed, float low, float high, size_t length) {
  const float width = high - low;
  return uniform_range(impel_bind(random_uniformf, seed, low, width, nextafterf(high, low)), low, high, width, length);
}

IMPEL_MAP_WITH(double, random_normal, (uint64_t seed; double mean, deviation;), (int64_t i),
               { return env.mean + env.deviation * impel_normal_at(env.seed, i); });
IMPEL_MAP_WITH(float, random_normalf, (uint64_t seed; float mean, deviation;), (int64_t i),
               { return env.mean + env.deviation * impel_normalf_at(env.seed, i); });

static impel_range normal_range(impel_function draw, double mean, double deviation, size_t length) {
  if (!isfinite(mean) || !isfinite(deviation) || deviation < 0)
    return range_failed(
        IMPEL_ERROR_ARGUMENT,
        "draws numbers with mean %g and deviation %g. Keep both finite, and the deviation at 0 or more.", mean,
        deviation);
  return impel_map(draw, impel_iota(length));
}

impel_range impel_random_normal(uint64_t seed, double mean, double deviation, size_t length) {
  return normal_range(impel_bind(random_normal, seed, mean, deviation), mean, deviation, length);
}

impel_range impel_random_normalf(uint64_t seed, float mean, float deviation, size_t length) {
  return normal_range(impel_bind(random_normalf, seed, mean, deviation), mean, deviation, length);
}
