#include "algorithms/groups/chunked_grouping.h"
#include "algorithms/parts/compare.h"
#include "algorithms/parts/equal_bins.h"
#include "checking/collisions.h"

#define EDGE_TYPE type_of_kind(IMPEL_KIND_DOUBLE)

#define DEFINE_BIN_BY_EDGES(name, T)                                                                                \
  IMPEL_MAP_WITH(int32_t, name, (const T *edges; int32_t bins;), (T x), {                                           \
    int32_t bin = 0;                                                                                                \
    for (int32_t left = env.bins; left > 1; left -= left / 2) bin += env.edges[bin + left / 2] <= x ? left / 2 : 0; \
    return x >= env.edges[0] && x < env.edges[env.bins] ? bin : -1;                                                 \
  })
DEFINE_BIN_BY_EDGES(bin_by_edges, double);
DEFINE_BIN_BY_EDGES(bin_by_signed_edges, __int128_t);
DEFINE_BIN_BY_EDGES(bin_by_unsigned_edges, __uint128_t);

// For other edges or elements that a double does not hold.
IMPEL_SHARED(static inline bool is_at_most(exact_number a, exact_number b) {
  return a.nearest < b.nearest || (a.nearest == b.nearest && a.remainder <= b.remainder);
});
IMPEL_MAP_WITH(int32_t, bin_by_exact_edges, (const exact_number *edges; int32_t bins;), (exact_number x), {
  int32_t bin = 0;
  for (int32_t left = env.bins; left > 1; left -= left / 2)
    bin += is_at_most(env.edges[bin + left / 2], x) ? left / 2 : 0;
  return is_at_most(env.edges[0], x) && is_at_most(x, env.edges[env.bins]) && !is_at_most(env.edges[env.bins], x) ? bin
                                                                                                                  : -1;
});

#define TAKES_WEIGHTS (TAKES(VALUES) | TAKES(OP) | TAKES(INIT))

// What the bins get: counts, or with `values` the fold of those.
typedef struct contents {
  view *out, *values;
  const function *op;
  const void *init, *empty;
} contents;

static contents open_contents(call *c, view *out, const view *source) {
  if (out->length == 0 || out->length > INT32_MAX)
    REFUSE(c, LIMIT, "there are %lld bins, and a histogram has from 1 to 2^31 - 1.", (long long)out->length);
  if (!CALL_HAS(c, VALUES)) {
    if (CALL_HAS(c, OP) || CALL_HAS(c, INIT))
      REFUSE(c, ARGUMENT, "`.op` and `.init` fold the `.values` of each bin. Give those too.");
    // Counts may round as floats or doubles.
    if (!type_is_float(out->type) || type_is_half(out->type)) check_holds_count(c, out, source->length);
    allow_chunks(c, source->length, 2 * sizeof(uint64_t) * (size_t)out->length); // the totals, and those of a chunk
    return (contents){.out = out};
  }
  view *values = open_input_like(c, &c->options->values, OPTION_VALUES, source);
  const function *op = open_op(c, values->type, out->type);
  const contents made = {view_as(c, out, op->result, "the accumulator"),
                         view_as(c, values, op->result, "the accumulator"), op, open_init(c, op->result),
                         open_start(c, op, out->type)};
  if (!made.empty)
    REFUSE(c, ARGUMENT,
           "a bin may be empty, and the operator has no value of its own to start from. Give one with `.init = "
           "impel_value(T, ...)`.");
  allow_chunked_grouping(
      c, &(grouping){.in = {view_as(c, view_sequence(c, 0, 0, source->length), BIN_TYPE, ""), made.values},
                     .less = builtin_function(c, FUNCTION_LESS, BIN_TYPE),
                     .op = op});
  return made;
}

IMPEL_MAP_WITH(uint32_t, bin_or_spare, (uint32_t spare;), (int32_t bin),
               { return (uint32_t)bin < env.spare ? (uint32_t)bin : env.spare; });

// The bins are the keys of a grouping. One spare bin takes the values that belong in none.
static void fold_bins(call *c, const contents *what, view *bins) {
  const int64_t bin_count = what->out->length;
  const impel_type *type = what->op->result, *counter = type_of_kind(IMPEL_KIND_UINT64);
  const rows in = {VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, bin_or_spare, (uint32_t)bin_count), bins), what->values};
  const grouping by_bin = {rows_like(c, in, smaller(bin_count + 1, bins->length)),
                           in,
                           c->is_asynchronous ? view_scratch(c, counter, 1) : view_scalar(c, counter),
                           builtin_function(c, FUNCTION_EQUAL, in.keys->type),
                           builtin_function(c, FUNCTION_LESS, in.keys->type),
                           what->op};
  (call_is_chunked(c) ? reduce_groups_in_chunks : reduce_groups)(c, &by_bin);
  const int64_t most = c->is_asynchronous ? by_bin.out.keys->length : fetch_scalar(c, by_bin.count);
  view *found = view_slice(c, by_bin.out.keys, 0, smaller(most, by_bin.out.keys->length));
  view *folds = view_slice(c, by_bin.out.values, 0, found->length);
  if (what->init) folds = VIEW_OF(c, what->op, view_constant(c, type, what->init, folds->length), folds);
  view *empties = view_constant(c, type, what->empty, bin_count + 1);
  if (c->is_asynchronous) found->limit = folds->limit = by_bin.count;

  // Chunks may go to other devices, and this scratch lies on one.
  executor *own = c->executor;
  if (call_is_chunked(c)) c->executor = NULL;
  view *totals = copy_of(c, empties);
  assign(c, view_permute(c, totals, found), folds);
  c->executor = own;
  assign(c, what->out, view_slice(c, totals, 0, bin_count));
}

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

