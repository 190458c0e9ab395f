#include "algorithms/parts/equal_bins.h"

#include <math.h>

// The product with `scale` may land a bin off right at an edge. The two tests behind it are exact for integers.
#define DEFINE_EVEN_BIN(name, T, round_down)                                                          \
  IMPEL_MAP_WITH(int32_t, name, (T low, high, bins, scale;), (T x), {                                 \
    const T offset = x - env.low, width = env.high - env.low, guess = round_down(offset * env.scale); \
    const T bin = guess + ((guess + 1) * width <= offset * env.bins ? 1.0 : 0.0) -                    \
                  (guess * width > offset * env.bins ? 1.0 : 0.0);                                    \
    return (int32_t)(x >= env.low && x < env.high ? (bin < env.bins ? bin : env.bins - 1) : -1);      \
  })
DEFINE_EVEN_BIN(even_bin, double, floor);
DEFINE_EVEN_BIN(long_double_bin, long double, floorl);

IMPEL_MAP_WITH(int32_t, unit_bin, (uint32_t low;), (int32_t x), { return (int32_t)((uint32_t)x - env.low); });

// Equal bins for integers too large for even_bin. Together they are quotient * bins + remainder wide.
// Only the elements from `first` to `first + extent` can lie in them.
IMPEL_STRUCT(integer_bins, {
  uint64_t low, first, extent, bins, quotient, remainder;
  double scale;
});
IMPEL_SHARED(static inline bool reaches_bin(integer_bins all, uint64_t offset, uint64_t bin) {
  const uint64_t beyond = offset - bin * all.quotient;
  return offset >= bin * all.quotient && (beyond >= all.bins || beyond * all.bins >= bin * all.remainder);
});
IMPEL_MAP_WITH(int32_t, integer_bin, (integer_bins all;), (uint64_t x), {
  const uint64_t offset = x - env.all.low, last = env.all.bins - 1;
  const double scaled = (double)offset * env.all.scale;
  const uint64_t guess = scaled < (double)last ? (uint64_t)scaled : last;
  const uint64_t bin =
      guess + (guess < last && reaches_bin(env.all, offset, guess + 1)) - !reaches_bin(env.all, offset, guess);
  return x - env.all.first <= env.all.extent ? (int32_t)bin : -1;
});

// The same in 128 bits, where the ends may have fractions. The bins hold the integers from `low` to `low + extent`, and
// their true ends lie `below_low` and `below_high` under the next integers.
IMPEL_STRUCT(wide_bins, {
  __uint128_t low, extent, quotient;
  int64_t bins, remainder;
  double scale, below_low, below_high;
});
IMPEL_SHARED(static inline bool reaches_wide_bin(wide_bins all, __uint128_t offset, int64_t bin) {
  const __uint128_t start = (uint64_t)bin * all.quotient, beyond = offset - start;
  if (offset < start || beyond >= (uint64_t)all.bins) return offset >= start;
  const double lacking = (double)(bin * all.remainder - (int64_t)beyond * all.bins);
  return lacking <= all.below_low * (double)(all.bins - bin) + all.below_high * (double)bin;
});
IMPEL_MAP_WITH(int32_t, wide_bin, (wide_bins all;), (__uint128_t x), {
  const __uint128_t offset = x - env.all.low;
  const int64_t last = env.all.bins - 1;
  const double scaled = ((double)offset + env.all.below_low) * env.all.scale;
  const int64_t guess = scaled < (double)last ? (int64_t)scaled : last;
  const int64_t bin = guess + (guess < last && reaches_wide_bin(env.all, offset, guess + 1)) -
                      !reaches_wide_bin(env.all, offset, guess);
  return offset <= env.all.extent ? (int32_t)bin : -1;
});

