#include "algorithms/compare.h"
#include "checking/collisions.h"

#include <math.h>

#define BIN_TYPE type_of_kind(IMPEL_KIND_INT32)
#define EDGE_TYPE type_of_kind(IMPEL_KIND_DOUBLE)

// The product with `scale` may land a bin off right at an edge. The two tests behind it are exact for integers.
IMPEL_MAP_WITH(int32_t, even_bin, (double low, high, bins, scale;), (double x), {
  const double offset = x - env.low, width = env.high - env.low, guess = floor(offset * env.scale);
  const double bin =
      guess + ((guess + 1) * width <= offset * env.bins ? 1.0 : 0.0) - (guess * width > offset * env.bins ? 1.0 : 0.0);
  return (int32_t)(x >= env.low && x < env.high ? (bin < env.bins ? bin : env.bins - 1) : -1);
});

IMPEL_MAP_WITH(int32_t, unit_bin, (uint32_t low;), (int32_t x), { return (int32_t)((uint32_t)x - env.low); });

IMPEL_MAP_WITH(int32_t, bin_by_edges, (const double *edges; int32_t bins;), (double x), {
  int32_t bin = 0;
  for (int32_t left = env.bins; left > 1; left -= left / 2) bin += env.edges[bin + left / 2] <= x ? left / 2 : 0;
  return x >= env.edges[0] && x < env.edges[env.bins] ? bin : -1;
});

static void check_bins(call *c, const view *counts, const view *source) {
  if (counts->length == 0 || counts->length > INT32_MAX)
    REFUSE(c, LIMIT, "there are %lld bins, and a histogram has from 1 to 2^31 - 1.", (long long)counts->length);
  check_holds_count(c, counts, source->length);
}

// The totals in 64 bits, and those of a chunk.
static size_t scratch_for(const view *counts) { return 2 * sizeof(uint64_t) * (size_t)counts->length; }

static void count_bins(call *c, view *counts, view *bins) {
  const impel_type *counter = type_of_kind(IMPEL_KIND_UINT64);
  if (bins->length == 0) {
    assign(c, counts, view_sequence(c, 0, 0, counts->length));
    return;
  }
  const bool is_direct =
      view_is_contiguous(counts) && type_is_integer(counts->type) && counts->type->size == counter->size;
  view *totals = is_direct ? view_slice(c, counts, 0, counts->length) : view_scratch(c, counter, counts->length);
  totals->type = counter;
  if (RUN(c, histogram, .counts = totals, .bins = bins) && !is_direct) assign(c, counts, totals);
}

static view *even_bins(call *c, view *source, double low, double high, double bins) {
  const bool counts_each_integer = type_holds(BIN_TYPE, source->type) && high - low == bins && low == floor(low) &&
                                   low >= INT32_MIN && high <= INT32_MAX;
  if (counts_each_integer)
    return low == 0 ? view_as(c, source, BIN_TYPE, "")
                    : VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, unit_bin, (uint32_t)(int32_t)low), source);
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, even_bin, low, high, bins, bins / (high - low)),
                 view_as(c, source, EDGE_TYPE, "an edge"));
}

impel_status(impel_histogram)(const impel_range *counts, const impel_range *in, double low, double high,
                              const impel_options *options) {
  call c;
  call_begin(&c, "impel_histogram", options, 0);
  view *source = open_input(&c, in, 1), *totals = open_room(&c, counts, 0, INT64_MAX);
  const double bins = (double)totals->length;
  check_bins(&c, totals, source);
  if (!(low < high) || !isfinite((high - low) * bins) || !isfinite(bins / (high - low)))
    REFUSE(&c, ARGUMENT, "the bins run from %g to %g. Give finite ends, the lower first.", low, high);
  view *binned = even_bins(&c, source, low, high, bins);
  allow_chunks(&c, source->length, scratch_for(totals));
  if (call_start(&c) && check_written_once(&c, totals, NULL))
    WITH_REHEARSALS (&c, binned) count_bins(&c, totals, binned);
  return call_end(&c);
}

impel_status(impel_histogram_by_edges)(const impel_range *counts, const impel_range *in, const impel_range *edges,
                                       const impel_options *options) {
  call c;
  call_begin(&c, "impel_histogram_by_edges", options, 0);
  view *source = view_as(&c, open_input(&c, in, 1), EDGE_TYPE, "an edge");
  view *limits = view_as(&c, open_input(&c, edges, 2), EDGE_TYPE, "an edge");
  view *totals = open_output(&c, counts, 0, limits->length > 0 ? limits->length - 1 : 0);
  check_bins(&c, totals, source);
  allow_chunks(&c, source->length, scratch_for(totals));
  c.chunking.may_shard = false; // the edges are on one device
  if (!call_start(&c)) return call_end(&c);

  limits = call_is_chunked(&c) ? copy_of(&c, limits) : contiguous(&c, limits);
  const int64_t descent = first_out_of_order(&c, limits, builtin_function(&c, FUNCTION_LESS, EDGE_TYPE));
  if (descent < limits->length)
    REFUSE(&c, ARGUMENT, "in %s, edge [%lld] is below the one before it. Edges ascend.", argument_text(&c, 2),
           (long long)descent);
  count_bins(&c, totals,
             VIEW_OF(&c, LIBRARY_FUNCTION_WITH(&c, bin_by_edges, (const double *)limits->data, (int32_t)totals->length),
                     source));
  return call_end(&c);
}
