#include "algorithms/compare.h"
#include "algorithms/exact_sum.h"
#include "algorithms/groups/grouping.h"
#include "algorithms/stored.h"
#include "checking/preconditions/preconditions.h"

// Both calls by key have these arguments.
static impel_status reduce_by_key(call *c, const impel_range *out_keys, const impel_range *out_values, size_t *count,
                                  const impel_range *keys, const impel_range *values, bool sorts_first) {
  view *labels = open_input(c, keys, 3);
  view *data = open_input_like(c, values, 4, labels);
  view *label_room = open_room_for(c, out_keys, 0, labels->length, labels->type);
  view *total_room = open_room_for(c, out_values, 1, labels->length, folded_type(c, data->type));
  view *run_count = open_count(c, count, 2);
  const function *op = sums_exactly(c) ? NULL : open_op(c, data->type, total_room->type);
  const function *equal = open_equal(c, labels->type);
  const function *less = sorts_first ? open_less(c, labels->type) : NULL;
  labels = view_as_compared(c, labels, equal);
  if (op) data = view_as(c, data, op->result, "the accumulator");
  label_room = view_as(c, label_room, labels->type, "a key");
  if (op) total_room = view_as(c, total_room, op->result, "the accumulator");
  if (!op) open_exact_sums(c, total_room, data);
  allow_in_place(c, 0, 3);
  allow_in_place(c, 1, 4);
  refuse_lossy_move(c, label_room, labels);

  if (!call_start(c) || (less && !check_order(c, labels, less, WHOLE_RANGE))) return call_end(c);
  WITH_REHEARSALS (c, labels, data) {
    const int64_t most =
        reduce_groups(c, &(grouping){{label_room, total_room}, {labels, data}, run_count, equal, less, op});
    check_room_for_count(c, label_room, run_count, most);
    check_room_for_count(c, total_room, run_count, most);
  }
  return call_end(c);
}

impel_status(impel_reduce_by_key)(const impel_range *out_keys, const impel_range *out_values, size_t *count,
                                  const impel_range *keys, const impel_range *values, const impel_options *options) {
  call c;
  call_begin(&c, "impel_reduce_by_key", options, TAKES(OP) | TAKES(EQUAL));
  return reduce_by_key(&c, out_keys, out_values, count, keys, values, false);
}

impel_status(impel_reduce_by_unsorted_key)(const impel_range *out_keys, const impel_range *out_values, size_t *count,
                                           const impel_range *keys, const impel_range *values,
                                           const impel_options *options) {
  call c;
  call_begin(&c, "impel_reduce_by_unsorted_key", options, TAKES(OP) | TAKES(EQUAL) | TAKES(LESS));
  if (CALL_HAS(&c, LESS) != CALL_HAS(&c, EQUAL))
    REFUSE(&c, ARGUMENT, "`.less` brings keys together and `.equal` groups them, so give both or neither.");
  return reduce_by_key(&c, out_keys, out_values, count, keys, values, true);
}