// A long double holds every 64-bit integer, and every width up to 2^64.
static view *exact_integer_bins(call *c, view *source, long double low, long double high, int64_t bins) {
  const long double bound = ldexpl(1, source->type->number.digits), width = high - low, remainder = fmodl(width, bins);
  const long double first = fmaxl(low, type_is_signed(source->type) ? -bound : 0), end = fminl(high, bound);
  if (first >= end) return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, even_bin, 0, 0, 1, 0), source);
  const uint64_t first_bits = first < 0 ? (uint64_t)(int64_t)first : (uint64_t)first;
  const integer_bins all = {.low = first_bits - (uint64_t)(first - low),
                            .first = first_bits,
                            .extent = (uint64_t)(end - first - 1),
                            .bins = (uint64_t)bins,
                            .quotient = bins > 1 ? (uint64_t)((width - remainder) / bins) : 0,
                            .remainder = (uint64_t)remainder,
                            .scale = (double)(bins / width)};
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, integer_bin, all), source);
}

static __uint128_t wrapped(long double integer) {
  return integer < 0 ? (__uint128_t)(__int128_t)integer : integer < 0x1p128L ? (__uint128_t)integer : 0;
}

static view *wide_integer_bins(call *c, view *source, long double low, long double high, int64_t bins) {
  const __uint128_t first = wrapped(ceill(low)), reach = wrapped(ceill(high)) - first - 1;
  const wide_bins all = {.low = first,
                         .extent = reach,
                         .quotient = reach / (uint64_t)bins,
                         .bins = bins,
                         .remainder = (int64_t)(reach % (uint64_t)bins) + 1,
                         .scale = (double)(bins / (high - low)),
                         .below_low = (double)(ceill(low) - low),
                         .below_high = (double)(ceill(high) - high)};
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, wide_bin, all), source);
}

// Null if doubles will do. The first tests are in doubles, since long doubles are slow.
static view *bins_of_integers(call *c, view *source, long double low, long double high, int64_t bins) {
  const double near_low = (double)low, near_high = (double)high;
  const bool has_large_end = -near_low >= 0x1p53 || near_high >= 0x1p53;
  if (!(has_large_end || (near_high - near_low) * (double)bins >= 0x1p53) || !(ceill(low) < ceill(high))) return NULL;
  const size_t size = source->type->size;
  const bool are_whole = low == floorl(low) && high == floorl(high);
  if (are_whole && size <= sizeof(int64_t) && high - low <= 0x1p64L)
    return exact_integer_bins(c, source, low, high, bins);
  const long double lowest = source->type->kind == IMPEL_KIND_UINT128 ? 0 : -0x1p127L;
  const bool fits = ceill(low) >= lowest && high <= lowest + 0x1p128L;
  return fits && size >= sizeof(int64_t) && (has_large_end || are_whole) ? wide_integer_bins(c, source, low, high, bins)
                                                                         : NULL;
}

static view *even_bins(call *c, view *source, double low, double high, double bins) {
  const bool counts_each_integer = type_holds(BIN_TYPE, source->type) && high - low == bins && low == floor(low) &&
                                   low >= INT32_MIN && high <= INT32_MAX;
  if (counts_each_integer)
    return low == 0 ? view_as(c, source, BIN_TYPE, "")
                    : VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, unit_bin, (uint32_t)(int32_t)low), source);
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, even_bin, low, high, bins, bins / (high - low)),
                 view_as(c, source, type_of_kind(IMPEL_KIND_DOUBLE), "an edge"));
}

view *equal_bins(call *c, view *source, long double low, long double high, int64_t bins) {
  view *exact = call_is_ok(c) && type_is_integer(source->type) ? bins_of_integers(c, source, low, high, bins) : NULL;
  if (exact) return exact;
  const double width = (double)high - (double)low;
  if (!(width > 0) || !isfinite(width * (double)bins) || !isfinite((double)bins / width))
    REFUSE(c, ARGUMENT, "the bins run from %Lg to %Lg. Give finite ends, the lower first.", low, high);
  if (source->type->kind == IMPEL_KIND_LONG_DOUBLE)
    return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, long_double_bin, low, high, bins, bins / (high - low)), source);
  return even_bins(c, source, (double)low, (double)high, (double)bins);
}
