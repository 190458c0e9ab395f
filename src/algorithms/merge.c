#include "algorithms/parts/compare.h"
#include "checking/preconditions/preconditions.h"

static bool start_on_sorted(call *c, view *first, view *second, const function *less) {
  return call_start(c) && check_sorted(c, first, less, "the first input") &&
         check_sorted(c, second, less, "the second input");
}

static void run_merge(call *c, view *out, view *count, view *first, view *second, const function *less,
                      merge_rule rule) {
  if (first->length + second->length > 0)
    RUN(c, merge, .out = out, .count = count, .first = first, .second = second, .less = less, .rule = rule);
  else if (count)
    scalar_set_integer(c, count, 0);
}

// `count` is null for a plain merge, whose inputs then come one argument earlier.
static impel_status combine(const char *name, merge_rule rule, const impel_range *out, size_t *count,
                            const impel_range *first, const impel_range *second, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES_ORDER);
  const int argument = rule == MERGE_ALL ? 1 : 2;
  view *left = open_input(&c, first, argument), *right = open_input(&c, second, argument + 1);
  const impel_type *wider = type_holds(left->type, right->type)   ? left->type
                            : type_holds(right->type, left->type) ? right->type
                                                                  : NULL;
  if (!wider && new_output_variable(out))
    REFUSE(&c, TYPE, "%s is to size itself, but the inputs hold %s and %s. Cast them to one type.",
           argument_text(&c, 0), left->type->name, right->type->name);
  view *room = (rule == MERGE_ALL ? open_output_for : open_room_for)(&c, out, 0, left->length + right->length,
                                                                     wider ? wider : left->type);
  view *total = rule == MERGE_ALL ? NULL : open_count(&c, count, 1);

  const function *less = open_less(&c, wider ? wider : room->type);
  left = view_as_compared(&c, left, less);
  right = view_as_compared(&c, right, less);
  room = view_as(&c, room, left->type, "the input");
  if (start_on_sorted(&c, left, right, less)) run_merge(&c, room, total, left, right, less, rule);
  if (total) check_room_for_count(&c, room, total, left->length + right->length);
  return call_end(&c);
}

impel_status(impel_merge)(const impel_range *out, const impel_range *first, const impel_range *second,
                          const impel_options *options) {
  return combine("impel_merge", MERGE_ALL, out, NULL, first, second, options);
}

impel_status(impel_set_union)(const impel_range *out, size_t *count, const impel_range *first,
                              const impel_range *second, const impel_options *options) {
  return combine("impel_set_union", MERGE_UNION, out, count, first, second, options);
}

impel_status(impel_set_intersection)(const impel_range *out, size_t *count, const impel_range *first,
                                     const impel_range *second, const impel_options *options) {
  return combine("impel_set_intersection", MERGE_INTERSECTION, out, count, first, second, options);
}

impel_status(impel_set_difference)(const impel_range *out, size_t *count, const impel_range *first,
                                   const impel_range *second, const impel_options *options) {
  return combine("impel_set_difference", MERGE_DIFFERENCE, out, count, first, second, options);
}

impel_status(impel_set_symmetric_difference)(const impel_range *out, size_t *count, const impel_range *first,
                                             const impel_range *second, const impel_options *options) {
  return combine("impel_set_symmetric_difference", MERGE_SYMMETRIC_DIFFERENCE, out, count, first, second, options);
}

impel_status(impel_includes)(bool *truth, const impel_range *first, const impel_range *second,
                             const impel_options *options) {
  call c;
  call_begin(&c, "impel_includes", options, TAKES_ORDER);
  view *result = open_truth(&c, truth, 0);
  view *whole = open_input(&c, first, 1), *part = open_input(&c, second, 2);
  const function *less = open_less_between(&c, &whole, &part);
  view *missing = view_scalar(&c, INDEX_TYPE);
  if (start_on_sorted(&c, whole, part, less))
    run_merge(&c, view_discard(&c, part->type, 0), missing, part, whole, less, MERGE_DIFFERENCE);
  scalar_set(&c, result, &(bool){fetch_scalar(&c, missing) == 0});
  return call_end(&c);
}