static void fill_bins(call *c, const contents *what, view *bins) {
  if (what->values)
    fold_bins(c, what, bins);
  else
    count_bins(c, what->out, bins);
}

// The ends choose the kernel, and another run may have other ends. So a rehearsal tries some of each kind.
static view *varied_bins(call *c, view *binned, view *source, int64_t bins) {
  if (!c->is_rehearsal) return binned;
  const long double ends[][2] = {{0, bins}, {1, bins + 1}, {0, 0.5L}, {0, 0x1p63L}, {0, 0x1p65L}};
  const int64_t choice = varied(c, 0, sizeof ends / sizeof *ends);
  return choice == 0 ? binned : equal_bins(c, source, ends[choice - 1][0], ends[choice - 1][1], bins);
}

impel_status impel_histogram_between(const impel_range *counts, const impel_range *in, long double low,
                                     long double high, const impel_options *options) {
  call c;
  call_begin(&c, "impel_histogram", options, TAKES_WEIGHTS);
  view *source = open_input(&c, in, 1), *totals = open_room(&c, counts, 0, INT64_MAX);
  if (type_is_complex(source->type)) refuse_complex_order(&c, source->type);
  const contents wanted = open_contents(&c, totals, source);
  view *binned = equal_bins(&c, source, low, high, totals->length);
  if (call_start(&c) && check_written_once(&c, totals, NULL))
    WITH_REHEARSALS (&c, binned, wanted.values) fill_bins(&c, &wanted, varied_bins(&c, binned, source, totals->length));
  return call_end(&c);
}

impel_status(impel_histogram)(const impel_range *counts, const impel_range *in, double low, double high,
                              const impel_options *options) {
  return impel_histogram_between(counts, in, low, high, options);
}

static bool is_wide_integer(const impel_type *type) { return type_is_integer(type) && type->size > sizeof(int64_t); }

// The type in which elements are compared with edges. Null stands for exact_number.
static const impel_type *type_of_edges(call *c, const impel_type *elements, const impel_type *edges) {
  if (type_is_complex(elements) || type_is_complex(edges))
    refuse_complex_order(c, type_is_complex(edges) ? edges : elements);
  if (!type_is_number(elements) || !type_is_number(edges) ||
      (type_holds(EDGE_TYPE, elements) && type_holds(EDGE_TYPE, edges)))
    return EDGE_TYPE;
  if (!is_wide_integer(elements) && !is_wide_integer(edges)) return NULL;
  if (!type_holding(elements, edges))
    REFUSE(c, TYPE, "no type holds both %s and %s, so they cannot be compared. Convert one with impel_cast.",
           elements->name, edges->name);
  return type_holding(elements, edges);
}

impel_status(impel_histogram_by_edges)(const impel_range *counts, const impel_range *in, const impel_range *edges,
                                       const impel_options *options) {
  call c;
  call_begin(&c, "impel_histogram_by_edges", options, TAKES_WEIGHTS);
  view *source = open_input(&c, in, 1), *limits = open_input(&c, edges, 2);
  const impel_type *type = type_of_edges(&c, source->type, limits->type);
  source = type ? view_as(&c, source, type, "an edge") : view_exactly(&c, source);
  limits = type ? view_as(&c, limits, type, "an edge") : view_exactly(&c, limits);
  view *totals = open_output(&c, counts, 0, limits->length > 0 ? limits->length - 1 : 0);
  const contents wanted = open_contents(&c, totals, source);
  c.chunking.may_shard = false; // the edges are on one device
  if (!call_start(&c)) return call_end(&c);

  limits = call_is_chunked(&c) ? copy_of(&c, limits) : contiguous(&c, limits);
  const int64_t descent = first_out_of_order(&c, limits, builtin_function(&c, FUNCTION_LESS, limits->type));
  if (descent < limits->length)
    REFUSE(&c, ARGUMENT, "in %s, edge [%lld] is below the one before it. Edges ascend.", argument_text(&c, 2),
           (long long)descent);
  const void *stored = limits->data;
  const int32_t bins = (int32_t)totals->length;
  const function *find_bin = !type                  ? LIBRARY_FUNCTION_WITH(&c, bin_by_exact_edges, stored, bins)
                             : type == EDGE_TYPE    ? LIBRARY_FUNCTION_WITH(&c, bin_by_edges, stored, bins)
                             : type_is_signed(type) ? LIBRARY_FUNCTION_WITH(&c, bin_by_signed_edges, stored, bins)
                                                    : LIBRARY_FUNCTION_WITH(&c, bin_by_unsigned_edges, stored, bins);
  fill_bins(&c, &wanted, VIEW_OF(&c, find_bin, source));
  return call_end(&c);
}
