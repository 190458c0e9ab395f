#include "algorithms/segments.h"

#include "range/range.h"

view *open_offsets(call *c) {
  if (!CALL_HAS(c, SEGMENTS)) return NULL;
  view *offsets = open_input(c, &c->options->segments, OPTION_SEGMENTS);
  if (!type_is_index(offsets->type))
    REFUSE(c, TYPE, "the elements of %s are %s, but offsets are integers of up to 64 bits.",
           argument_text(c, OPTION_SEGMENTS), offsets->type->name);
  if (offsets->length == 0)
    REFUSE(c, BOUNDS, "%s is empty. It needs one more offset than there are segments.",
           argument_text(c, OPTION_SEGMENTS));
  return view_as(c, offsets, INDEX_TYPE, "an offset");
}

IMPEL_MAP_WITH(bool, is_bad_segment, (int64_t limit, shortest;), (int64_t begin, int64_t end),
               { return begin < 0 || end > env.limit || end < begin || end - begin < env.shortest; });

bool check_offsets(call *c, view *offsets, const view *data, const char *why_not_empty) {
  const int64_t count = offsets->length - 1;
  const function *is_bad = LIBRARY_FUNCTION_WITH(c, is_bad_segment, data->length, why_not_empty != NULL);
  const long long bad =
      first_true(c, VIEW_OF(c, is_bad, view_slice(c, offsets, 0, count), view_slice(c, offsets, 1, count + 1)));
  if (bad == count || !call_is_ok(c)) return call_is_ok(c);

  const long long begin = fetch_integer(c, offsets, bad), end = fetch_integer(c, offsets, bad + 1);
  const char *name = argument_text(c, OPTION_SEGMENTS);
  if (begin < 0)
    return REFUSE(c, BOUNDS, "in %s, segment %lld starts at %lld. Offsets are 0 or more.", name, bad, begin);
  if (end < begin)
    return REFUSE(c, BOUNDS,
                  "in %s, segment %lld ends before it starts: from %lld to %lld. Offsets ascend; impel_offsets makes "
                  "them from lengths.",
                  name, bad, begin, end);
  if (end > data->length)
    return REFUSE(c, BOUNDS, "in %s, segment %lld ends at %lld, but %s has %lld elements.", name, bad, end,
                  argument_text(c, data->argument), (long long)data->length);
  return REFUSE(c, ARGUMENT, "in %s, segment %lld is empty, %s", name, bad, why_not_empty);
}

IMPEL_MAP_WITH(bool, leaves_a_gap, (int64_t last, length;), (int64_t segment, int64_t begin, int64_t end), {
  return (end < begin) | ((segment == 0) & (begin != 0)) | ((segment == env.last) & (end != env.length));
});

bool offsets_cover(call *c, view *offsets, const view *data) {
  const int64_t count = offsets->length - 1;
  const function *has_gap = LIBRARY_FUNCTION_WITH(c, leaves_a_gap, count - 1, data->length);
  view *begins = view_slice(c, offsets, 0, count), *ends = view_slice(c, offsets, 1, count + 1);
  return count > 0 && first_true(c, VIEW_OF(c, has_gap, view_sequence(c, 0, 1, count), begins, ends)) == count;
}

IMPEL_MAP_WITH(int64_t, distance_from, (int64_t origin;), (int64_t position), { return position - env.origin; });

view *counted_from(call *c, view *offsets, int64_t origin) {
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, distance_from, origin), offsets);
}

view *segment_starts(call *c, view *offsets, int64_t begin, int64_t end) {
  const int64_t count = offsets->length - 1;
  view *starts = copy_of(c, view_constant(c, BOOL_TYPE, &(bool){false}, end - begin));
  view *begins = view_slice(c, offsets, 0, count), *ends = view_slice(c, offsets, 1, count + 1);
  view *marks = view_permute(c, starts, counted_from(c, begins, begin));
  view *is_filled = VIEW_OF(c, builtin_function(c, FUNCTION_LESS, INDEX_TYPE), begins, ends);
  view *truths = view_constant(c, BOOL_TYPE, &(bool){true}, count);
  RUN(c, copy, .out = marks, .in = truths, .mask = is_filled);
  return starts;
}

impel_status(impel_offsets)(const impel_range *out, const impel_range *lengths, const impel_options *options) {
  call c;
  call_begin(&c, "impel_offsets", options, 0);
  view *sizes = open_input(&c, lengths, 1);
  view *offsets = open_output(&c, out, 0, sizes->length + 1);
  check_holds_count(&c, offsets, 0);
  if (call_start(&c) && check_lengths(&c, sizes)) {
    if (!type_holds(offsets->type, INDEX_TYPE) && sizes->length > 0) {
      const view *total = view_scalar(&c, INDEX_TYPE);
      RUN(&c, reduce, .result = total, .in = view_as(&c, sizes, INDEX_TYPE, ""),
          .op = builtin_function(&c, FUNCTION_PLUS, INDEX_TYPE));
      check_holds_count(&c, offsets, fetch_scalar(&c, total));
    }
    running_total(&c, view_slice(&c, offsets, 1, offsets->length), sizes);
    assign(&c, offsets, view_sequence(&c, 0, 0, 1));
  }
  return call_end(&c);
}

IMPEL_MAP_WITH(impel_span, segment_of, (impel_span values;), (int64_t begin, int64_t end),
               { return impel_subspan(env.values, begin, end); });
IMPEL_MAP_WITH(impel_writable_span, writable_segment_of, (impel_writable_span values;), (int64_t begin, int64_t end),
               { return impel_subspan(env.values, begin, end); });

static impel_range map_segments(impel_function cut, const impel_range *values, const impel_range *offsets) {
  if (range_error(values) || range_error(offsets)) return *range_error(range_error(values) ? values : offsets);
  const size_t length = impel_length(*offsets);
  if (!type_is_index(impel_element_type(*offsets)))
    return range_failed(IMPEL_ERROR_TYPE,
                        "has offsets of type %s, and they must be integers of up to 64 bits. The values come first.",
                        impel_element_type(*offsets)->name);
  if (length == 0)
    return range_failed(IMPEL_ERROR_BOUNDS, "has no offsets. It needs one more than there are segments.");
  return impel_map(cut, impel_slice(*offsets, 0, length - 1), impel_slice(*offsets, 1, length));
}

impel_range impel_segments(impel_range values, impel_range offsets) {
  return map_segments(impel_bind(segment_of, impel_span_of(values)), &values, &offsets);
}

impel_range impel_writable_segments(impel_range values, impel_range offsets) {
  return map_segments(impel_bind(writable_segment_of, impel_writable_span_of(values)), &values, &offsets);
}
