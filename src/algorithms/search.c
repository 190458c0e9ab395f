#include "algorithms/parts/compare.h"
#include "checking/preconditions/preconditions.h"

typedef enum question { LOWER_BOUND, UPPER_BOUND, IS_PRESENT } question;

static view *write_bounds(call *c, view *out, view *sorted, view *queries, const function *less, bool upper) {
  view *positions = view_as(c, out, INDEX_TYPE, "a position");
  RUN(c, search, .out = positions, .sorted = sorted, .queries = queries, .less = less, .upper = upper);
  return out;
}

static view *bounds(call *c, view *sorted, view *queries, const function *less, bool upper) {
  return write_bounds(c, view_scratch(c, INDEX_TYPE, queries->length), sorted, queries, less, upper);
}

IMPEL_MAP_WITH(int64_t, at_most, (int64_t limit;), (int64_t position),
               { return position < env.limit ? position : env.limit; });
IMPEL_MAP_WITH(bool, is_hit, (int64_t length;), (int64_t position, bool is_passed),
               { return position < env.length && !is_passed; });

static view *presence(call *c, view *sorted, view *queries, const function *less) {
  if (sorted->length == 0) return view_constant(c, BOOL_TYPE, &(bool){false}, queries->length);
  view *lower = bounds(c, sorted, queries, less, false);
  view *nearest = view_permute(c, sorted, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, at_most, sorted->length - 1), lower));
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, is_hit, sorted->length), lower, goes_before(c, less, queries, nearest));
}

static impel_status search(const char *name, question asked, const impel_range *result, const impel_range *sorted,
                           const impel_range *queries, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES_ORDER);
  view *table = open_input(&c, sorted, 1), *wanted = open_input(&c, queries, 2);
  const bool is_single = wanted->length == 1 && open_unused(&c, result, 0)->kind == VIEW_STORED;
  view *out = is_single ? open_result(&c, result, 0) : open_output(&c, result, 0, wanted->length);
  check_holds_count(&c, out, asked == IS_PRESENT ? 1 : table->length);
  const function *less = open_less_between(&c, &table, &wanted);
  allow_in_place(&c, 0, 2);
  if (!call_start(&c)) return call_end(&c);
  WITH_REHEARSALS (&c, table) {
    if (!check_sorted(&c, table, less, "the searched input") || !check_order(&c, wanted, less, WHOLE_RANGE)) continue;
    view *answers = is_single ? view_scratch(&c, out->type, 1) : out;
    if (asked == IS_PRESENT)
      assign(&c, answers, presence(&c, table, wanted, less));
    else
      write_bounds(&c, answers, table, wanted, less, asked == UPPER_BOUND);
    if (is_single) scalar_set(&c, out, fetch(&c, answers, 0));
  }
  return call_end(&c);
}

impel_status(impel_lower_bound)(const impel_range *result, const impel_range *sorted, const impel_range *queries,
                                const impel_options *options) {
  return search("impel_lower_bound", LOWER_BOUND, result, sorted, queries, options);
}

impel_status(impel_upper_bound)(const impel_range *result, const impel_range *sorted, const impel_range *queries,
                                const impel_options *options) {
  return search("impel_upper_bound", UPPER_BOUND, result, sorted, queries, options);
}

impel_status(impel_binary_search)(const impel_range *result, const impel_range *sorted, const impel_range *queries,
                                  const impel_options *options) {
  return search("impel_binary_search", IS_PRESENT, result, sorted, queries, options);
}
