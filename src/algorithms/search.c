#include "algorithms/compare.h"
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

// On unsorted input an upper bound can lie before the lower one.
IMPEL_MAP(int64_t, match_count, (int64_t lower, int64_t upper), { return upper > lower ? upper - lower : 0; });
IMPEL_MAP(int64_t, matched_position, (int64_t pair, int64_t end_of_pairs, int64_t upper),
          { return upper - (end_of_pairs - pair); });

static void join(call *c, view *left_out, view *right_out, view *total, view *left, view *right, const function *less) {
  view *lower = bounds(c, right, left, less, false), *upper = bounds(c, right, left, less, true);
  const expansion pairs = plan_expansion(c, VIEW_OF(c, LIBRARY_FUNCTION(c, match_count), lower, upper));
  scalar_set_integer(c, total, pairs.total);
  if (check_room(c, left_out, pairs.total) && check_room(c, right_out, pairs.total)) {
    view *lefts = expansion_sources(c, &pairs);
    view *rights = VIEW_OF(c, LIBRARY_FUNCTION(c, matched_position), view_sequence(c, 0, 1, pairs.total),
                           view_permute(c, pairs.ends, lefts), view_permute(c, upper, lefts));
    view *both = view_pair(c, view_as(c, view_slice(c, left_out, 0, pairs.total), INDEX_TYPE, ""),
                           view_as(c, view_slice(c, right_out, 0, pairs.total), INDEX_TYPE, ""));
    assign(c, both, view_pair(c, lefts, rights));
  }
}

impel_status(impel_join)(const impel_range *first_positions, const impel_range *second_positions, size_t *count,
                         const impel_range *first, const impel_range *second, const impel_options *options) {
  call c;
  call_begin(&c, "impel_join", options, TAKES_ORDER);
  view *left = open_input(&c, first, 3), *right = open_input(&c, second, 4);
  view *left_out = open_room_for(&c, first_positions, 0, INT64_MAX, INDEX_TYPE),
       *right_out = open_room_for(&c, second_positions, 1, INT64_MAX, INDEX_TYPE);
  check_holds_count(&c, left_out, left->length - 1);
  check_holds_count(&c, right_out, right->length - 1);
  view *total = open_count(&c, count, 2);
  const function *less = open_less_between(&c, &left, &right);
  if (!call_start(&c)) return call_end(&c);
  WITH_REHEARSALS (&c, left, right, left_out, right_out) {
    if (check_sorted(&c, left, less, "the first input") && check_sorted(&c, right, less, "the second input"))
      join(&c, left_out, right_out, total, left, right, less);
  }
  return call_end(&c);
}
