#include "cpu/tiles/builtin/builtin.h"
#include "cpu/tiles/builtin/define.h"

#include <math.h>
#include <string.h>

// Enough independent lanes to hide the latency of an addition. Their number is the same at every SIMD level, and so are
// the roundings.
enum { LANE_BYTES = 128 };

// A core fetches faster from several places at once. So a step takes a pair of rows from each quarter of the tile.
enum { STREAMS = 4, ROWS = 2 * STREAMS };

// lanes[j] = lanes[j] op more[j]
IMPEL_INLINE void extend_lanes(impel_pairing with, void *lanes, const void *more, size_t count) {
  const void *const in[] = {lanes, more};
  for (size_t j = 0; j < count; j++) with.step(with.captures, lanes, in, j);
}

// The same for ROWS rows at once, which are folded first, so that the lanes are touched less often.
IMPEL_INLINE void extend_lanes_by_rows(impel_pairing with, char *lanes, const void *rows, size_t width,
                                       size_t stream_length) {
  for (size_t j = 0; j < width; j++) {
    impel_chain_start(with, 0, rows, j);
#pragma GCC unroll 8
    for (size_t row = 1; row < ROWS; row++)
      impel_chain_extend(with, 0, rows, row / 2 * stream_length + row % 2 * width + j);
    impel_pair(with, lanes + j * with.size, lanes + j * with.size, with.held);
  }
}

// For operators that commute: lane j folds every element whose position leaves j, and then the lanes fold in halves.
IMPEL_INLINE void impel_lanes_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  const size_t width = LANE_BYTES / with.size;
  if (tile.count < width) {
    impel_reduce_loop(shared, with);
    return;
  }
  union {
    float floats[LANE_BYTES / sizeof(float)];
    double doubles[LANE_BYTES / sizeof(double)];
  } lanes;
  const char *in = tile.in[0];
  memcpy(&lanes, in, LANE_BYTES);
  const size_t stream_length = (tile.count - width) / (ROWS * width) * 2 * width;
  for (size_t first = width; first < width + stream_length; first += 2 * width)
    extend_lanes_by_rows(with, (char *)&lanes, in + first * with.size, width, stream_length);
  size_t done = width + STREAMS * stream_length;
  for (; done + width <= tile.count; done += width) extend_lanes(with, &lanes, in + done * with.size, width);
  extend_lanes(with, &lanes, in + done * with.size, tile.count - done);
#pragma GCC unroll 5
  for (size_t half = width / 2; half > 0; half /= 2)
    extend_lanes(with, &lanes, (char *)&lanes + half * with.size, half);
  memcpy(tile.out, &lanes, with.size);
}

IMPEL_INLINE double number_at(const void *numbers, size_t i, size_t size) {
  return size == sizeof(float) ? ((const float *)numbers)[i] : ((const double *)numbers)[i];
}

// Lanes find the extreme's value. Only zeroes and NaNs can be equal and still differ; of those the first is looked up.
IMPEL_INLINE void impel_first_extreme_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  union {
    float single;
    double wide;
  } found;
  impel_lanes_loop(&(impel_tile){.out = &found, .in = {tile.in[0]}, .count = tile.count}, with);
  const double extreme = number_at(&found, 0, with.size);
  for (size_t i = 0; (extreme == 0 || isnan(extreme)) && i < tile.count; i++) {
    const double number = number_at(tile.in[0], i, with.size);
    if (extreme == 0 ? number != 0 : !isnan(number)) continue;
    with.assign(&found, (const char *)tile.in[0] + i * with.size);
    break;
  }
  with.assign(tile.out, &found);
}

// a < b with NaNs last. It has no branch, so that it vectorises.
#define GOES_BEFORE(a, b) (((a) == (a)) & !((b) <= (a)))

#define DEFINE_FOR_KIND(kind, T, fold, extreme_fold, sum_scans)                    \
  DEFINE_OPERATOR(plus_##kind, T, a + b, fold, sum_scans)                          \
  DEFINE_OPERATOR(times_##kind, T, (a * b), fold, CHAINED)                         \
  DEFINE_OPERATOR(min_##kind, T, GOES_BEFORE(b, a) ? b : a, extreme_fold, CHAINED) \
  DEFINE_OPERATOR(max_##kind, T, GOES_BEFORE(a, b) ? b : a, extreme_fold, CHAINED) \
  DEFINE_OPERATOR(and_##kind, T, (a != 0) & (b != 0), reduce, SERIAL)              \
  DEFINE_OPERATOR(or_##kind, T, (a != 0) | (b != 0), reduce, SERIAL)               \
  DEFINE_MAP(minus_##kind, T, T, a - b)                                            \
  DEFINE_MAP(less_##kind, bool, T, GOES_BEFORE(a, b))                              \
  DEFINE_MAP(greater_##kind, bool, T, GOES_BEFORE(-a, -b))                         \
  DEFINE_MAP(equal_##kind, bool, T, a == b)

IMPEL_BEGIN_SHARED_CODE
#ifndef __clang__
#pragma GCC optimize("no-tree-pre") // it would carry "is no NaN" from row to row as a bool, which has no vector form
#endif

DEFINE_FOR_KIND(float, float, lanes, first_extreme, SUM)
DEFINE_FOR_KIND(double, double, lanes, first_extreme, SUM)
DEFINE_FOR_KIND(long_double, long double, reduce, reduce, SERIAL)

IMPEL_END_SHARED_CODE

#define FLOAT_ROW(kind)                                                                                   \
  {                                                                                                       \
    [FUNCTION_PLUS] = &plus_##kind##_impel_loops, [FUNCTION_TIMES] = &times_##kind##_impel_loops,         \
    [FUNCTION_MIN] = &min_##kind##_impel_loops, [FUNCTION_MAX] = &max_##kind##_impel_loops,               \
    [FUNCTION_LOGICAL_AND] = &and_##kind##_impel_loops, [FUNCTION_LOGICAL_OR] = &or_##kind##_impel_loops, \
    [FUNCTION_MINUS] = &minus_##kind##_impel_loops, [FUNCTION_LESS] = &less_##kind##_impel_loops,         \
    [FUNCTION_EQUAL] = &equal_##kind##_impel_loops,                                                       \
  }

const impel_loops *float_loops(function_kind wanted, impel_kind kind) {
  static const impel_loops *const table[][FUNCTION_NOT + 1] = {FLOAT_ROW(float), FLOAT_ROW(double),
                                                               FLOAT_ROW(long_double)};
  return table[kind - IMPEL_KIND_FLOAT][wanted];
}

const impel_loops *float_descending_loops(impel_kind kind) {
  static const impel_loops *const table[] = {&greater_float_impel_loops, &greater_double_impel_loops,
                                             &greater_long_double_impel_loops};
  return table[kind - IMPEL_KIND_FLOAT];
}
