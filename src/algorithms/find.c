#include "algorithms/parts/compare.h"
#include "checking/preconditions/preconditions.h"

static impel_status end_with_first_true(call *c, view *position, view *flags) {
  RUN(c, find, .position = position, .in = flags);
  return call_end(c);
}

static impel_status end_with_position(call *c, view *position, int64_t found) {
  scalar_set_integer(c, position, found);
  return call_end(c);
}

static impel_status end_with_truth(call *c, view *truth, bool found) {
  scalar_set(c, truth, &found);
  return call_end(c);
}

impel_status(impel_find)(size_t *position, const impel_range *in, const impel_value *value,
                         const impel_options *options) {
  call c;
  call_begin(&c, "impel_find", options, TAKES(EQUAL));
  view *result = open_count(&c, position, 0);
  view *source = open_input(&c, in, 1);
  const wanted_value wanted = open_wanted(&c, source, value, 2);
  call_start(&c);
  return end_with_first_true(&c, result, matches(&c, source, &wanted));
}

// Starts a call whose arguments go on with (in, predicate), and returns the predicate's flags.
static view *start_test(call *c, const impel_range *in, const impel_function *predicate) {
  view *flags = open_test(c, open_input(c, in, 1), predicate, 2);
  call_start(c);
  return flags;
}

static bool any_true(call *c, view *flags) { return first_true(c, flags) < flags->length; }

impel_status(impel_find_if)(size_t *position, const impel_range *in, const impel_function *predicate,
                            const impel_options *options) {
  call c;
  call_begin(&c, "impel_find_if", options, 0);
  view *result = open_count(&c, position, 0);
  view *flags = start_test(&c, in, predicate);
  return end_with_first_true(&c, result, flags);
}

impel_status(impel_any_of)(bool *truth, const impel_range *in, const impel_function *predicate,
                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_any_of", options, 0);
  view *result = open_truth(&c, truth, 0);
  view *flags = start_test(&c, in, predicate);
  return end_with_truth(&c, result, any_true(&c, flags));
}

impel_status(impel_all_of)(bool *truth, const impel_range *in, const impel_function *predicate,
                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_all_of", options, 0);
  view *result = open_truth(&c, truth, 0);
  view *flags = start_test(&c, in, predicate);
  return end_with_truth(&c, result, !any_true(&c, negation(&c, flags)));
}

impel_status(impel_none_of)(bool *truth, const impel_range *in, const impel_function *predicate,
                            const impel_options *options) {
  call c;
  call_begin(&c, "impel_none_of", options, 0);
  view *result = open_truth(&c, truth, 0);
  view *flags = start_test(&c, in, predicate);
  return end_with_truth(&c, result, !any_true(&c, flags));
}

impel_status(impel_is_partitioned)(bool *truth, const impel_range *in, const impel_function *predicate,
                                   const impel_options *options) {
  call c;
  call_begin(&c, "impel_is_partitioned", options, 0);
  view *result = open_truth(&c, truth, 0);
  view *flags = start_test(&c, in, predicate);
  const int64_t first_false = first_true(&c, negation(&c, flags));
  return end_with_truth(&c, result, !any_true(&c, view_slice(&c, flags, first_false, flags->length)));
}

static int64_t first_difference(call *c, view *first, view *second, bool needs_one_length) {
  const function *equal = open_equal_between(c, &first, &second);
  const int64_t shared = first->length < second->length ? first->length : second->length;
  if (!call_start(c) || (needs_one_length && first->length != second->length)) return -1;
  return first_true(c,
                    negation(c, VIEW_OF(c, equal, view_slice(c, first, 0, shared), view_slice(c, second, 0, shared))));
}

impel_status(impel_mismatch)(size_t *position, const impel_range *first, const impel_range *second,
                             const impel_options *options) {
  call c;
  call_begin(&c, "impel_mismatch", options, TAKES(EQUAL));
  view *result = open_count(&c, position, 0);
  view *one = open_input(&c, first, 1), *other = open_input(&c, second, 2);
  require_one_shape(&c);
  return end_with_position(&c, result, first_difference(&c, one, other, false));
}

impel_status(impel_equal)(bool *truth, const impel_range *first, const impel_range *second,
                          const impel_options *options) {
  call c;
  call_begin(&c, "impel_equal", options, TAKES(EQUAL));
  view *result = open_truth(&c, truth, 0);
  view *one = open_input(&c, first, 1), *other = open_input(&c, second, 2);
  require_one_shape(&c);
  return end_with_truth(&c, result, first_difference(&c, one, other, true) == one->length);
}

static int64_t sorted_length(call *c, view *source) {
  const function *less = open_less_between(c, &source, &source);
  return call_start(c) && check_order(c, source, less, WHOLE_RANGE) ? first_out_of_order(c, source, less) : 0;
}

impel_status(impel_is_sorted_until)(size_t *position, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_is_sorted_until", options, TAKES_ORDER);
  view *result = open_count(&c, position, 0);
  return end_with_position(&c, result, sorted_length(&c, open_input(&c, in, 1)));
}

impel_status(impel_is_sorted)(bool *truth, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_is_sorted", options, TAKES_ORDER);
  view *result = open_truth(&c, truth, 0);
  view *source = open_input(&c, in, 1);
  return end_with_truth(&c, result, sorted_length(&c, source) == source->length);
}
