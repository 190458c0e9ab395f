#include "algorithms/axes.h"
#include "algorithms/exact_sum.h"
#include "algorithms/parts/compare.h"
#include "algorithms/segments.h"
#include "checking/preconditions/preconditions.h"

#define NEEDS_INIT \
  "and the operator has no value of its own to start from. Give one with `.init = impel_value(T, ...)`."

static void reduce_whole(call *c, const impel_range *result, view *in) {
  view *target = open_result(c, result, 0);
  const function *op = open_op(c, in->type, target->type);
  in = view_as(c, in, op->result, "the accumulator");
  const bool may_be_empty = in->length == 0 || in->limit;
  const void *empty = may_be_empty ? open_start(c, op, target->type) : NULL;
  target = view_as(c, target, op->result, "the accumulator");
  const void *init = open_init(c, op->result);

  allow_chunked_fold(c, in->length, op);
  if (!call_start(c) || !check_operator(c, in, op, init, WHOLE_RANGE)) return;

  if (may_be_empty && !empty)
    REFUSE(c, ARGUMENT, "%s %s empty, " NEEDS_INIT, argument_text(c, 1), in->length == 0 ? "is" : "may be");
  RUN(c, reduce, .result = target, .in = in, .op = op, .init = init, .empty = empty);
}

static void reduce_segments(call *c, const impel_range *result, view *in) {
  view *offsets = open_offsets(c);
  view *out = open_output(c, result, 0, offsets->length - 1);
  const function *op = open_op(c, in->type, out->type);
  const void *empty = open_start(c, op, out->type);
  in = view_as(c, in, op->result, "the accumulator");
  out = view_as(c, out, op->result, "the accumulator");
  const void *init = open_init(c, op->result);

  if (!call_start(c) || out->length == 0) return;
  const bool checks_first = !checks_offsets_on_the_way(c, in);
  const char *why_not_empty = empty ? NULL : NEEDS_INIT;
  WITH_REHEARSALS (c, in) {
    if (checks_first &&
        !(check_offsets(c, offsets, in, why_not_empty) && check_operator(c, in, op, init, (parts){.offsets = offsets})))
      continue;
    const view *are_valid = checks_first ? NULL : view_scalar(c, INDEX_TYPE);
    RUN(c, reduce_segments, out, in, offsets, op, init, empty, are_valid);
    if (are_valid && !fetch_scalar(c, are_valid)) check_offsets(c, offsets, in, why_not_empty);
  }
}

impel_status(impel_reduce)(const impel_range *result, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_reduce", options, TAKES(OP) | TAKES(INIT) | TAKES(SEGMENTS) | TAKES(AXIS) | TAKES_LIMIT);
  view *source = open_input(&c, in, 1);
  if (CALL_HAS(&c, AXIS))
    reduce_along_axis(&c, result, source);
  else if (sums_exactly(&c))
    exact_reduce_call(&c, result, source);
  else
    (CALL_HAS(&c, SEGMENTS) ? reduce_segments : reduce_whole)(&c, result, source);
  return call_end(&c);
}

static void count_true(call *c, view *count, view *flags) {
  static const uint64_t none = 0;
  WITH_REHEARSALS (c, flags) {
    const impel_type *counter = type_of_positions(flags->length);
    RUN(c, reduce, .result = view_as(c, count, counter, ""), .in = view_as(c, flags, counter, ""),
        .op = builtin_function(c, FUNCTION_PLUS, counter), .empty = &none);
  }
}

impel_status(impel_count)(size_t *count, const impel_range *in, const impel_value *value,
                          const impel_options *options) {
  call c;
  call_begin(&c, "impel_count", options, TAKES(EQUAL) | TAKES_LIMIT);
  view *total = open_count(&c, count, 0);
  view *source = open_input(&c, in, 1);
  const wanted_value wanted = open_wanted(&c, source, value, 2);
  allow_chunks(&c, source->length, 0);
  if (call_start(&c)) count_true(&c, total, matches(&c, source, &wanted));
  return call_end(&c);
}

impel_status(impel_count_if)(size_t *count, const impel_range *in, const impel_function *predicate,
                             const impel_options *options) {
  call c;
  call_begin(&c, "impel_count_if", options, TAKES_LIMIT);
  view *total = open_count(&c, count, 0);
  view *flags = open_test(&c, open_input(&c, in, 1), predicate, 2);
  allow_chunks(&c, flags->length, 0);
  if (call_start(&c)) count_true(&c, total, flags);
  return call_end(&c);
}

// Either of `smallest` and `largest` may be null.
static impel_status find_extremes(call *c, view *smallest, view *largest, const impel_range *in, int argument) {
  view *source = open_input(c, in, argument);
  const function *less = open_less_between(c, &source, &source);
  if (!call_start(c) || !check_order(c, source, less, WHOLE_RANGE)) return call_end(c);
  WITH_REHEARSALS (c, source) {
    if (smallest) RUN(c, extreme, .position = smallest, .in = source, .less = less);
    if (largest) RUN(c, extreme, .position = largest, .in = source, .less = less, .largest = true);
  }
  return call_end(c);
}

impel_status(impel_min_element)(size_t *position, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_min_element", options, TAKES(LESS));
  return find_extremes(&c, open_count(&c, position, 0), NULL, in, 1);
}

impel_status(impel_max_element)(size_t *position, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_max_element", options, TAKES(LESS));
  return find_extremes(&c, NULL, open_count(&c, position, 0), in, 1);
}

impel_status(impel_minmax_element)(size_t *smallest, size_t *largest, const impel_range *in,
                                   const impel_options *options) {
  call c;
  call_begin(&c, "impel_minmax_element", options, TAKES(LESS));
  view *low = open_count(&c, smallest, 0), *high = open_count(&c, largest, 1);
  return find_extremes(&c, low, high, in, 2);
}
