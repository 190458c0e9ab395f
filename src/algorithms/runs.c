// Runs of equal neighbours.
#include "algorithms/parts/compare.h"
#include "algorithms/parts/stored.h"

static void check_rooms(call *c, const reduce_runs_job *job, view *count) {
  check_room_for_count(c, job->out_keys, count, job->runs.keys->length);
  if (job->out_values) check_room_for_count(c, job->out_values, count, job->runs.keys->length);
}

static void reduce_runs(call *c, const reduce_runs_job *job, view *count) {
  const int64_t length = job->runs.keys->length;
  if (must_count_first(c, job->out_keys, length) || must_count_first(c, job->out_values, length)) {
    RUN(c, reduce_runs, view_slice(c, job->out_keys, 0, 0),
        job->out_values ? view_slice(c, job->out_values, 0, 0) : NULL, count, job->runs, job->values, job->op);
    check_rooms(c, job, count);
    call_await_faults(c);
  }
  RUN(c, reduce_runs, job->out_keys, job->out_values, count, job->runs, job->values, job->op);
  check_rooms(c, job, count);
}

impel_status(impel_unique)(const impel_range *out, size_t *count, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, "impel_unique", options, TAKES(EQUAL));
  view *source = open_input(&c, in, 2);
  const runs found = open_runs(&c, source);
  view *room = view_as(&c, open_room_for(&c, out, 0, source->length, source->type), found.keys->type, "the input");
  view *total = open_count(&c, count, 1);
  allow_in_place(&c, 0, 2);
  refuse_lossy_move(&c, room, found.keys);
  if (call_start(&c)) reduce_runs(&c, &(reduce_runs_job){.out_keys = room, .runs = found}, total);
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
    reduce_runs(&c, &(reduce_runs_job){values, counted, .runs = found, .values = ones, .op = plus}, total);
  }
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
