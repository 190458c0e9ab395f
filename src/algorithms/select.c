#include "algorithms/compare.h"
#include "algorithms/short_calls.h"

IMPEL_MAP(bool, is_true, (bool flag), { return flag; });

impel_function impel_is_true_function(void) { return is_true; }

// In all these calls the output comes first, the count second and the input third.
static view *open_selection(call *c, const impel_range *out, const view *source) {
  view *room = view_as(c, open_room(c, out, 0, source->length), source->type, "the input");
  allow_in_place(c, 0, 2);
  allow_in_place(c, 0, OPTION_KEYS);
  return room;
}

// `rejected` may be null.
static int64_t select_into(call *c, view *kept, view *rejected, size_t *count, view *source, view *flags) {
  int64_t total = 0;
  if (source->length > 0)
    RUN(c, select, .out = kept, .rejected = rejected, .count = &total, .in = source, .keep = flags);
  if (call_is_ok(c)) *count = (size_t)total;
  return total;
}

static impel_status filter(const char *name, bool keeps_true, const impel_range *out, size_t *count,
                           const impel_range *in, const impel_function *predicate, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES(KEYS));
  allow_limit(&c);
  view *source = open_input(&c, in, 2);
  OPEN_ANSWER(&c, count, 1);
  view *room = open_selection(&c, out, source);
  view *flags = open_test(&c, source, predicate, 3);
  allow_pieces(&c, source->length, (size_t)source->length * source->type->size);
  leave_answer_to_engine(&c, count, source->length);
  if (call_start(&c))
    check_room(&c, room, select_into(&c, room, NULL, count, source, keeps_true ? flags : negation(&c, flags)));
  return call_end(&c);
}

impel_status(impel_copy_if)(const impel_range *out, size_t *count, const impel_range *in,
                            const impel_function *predicate, const impel_options *options) {
  impel_status status;
  if (try_short_copy_if(&status, out, count, in, predicate, options)) return status;
  return filter("impel_copy_if", true, out, count, in, predicate, options);
}

impel_status(impel_remove_if)(const impel_range *out, size_t *count, const impel_range *in,
                              const impel_function *predicate, const impel_options *options) {
  return filter("impel_remove_if", false, out, count, in, predicate, options);
}

impel_status(impel_remove)(const impel_range *out, size_t *count, const impel_range *in, const impel_value *value,
                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_remove", options, TAKES(EQUAL));
  allow_limit(&c);
  view *source = open_input(&c, in, 2);
  OPEN_ANSWER(&c, count, 1);
  view *room = open_selection(&c, out, source);
  const wanted_value unwanted = open_wanted(&c, source, value, 3);
  leave_answer_to_engine(&c, count, source->length);
  if (call_start(&c))
    check_room(&c, room, select_into(&c, room, NULL, count, source, negation(&c, matches(&c, source, &unwanted))));
  return call_end(&c);
}

// The rejected elements wait in scratch until the kept ones are counted. Large elements cannot be selected over
// themselves without a copy, so there the kept ones wait too, and the two kinds fill the scratch from its two ends.
static void partition(call *c, view *room, size_t *count, view *source, view *flags) {
  const int64_t length = source->length;
  const bool all_wait = c->works_in_place && source->type->size > MAX_SORTED_BYTES;
  view *waiting = view_scratch(c, source->type, length), *rejected = all_wait ? view_reversed(c, waiting) : waiting;
  const int64_t kept = select_into(c, all_wait ? waiting : room, rejected, count, source, flags);
  assign(c, view_slice(c, room, kept, length), view_slice(c, rejected, 0, length - kept));
  if (all_wait) assign(c, room, view_slice(c, waiting, 0, kept));
}

impel_status(impel_partition)(const impel_range *out, size_t *count, const impel_range *in,
                              const impel_function *predicate, const impel_options *options) {
  call c;
  call_begin(&c, "impel_partition", options, TAKES(KEYS));
  view *source = open_input(&c, in, 2);
  OPEN_ANSWER(&c, count, 1);
  view *room = open_selection(&c, out, source);
  view *flags = open_test(&c, source, predicate, 3);
  if (check_room(&c, room, source->length) && call_start(&c)) partition(&c, room, count, source, flags);
  return call_end(&c);
}

impel_status(impel_partition_copy)(const impel_range *kept, const impel_range *rejected, size_t *count,
                                   const impel_range *in, const impel_function *predicate,
                                   const impel_options *options) {
  call c;
  call_begin(&c, "impel_partition_copy", options, TAKES(KEYS));
  view *source = open_input(&c, in, 3);
  view *first = view_as(&c, open_room(&c, kept, 0, source->length), source->type, "the input");
  view *second = view_as(&c, open_room(&c, rejected, 1, source->length), source->type, "the input");
  OPEN_ANSWER(&c, count, 2);
  view *flags = open_test(&c, source, predicate, 4);
  allow_in_place(&c, 0, 3);
  allow_in_place(&c, 1, 3);
  if (call_start(&c)) {
    const int64_t total = select_into(&c, first, second, count, source, flags);
    check_room(&c, first, total);
    check_room(&c, second, source->length - total);
  }
  return call_end(&c);
}
