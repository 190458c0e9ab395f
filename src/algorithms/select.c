#include "algorithms/parts/compare.h"
#include "algorithms/parts/stored.h"

IMPEL_MAP(bool, is_true, (bool flag), { return flag; });

impel_function impel_is_true_function(void) { return is_true; }

// In all these calls the output comes first, the count second and the input third.
static view *open_selection(call *c, const impel_range *out, const view *source) {
  view *room = view_as(c, open_room_for(c, out, 0, source->length, source->type), source->type, "the input");
  allow_in_place(c, 0, 2);
  allow_in_place(c, 0, OPTION_KEYS);
  return room;
}

static void select_into(call *c, view *room, view *count, view *source, view *flags) {
  if (must_count_first(c, room, source->length)) {
    RUN(c, select, .out = view_slice(c, room, 0, 0), .count = count, .in = source, .keep = flags);
    check_room_for_count(c, room, count, source->length);
    call_await_faults(c);
  }
  RUN(c, select, .out = room, .count = count, .in = source, .keep = flags);
  check_room_for_count(c, room, count, source->length);
}

// Returns how many it kept.
static int64_t select_both(call *c, view *kept, view *rejected, view *count, view *source, view *flags) {
  RUN(c, select, .out = kept, .rejected = rejected, .count = count, .in = source, .keep = flags);
  return fetch_scalar(c, count);
}

static impel_status filter(const char *name, bool keeps_true, const impel_range *out, size_t *count,
                           const impel_range *in, const impel_function *predicate, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES(KEYS) | TAKES_LIMIT);
  view *source = open_input(&c, in, 2);
  view *total = open_count(&c, count, 1);
  view *room = open_selection(&c, out, source);
  view *flags = open_test(&c, source, predicate, 3);
  move_as_stored(&c, &room, &source);
  allow_chunks(&c, source->length, (size_t)source->length * source->type->size);
  if (call_start(&c)) select_into(&c, room, total, source, keeps_true ? flags : negation(&c, flags));
  return call_end(&c);
}

impel_status(impel_copy_if)(const impel_range *out, size_t *count, const impel_range *in,
                            const impel_function *predicate, const impel_options *options) {
  return filter("impel_copy_if", true, out, count, in, predicate, options);
}

impel_status(impel_remove_if)(const impel_range *out, size_t *count, const impel_range *in,
                              const impel_function *predicate, const impel_options *options) {
  return filter("impel_remove_if", false, out, count, in, predicate, options);
}

impel_status(impel_remove)(const impel_range *out, size_t *count, const impel_range *in, const impel_value *value,
                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_remove", options, TAKES(EQUAL) | TAKES_LIMIT);
  view *source = open_input(&c, in, 2);
  view *total = open_count(&c, count, 1);
  view *room = open_selection(&c, out, source);
  const wanted_value unwanted = open_wanted(&c, source, value, 3);
  view *moved = source;
  move_as_stored(&c, &room, &moved);
  if (call_start(&c)) select_into(&c, room, total, moved, negation(&c, matches(&c, source, &unwanted)));
  return call_end(&c);
}

// The rejected elements wait in scratch until the kept ones are counted. Large elements cannot be selected over
// themselves without a copy, so there the kept ones wait too, and the two kinds fill the scratch from its two ends.
// So they do if the test can fault, which would otherwise leave the elements half moved.
static void partition(call *c, view *room, view *count, view *source, view *flags) {
  const int64_t length = source->length;
  const bool all_wait = c->works_in_place && (source->type->size > MAX_SORTED_BYTES || view_can_fault(flags));
  view *waiting = view_scratch(c, source->type, length), *rejected = all_wait ? view_reversed(c, waiting) : waiting;
  const int64_t kept = select_both(c, all_wait ? waiting : room, rejected, count, source, flags);
  assign(c, view_slice(c, room, kept, length), view_slice(c, rejected, 0, length - kept));
  if (all_wait) assign(c, room, view_slice(c, waiting, 0, kept));
}

impel_status(impel_partition)(const impel_range *out, size_t *count, const impel_range *in,
                              const impel_function *predicate, const impel_options *options) {
  call c;
  call_begin(&c, "impel_partition", options, TAKES(KEYS));
  view *source = open_input(&c, in, 2);
  view *total = open_count(&c, count, 1);
  view *room = open_selection(&c, out, source);
  view *flags = open_test(&c, source, predicate, 3);
  move_as_stored(&c, &room, &source);
  if (check_room(&c, room, source->length) && call_start(&c))
    WITH_REHEARSALS (&c, source, room, flags) partition(&c, room, total, source, flags);
  return call_end(&c);
}

impel_status(impel_partition_copy)(const impel_range *kept, const impel_range *rejected, size_t *count,
                                   const impel_range *in, const impel_function *predicate,
                                   const impel_options *options) {
  call c;
  call_begin(&c, "impel_partition_copy", options, TAKES(KEYS));
  view *source = open_input(&c, in, 3);
  view *first = view_as(&c, open_room_for(&c, kept, 0, source->length, source->type), source->type, "the input");
  view *second = view_as(&c, open_room_for(&c, rejected, 1, source->length, source->type), source->type, "the input");
  view *total = open_count(&c, count, 2);
  view *flags = open_test(&c, source, predicate, 4);
  allow_in_place(&c, 0, 3);
  allow_in_place(&c, 1, 3);
  refuse_lossy_move(&c, first, source);
  refuse_lossy_move(&c, second, source);
  if (!call_start(&c)) return call_end(&c);
  const bool counts_first = must_count_first(&c, first, source->length) || must_count_first(&c, second, source->length);
  for (int pass = !counts_first; pass < 2; pass++) {
    const int64_t kept_count = select_both(&c, pass ? first : view_slice(&c, first, 0, 0),
                                           pass ? second : view_slice(&c, second, 0, 0), total, source, flags);
    check_room(&c, first, kept_count);
    check_room(&c, second, source->length - kept_count);
  }
  return call_end(&c);
}
