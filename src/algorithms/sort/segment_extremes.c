// The position of the smallest or the largest element of each segment.
#include "algorithms/parts/compare.h"
#include "algorithms/segments.h"
#include "algorithms/sort/sort.h"
#include "call/entry/ordinary.h"
#include "checking/preconditions/preconditions.h"

#include <string.h>

// A number's rank is an unsigned integer in the same order. Flipping its bits reverses that.
IMPEL_STRUCT(ranked, {
  uint64_t rank;
  int64_t position;
});

IMPEL_MAP_WITH(ranked, rank_integer, (uint64_t flips;), (uint64_t number, int64_t position), {
  return (ranked){number ^ env.flips, position};
});
IMPEL_MAP_WITH(ranked, rank_real, (uint64_t flips;), (double number, int64_t position), {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  const uint64_t sign = (uint64_t)1 << 63, rank = number != number ? UINT64_MAX : number < 0 ? ~bits : bits | sign;
  return (ranked){rank ^ env.flips, position};
});
IMPEL_OP(ranked, lower_rank, (ranked a, ranked b), { return b.rank < a.rank ? b : a; });
IMPEL_MAP(int64_t, position_of_ranked, (ranked best), { return best.position; });

static void fold_ranks(call *c, view *out, view *numbers, view *offsets, bool largest) {
  const uint64_t flips = largest ? UINT64_MAX : 0, sign = (uint64_t)type_is_signed(numbers->type) << 63;
  const function *rank = type_is_float(numbers->type) ? LIBRARY_FUNCTION_WITH(c, rank_real, flips)
                                                      : LIBRARY_FUNCTION_WITH(c, rank_integer, flips ^ sign);
  ranked *none = call_memory(c, sizeof *none);
  if (none) *none = (ranked){0, numbers->length};
  RUN(c, reduce_segments, .out = view_mapped_output(c, LIBRARY_FUNCTION(c, position_of_ranked), out),
      .in = VIEW_OF(c, rank, numbers, view_sequence(c, 0, 1, numbers->length)), .offsets = offsets,
      .op = LIBRARY_FUNCTION(c, lower_rank), .empty = none);
}

// No operator can be made of any other order, so the segments are sorted. In a descending sort NaNs would come last.
static void sort_segments(call *c, view *out, view *in, view *offsets, const function *less, bool largest) {
  const int64_t count = out->length, length = in->length;
  view *begins = view_slice(c, offsets, 0, count), *ends = view_slice(c, offsets, 1, count + 1);
  view *is_filled = VIEW_OF(c, builtin_function(c, FUNCTION_LESS, INDEX_TYPE), begins, ends);
  view *best = NULL;
  if (largest) { // the last of a stable sort of the reversed segments is the first largest
    view *mirrored =
        VIEW_OF(c, builtin_function(c, FUNCTION_MINUS, INDEX_TYPE), view_sequence(c, length, 0, count + 1), offsets);
    const rows source = {view_reversed(c, in), view_sequence(c, length - 1, -1, length)};
    view *order =
        sorted_copy(c, &(sorting){source, view_reversed(c, mirrored), less, .drops_keys = true}, NO_WORKSPACE).values;
    best = view_permute(c, view_reversed(c, order), begins);
  } else {
    const rows source = {in, view_sequence(c, 0, 1, length)};
    best = view_permute(c, sorted_copy(c, &(sorting){source, offsets, less, .drops_keys = true}, NO_WORKSPACE).values,
                        begins);
  }
  assign(c, out, view_sequence(c, length, 0, count));
  RUN(c, copy, .out = view_as(c, out, INDEX_TYPE, ""), .in = best, .mask = is_filled);
}

static impel_status find_in_segments(const char *name, bool largest, const impel_range *positions,
                                     const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES(LESS) | TAKES(SEGMENTS));
  view *source = open_input(&c, in, 1), *offsets = open_offsets(&c);
  if (!offsets)
    REFUSE(&c, ARGUMENT, "%s can size itself only with `.segments`. Pass the address of a size_t.",
           argument_text(&c, 0));
  if (!offsets) return call_end(&c);
  view *out = open_output_for(&c, positions, 0, offsets->length - 1, INDEX_TYPE);
  check_holds_count(&c, out, source->length);
  const function *less = open_less_between(&c, &source, &source);
  if (!call_start(&c) || out->length == 0) return call_end(&c);
  WITH_REHEARSALS (&c, source) {
    if (!check_offsets(&c, offsets, source, NULL) || !check_order(&c, source, less, (parts){.offsets = offsets}))
      continue;
    if (!less->user && type_is_number(source->type) && source->type->size <= sizeof(uint64_t))
      fold_ranks(&c, out, source, offsets, largest);
    else
      sort_segments(&c, out, source, offsets, less, largest);
  }
  return call_end(&c);
}

static bool is_for_one_position(const impel_range *positions, const impel_options *options) {
  const bool has_segments =
      options && HOLDS(options, segments) && (options->segments.node_count || options->segments.status);
  return !has_segments && !new_output_variable(positions);
}

impel_status impel_min_element_into(const impel_range *positions, const impel_range *in, const impel_options *options) {
  if (is_for_one_position(positions, options))
    return (impel_min_element)(impel_answer_address(positions, IMPEL_KIND_UINT64), in, options);
  return find_in_segments("impel_min_element", false, positions, in, options);
}

impel_status impel_max_element_into(const impel_range *positions, const impel_range *in, const impel_options *options) {
  if (is_for_one_position(positions, options))
    return (impel_max_element)(impel_answer_address(positions, IMPEL_KIND_UINT64), in, options);
  return find_in_segments("impel_max_element", true, positions, in, options);
}
