// The position of the smallest or the largest element of each segment, or of each line along an axis.
#include "algorithms/axes.h"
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

static bool has_ranks(const impel_type *type) { return type_is_number(type) && type->size <= sizeof(uint64_t); }

static view *with_ranks(call *c, view *numbers, view *positions, bool largest) {
  const uint64_t flips = largest ? UINT64_MAX : 0, sign = (uint64_t)type_is_signed(numbers->type) << 63;
  const function *rank = type_is_float(numbers->type) ? LIBRARY_FUNCTION_WITH(c, rank_real, flips)
                                                      : LIBRARY_FUNCTION_WITH(c, rank_integer, flips ^ sign);
  return VIEW_OF(c, rank, numbers, positions);
}

// ---- Segments

static void fold_ranks(call *c, view *out, view *numbers, view *offsets, bool largest) {
  ranked *none = call_memory(c, sizeof *none);
  if (none) *none = (ranked){0, numbers->length};
  RUN(c, reduce_segments, .out = view_mapped_output(c, LIBRARY_FUNCTION(c, position_of_ranked), out),
      .in = with_ranks(c, numbers, view_sequence(c, 0, 1, numbers->length), largest), .offsets = offsets,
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
    if (!less->user && has_ranks(source->type))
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

// ---- Lines

// A rank of 32 bits shares one word with its index. The built-in minimum of those is several times faster.
IMPEL_MAP_WITH(uint64_t, pack_integer, (uint32_t flips;), (uint32_t number, int64_t index),
               { return (uint64_t)(number ^ env.flips) << 32 | (uint64_t)index; });
IMPEL_MAP_WITH(uint64_t, pack_real, (uint32_t flips;), (float number, int64_t index), {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  const uint32_t sign = (uint32_t)1 << 31, rank = number != number ? UINT32_MAX : number < 0 ? ~bits : bits | sign;
  return (uint64_t)(rank ^ env.flips) << 32 | (uint64_t)index;
});
IMPEL_MAP(int64_t, index_of_packed, (uint64_t best), { return (uint32_t)best; });
IMPEL_MAP(int64_t, magnitude, (int64_t index), { return index < 0 ? -index : index; });

static void find_in_each_line(call *c, view *out, view *in, axis_cut *cut, bool largest) {
  // The extreme of the pairs (element, index) has the first of equal elements, if the largest has its index negated.
  const int64_t step = largest && !has_ranks(in->type) ? -1 : 1;
  const grid_layout along = {3, {cut->outer, cut->length, cut->inner}, {0, 1, 0}, 0};
  view *indices = view_laid_out(c, view_sequence(c, 0, step, cut->length), &along);
  if (!has_ranks(in->type)) {
    view *pairs = view_pair(c, in, indices);
    out = view_pair(c, view_discard(c, in->type, out->length),
                    view_mapped_output(c, LIBRARY_FUNCTION(c, magnitude), out));
    reduce_lines(c, out, pairs, builtin_function(c, largest ? FUNCTION_MAX : FUNCTION_MIN, pairs->type), NULL, cut);
  } else if (in->type->size > sizeof(uint32_t) || varied(c, cut->length > UINT32_MAX, 1)) {
    reduce_lines(c, view_mapped_output(c, LIBRARY_FUNCTION(c, position_of_ranked), out),
                 with_ranks(c, in, indices, largest), LIBRARY_FUNCTION(c, lower_rank), NULL, cut);
  } else {
    const uint32_t flips = largest ? UINT32_MAX : 0, sign = (uint32_t)type_is_signed(in->type) << 31;
    const function *pack = type_is_float(in->type) ? LIBRARY_FUNCTION_WITH(c, pack_real, flips)
                                                   : LIBRARY_FUNCTION_WITH(c, pack_integer, flips ^ sign);
    reduce_lines(c, view_mapped_output(c, LIBRARY_FUNCTION(c, index_of_packed), out), VIEW_OF(c, pack, in, indices),
                 builtin_function(c, FUNCTION_MIN, pack->result), NULL, cut);
  }
}

static impel_status find_in_lines(const char *name, bool largest, const impel_range *indices, const impel_range *in,
                                  const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES(AXIS));
  view *source = open_input(&c, in, 1);
  if (!CALL_HAS(&c, AXIS)) source->shape = NULL;
  axis_cut *cut = open_axis(&c, source);
  if (!cut) return call_end(&c);
  view *out = open_output(&c, indices, 0, line_count(cut));
  check_result_shape(&c, out, source, 1);
  check_holds_count(&c, out, cut->length - 1);
  builtin_function(&c, FUNCTION_LESS, source->type);
  if (cut->length == 0 && out->length > 0) REFUSE(&c, ARGUMENT, "the axis is empty, so it has no extreme.");
  if (!call_start(&c) || out->length == 0) return call_end(&c);
  WITH_REHEARSALS (&c, source) find_in_each_line(&c, out, source, cut, largest);
  return call_end(&c);
}

impel_status(impel_argmin)(const impel_range *indices, const impel_range *in, const impel_options *options) {
  return find_in_lines("impel_argmin", false, indices, in, options);
}

impel_status(impel_argmax)(const impel_range *indices, const impel_range *in, const impel_options *options) {
  return find_in_lines("impel_argmax", true, indices, in, options);
}
