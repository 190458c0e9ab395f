#include "algorithms/exact_sum.h"
#include "algorithms/groups/chunked_grouping.h"
#include "algorithms/parts/compare.h"
#include "algorithms/parts/stored.h"
#include "checking/preconditions/preconditions.h"

static void check_rooms(call *c, const grouping *what, int64_t most) {
  check_room_for_count(c, what->out.keys, what->count, most);
  if (what->out.values) check_room_for_count(c, what->out.values, what->count, most);
}

static void group_into_rooms(call *c, const grouping *what) {
  int64_t (*const reduce)(call *, const grouping *) = call_is_chunked(c) ? reduce_groups_in_chunks : reduce_groups;
  const int64_t length = what->in.keys->length;
  if (must_count_first(c, what->out.keys, length) || must_count_first(c, what->out.values, length)) {
    grouping with_no_room = *what;
    with_no_room.out = first_rows(c, what->out, 0);
    check_rooms(c, what, reduce(c, &with_no_room));
    call_await_faults(c);
  }
  check_rooms(c, what, reduce(c, what));
}

static impel_status run_grouping(call *c, const grouping *what) {
  view *keys = what->in.keys;
  allow_chunked_grouping(c, what);
  if (!call_start(c) || (what->less && !check_order(c, keys, what->less, WHOLE_RANGE))) return call_end(c);
  if (call_is_chunked(c)) {
    reserve_rooms(c, what->out, keys->length);
    group_into_rooms(c, what);
  } else {
    WITH_REHEARSALS (c, keys, what->in.values) group_into_rooms(c, what);
  }
  return call_end(c);
}

static void require_both_tests(call *c) {
  if (CALL_HAS(c, LESS) != CALL_HAS(c, EQUAL))
    REFUSE(c, ARGUMENT, "`.less` brings keys together and `.equal` groups them, so give both or neither.");
}

// An output that sizes itself waits until hash tables have made the rows fewer. A plan for chunks counts on the worst.
static view *open_room_for_groups(call *c, const impel_range *range, int argument, int64_t most,
                                  const impel_type *type) {
  if (!new_output_variable(range)) return open_room(c, range, argument, most);
  c->new_output_bytes += (size_t)most * type->size;
  return open_room_for(c, range, argument, INT64_MAX, type);
}

// Both calls by key have these arguments.
static impel_status reduce_by_key(call *c, const impel_range *out_keys, const impel_range *out_values, size_t *count,
                                  const impel_range *keys, const impel_range *values, bool sorts_first) {
  view *labels = open_input(c, keys, 3);
  view *data = open_input_like(c, values, 4, labels);
  view *label_room = open_room_for_groups(c, out_keys, 0, labels->length, labels->type);
  view *total_room = open_room_for_groups(c, out_values, 1, labels->length, folded_type(c, data->type));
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
  return run_grouping(c, &(grouping){{label_room, total_room}, {labels, data}, run_count, equal, less, op});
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
  require_both_tests(&c);
  return reduce_by_key(&c, out_keys, out_values, count, keys, values, true);
}

impel_status(impel_distinct)(const impel_range *out, size_t *count, const impel_range *in,
                             const impel_options *options) {
  call c;
  call_begin(&c, "impel_distinct", options, TAKES(EQUAL) | TAKES(LESS));
  require_both_tests(&c);
  view *keys = open_input(&c, in, 2), *room = open_room_for_groups(&c, out, 0, keys->length, keys->type);
  view *total = open_count(&c, count, 1);
  const function *equal = open_equal(&c, keys->type), *less = open_less(&c, keys->type);
  keys = view_as_compared(&c, keys, equal);
  room = view_as(&c, room, keys->type, "the input");
  allow_in_place(&c, 0, 2);
  refuse_lossy_move(&c, room, keys);
  return run_grouping(&c, &(grouping){.out.keys = room, .in.keys = keys, .count = total, .equal = equal, .less = less});
}
