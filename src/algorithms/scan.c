#include "algorithms/axes.h"
#include "algorithms/parts/compare.h"
#include "algorithms/segments.h"
#include "checking/collisions.h"
#include "checking/preconditions/preconditions.h"

// Segments mostly cover the input. Returns whether they did, and so whether the scan ran.
static bool scan_if_covered(call *c, const scan_job *job, view *offsets) {
  if (job->in->length == 0) return false;
  const view *are_valid = view_scalar(c, INDEX_TYPE);
  RUN(c, scan, job->out, job->in, job->op, job->init, job->exclusive, .offsets = offsets, .are_valid = are_valid);
  return fetch_scalar(c, are_valid);
}

// Elements before the first offset and after the last belong to no segment, and their outputs are left alone.
// Returns whether the job is still to be run.
static bool narrow_to_segments(call *c, scan_job *job, view *offsets) {
  const bool tries = checks_offsets_on_the_way(c, job->in);
  if (tries && scan_if_covered(c, job, offsets)) return false;
  int64_t begin = 0, end = job->in->length;
  if (tries || !offsets_cover(c, offsets, job->in)) {
    if (!check_offsets(c, offsets, job->in, NULL)) return false;
    begin = offsets->length > 1 ? fetch_integer(c, offsets, 0) : 0;
    end = offsets->length > 1 ? fetch_integer(c, offsets, offsets->length - 1) : 0;
  }
  job->in = view_slice(c, job->in, begin, end);
  view *out = view_slice(c, job->out, begin, end);
  check_written_once(c, out, NULL);
  job->out = out;
  job->offsets = offsets;
  return true;
}

static impel_status scan(const char *name, bool exclusive, const impel_range *out, const impel_range *in,
                         const impel_options *options) {
  call c;
  call_begin(&c, name, options,
             TAKES(OP) | TAKES(INIT) | TAKES(KEYS) | TAKES(EQUAL) | TAKES(SEGMENTS) | TAKES(AXIS) | TAKES_LIMIT);
  if (CALL_HAS(&c, KEYS) && CALL_HAS(&c, SEGMENTS))
    REFUSE(&c, ARGUMENT, "`.keys` and `.segments` both cut the input into parts. Give one of them.");
  if (CALL_HAS(&c, EQUAL) && !CALL_HAS(&c, KEYS))
    REFUSE(&c, ARGUMENT, "`.equal` compares `.keys`, and there are none.");

  view *source = open_input(&c, in, 1);
  axis_cut *axis = CALL_HAS(&c, AXIS) ? open_axis(&c, source) : NULL;
  view *offsets = open_offsets(&c);
  view *target = (offsets ? open_sparse_output : open_output)(&c, out, 0, source->length);
  scan_job job = {.op = open_op(&c, source->type, target->type), .exclusive = exclusive};
  job.in = source = view_as(&c, source, job.op->result, "the accumulator");
  job.out = view_as(&c, target, job.op->result, "the accumulator");
  job.init = exclusive ? open_start(&c, job.op, target->type) : open_init(&c, job.op->result);
  if (exclusive && !job.init)
    REFUSE(&c, ARGUMENT,
           "an exclusive scan starts from a value, and `%s` has none of its own. Give one with `.init = impel_value(T, "
           "...)`.",
           function_name(job.op));
  if (CALL_HAS(&c, KEYS)) {
    view *keys = open_input_like(&c, &options->keys, OPTION_KEYS, source);
    job.runs.equal = open_equal_between(&c, &keys, &keys);
    job.runs.keys = keys;
  }
  allow_in_place(&c, 0, 1);
  c.moves_elements = !offsets; // segments may leave some places out
  require_one_shape(&c);
  if (!offsets && !job.runs.keys && !axis) allow_chunked_fold(&c, source->length, job.op);

  if (call_start(&c) && offsets && !narrow_to_segments(&c, &job, offsets)) return call_end(&c);
  if (axis)
    scan_along_axis(&c, &job, axis);
  else if (job.in->length > 0 && check_operator(&c, source, job.op, job.init, (parts){offsets, job.runs}))
    RUN(&c, scan, job.out, job.in, job.op, job.init, job.exclusive, job.runs, .offsets = job.offsets);
  return call_end(&c);
}

impel_status(impel_inclusive_scan)(const impel_range *out, const impel_range *in, const impel_options *options) {
  return scan("impel_inclusive_scan", false, out, in, options);
}

impel_status(impel_exclusive_scan)(const impel_range *out, const impel_range *in, const impel_options *options) {
  return scan("impel_exclusive_scan", true, out, in, options);
}
