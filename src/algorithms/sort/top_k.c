// The largest or the smallest elements, of everything or of each segment.
#include "algorithms/axes.h"
#include "algorithms/segments.h"
#include "algorithms/sort/rank.h"
#include "checking/collisions.h"
#include "checking/preconditions/preconditions.h"

// What the call writes of the sorted rows.
static view *sorted_results(call *c, rows source, view *offsets, const function *less) {
  const rows sorted =
      sorted_copy(c, &(sorting){source, offsets, less, .drops_keys = source.values != NULL}, NO_WORKSPACE);
  return source.values ? sorted.values : sorted.keys;
}

// Only the candidates' positions travel with them, so that few values are ever read.
static void take_top(call *c, view *target, rows source, const function *less) {
  view *keys = source.keys, *values = source.values;
  const int64_t wanted = target->length;
  if (values) source.values = view_as(c, view_sequence(c, 0, 1, keys->length), type_of_positions(keys->length), "");
  view *beyond = flags_beyond_rank(c, keys, wanted, less), *results = NULL;
  if (beyond) {
    view *listed = values ? source.values : keys;
    view *room = view_scratch(c, listed->type, 2 * wanted + keys->length / 16);
    const int64_t count = select_and_count(c, room, listed, negation(c, beyond));
    if (count >= wanted && count <= room->length) results = view_slice(c, room, 0, count);
  }
  if (!results)
    results = sorted_results(c, source, NULL, less);
  else if (values)
    results = sorted_results(c, (rows){view_permute(c, keys, results), results}, NULL, less);
  else
    sort_rows(c, &(sorting){.source.keys = results, .less = less}, NO_WORKSPACE);
  results = view_slice(c, results, 0, wanted);
  assign(c, target, values ? view_permute(c, values, results) : results);
}

IMPEL_MAP_WITH(int64_t, share_of_segment, (int64_t most;), (int64_t begin, int64_t end),
               { return end - begin < env.most ? end - begin : env.most; });

// `to_go` counts the results of its segment from this one on.
IMPEL_MAP(int64_t, place_of_result, (int64_t begin, int64_t share, int64_t to_go), { return begin + share - to_go; });

static void take_tops_of_segments(call *c, view *target, rows source, view *offsets, int64_t most,
                                  const function *less) {
  const int64_t count = offsets->length - 1;
  view *begins = view_slice(c, offsets, 0, count);
  view *shares =
      VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, share_of_segment, most), begins, view_slice(c, offsets, 1, count + 1));
  const expansion results = plan_expansion(c, shares);
  if (!CALL_HAS(c, K) && results.total != target->length)
    REFUSE(c, BOUNDS, "%s asks for %lld elements of each segment, but some have fewer. Give `.k` to allow that.",
           argument_text(c, 0), (long long)most);
  if (!check_room(c, target, results.total) || results.total == 0) return;
  view *segments = expansion_sources(c, &results);
  view *to_go = VIEW_OF(c, builtin_function(c, FUNCTION_MINUS, INDEX_TYPE), view_permute(c, results.ends, segments),
                        view_sequence(c, 0, 1, results.total));
  view *places = VIEW_OF(c, LIBRARY_FUNCTION(c, place_of_result), view_permute(c, begins, segments),
                         view_permute(c, shares, segments), to_go);
  assign(c, target, view_permute(c, sorted_results(c, source, offsets, less), places));
}

// How many elements the whole input, or each segment, gives at most.
static int64_t open_k(call *c, const view *room, const view *keys, const view *offsets) {
  if (CALL_HAS(c, K)) return c->options->k < (size_t)keys->length ? (int64_t)c->options->k : keys->length;
  const int64_t segments = offsets ? offsets->length - 1 : 1;
  if (!offsets && room->length > keys->length)
    REFUSE(c, BOUNDS, "%s asks for %lld elements, but %s has %lld. Slice the output, or give `.k`.",
           argument_text(c, 0), (long long)room->length, argument_text(c, 1), (long long)keys->length);
  if (segments > 0 ? room->length % segments != 0 : room->length != 0)
    REFUSE(c, BOUNDS, "%s has %lld elements. It needs the same number for each of %lld segments.", argument_text(c, 0),
           (long long)room->length, (long long)segments);
  return segments > 0 ? room->length / segments : 0;
}

impel_status(impel_top_k)(const impel_range *out, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_top_k", options,
             TAKES(LESS) | TAKES(SMALLEST) | TAKES(K) | TAKES(VALUES) | TAKES(SEGMENTS) | TAKES(AXIS));
  if (!CALL_HAS(&c, SMALLEST)) c.given |= TAKES(DESCENDING);
  if (new_output_variable(out) && !CALL_HAS(&c, K))
    REFUSE(&c, ARGUMENT, "%s is to size itself, so the call needs a `.k` of 1 or more.", argument_text(&c, 0));
  if (CALL_HAS(&c, AXIS) && (c.given & (TAKES(K) | TAKES(SEGMENTS))))
    REFUSE(&c, ARGUMENT,
           "`.axis` goes with neither `.k` nor `.segments`. Each line gets an equal share of the output.");
  rows source = {open_input(&c, in, 1), NULL};
  view *keys = source.keys, *offsets = open_offsets(&c);
  if (CALL_HAS(&c, VALUES)) source.values = open_input_like(&c, &options->values, OPTION_VALUES, keys);
  const impel_type *type = (source.values ? source.values : keys)->type;
  const int64_t longest = CALL_HAS(&c, K) && !offsets ? open_k(&c, NULL, keys, NULL) : INT64_MAX;
  view *room = (longest < INT64_MAX ? open_output_for : open_room_for)(&c, out, 0, longest, type);
  view *target = view_as(&c, room, type, source.values ? "a value" : "the input");
  const function *less = open_less(&c, keys->type);
  view_as(&c, keys, less->parameters[0], "what the order compares");
  if (CALL_HAS(&c, AXIS)) {
    top_k_along_axis(&c, room, keys, source.values, less);
    return call_end(&c);
  }
  const int64_t most = open_k(&c, room, keys, offsets);
  if (!call_start(&c) || (!offsets && (most == 0 || !check_written_once(&c, target, NULL)))) return call_end(&c);

  WITH_REHEARSALS (&c, keys, source.values) {
    if ((offsets && !check_offsets(&c, offsets, keys, NULL)) ||
        !check_order(&c, keys, less, (parts){.offsets = offsets}))
      continue;
    if (offsets)
      take_tops_of_segments(&c, target, source, offsets, most, less);
    else
      take_top(&c, target, source, less);
  }
  return call_end(&c);
}
