// Runs of equal neighbours.
#include "algorithms/parts/compare.h"
#include "algorithms/parts/stored.h"

impel_status(impel_unique)(const impel_range *out, size_t *count, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_unique", options, TAKES(EQUAL));
  view *source = open_input(&c, in, 2);
  const runs found = open_runs(&c, source);
  view *room = view_as(&c, open_room_for(&c, out, 0, source->length, source->type), found.keys->type, "the input");
  view *total = open_count(&c, count, 1);
  allow_in_place(&c, 0, 2);
  refuse_lossy_move(&c, room, found.keys);
  if (call_start(&c)) RUN(&c, reduce_runs, .out_keys = room, .count = total, .runs = found);
  check_room_for_count(&c, room, total, found.keys->length);
  return call_end(&c);
}

impel_status(impel_run_length_encode)(const impel_range *out_values, const impel_range *out_lengths, size_t *count,
                                      const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_run_length_encode", options, TAKES(EQUAL));
  view *source = open_input(&c, in, 3);
  const runs found = open_runs(&c, source);
  const int64_t length = found.keys->length;
  view *values = view_as(&c, open_room_for(&c, out_values, 0, length, source->type), found.keys->type, "the input");
  view *lengths = open_room_for(&c, out_lengths, 1, length, INDEX_TYPE);
  check_holds_count(&c, lengths, length);
  view *total = open_count(&c, count, 2);
  allow_in_place(&c, 0, 3);
  refuse_lossy_move(&c, values, found.keys);
  if (call_start(&c)) {
    const impel_type *counter = type_is_integer(lengths->type) ? lengths->type : INDEX_TYPE;
    view *counted = view_as(&c, lengths, counter, ""),
         *ones = view_as(&c, view_constant(&c, BOOL_TYPE, &(bool){true}, length), counter, "");
    const function *plus = builtin_function(&c, FUNCTION_PLUS, counter);
    RUN(&c, reduce_runs, .out_keys = values, .out_values = counted, .count = total, .runs = found, .values = ones,
        .op = plus);
  }
  check_room_for_count(&c, values, total, found.keys->length);
  check_room_for_count(&c, lengths, total, found.keys->length);
  return call_end(&c);
}

impel_status(impel_run_length_decode)(const impel_range *out, size_t *count, const impel_range *values,
                                      const impel_range *lengths, const impel_options *options) {
  call c;
  call_begin(&c, "impel_run_length_decode", options, 0);
  view *repeated = open_input(&c, values, 2);
  view *sizes = open_input_like(&c, lengths, 3, repeated);
  view *room = view_as(&c, open_room_for(&c, out, 0, INT64_MAX, repeated->type), repeated->type, "a value");
  view *total = open_count(&c, count, 1);
  if (!call_start(&c)) return call_end(&c);
  WITH_REHEARSALS (&c, repeated, sizes, room) {
    if (!check_lengths(&c, sizes)) continue;
    const expansion copies = plan_expansion(&c, sizes);
    scalar_set_integer(&c, total, copies.total);
    if (check_room(&c, room, copies.total))
      assign(&c, room, view_permute(&c, repeated, expansion_sources(&c, &copies)));
  }
  return call_end(&c);
}
