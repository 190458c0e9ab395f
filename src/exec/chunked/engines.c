// Each job runs the device's own engine on every chunk, and carries from one chunk to the next what it must.
#include "exec/chunked/engines.h"

#include "call/functions.h"
#include "call/views.h"
#include "core/unrounded.h"
#include "exec/chunked/chunks.h"

#include <math.h>
#include <string.h>

// The chunks follow the first view's shards if it has some, else another's.
static bool run_on(call *c, const view *const views[3], chunk_task *each, const void *context) {
  cutting cuts;
  cut_job(&cuts, c, views[0]->length, c->chunking.plan->usual_length, views, 3);
  return call_has_no_fault(c, run_chunks(c, &cuts, each, (void *)context));
}

static void copy_chunk(chunk *self, void *context) {
  const copy_job *job = context;
  const view *out = chunk_view(self, job->out, job->mask ? UPDATES : WRITES), *in = chunk_view(self, job->in, READS);
  chunk_copy(self, out, in, chunk_view(self, job->mask, READS));
}

static bool copy(call *c, const copy_job *job) {
  return run_on(c, (const view *[3]){job->in, job->mask, job->out}, copy_chunk, job);
}

// A job, and the position or the count that its chunks have reached.
typedef struct tally {
  const any_job *job;
  int64_t reached;
} tally;

static void find_in_chunk(chunk *self, void *context) {
  tally *search = context;
  const view *in = chunk_view(self, search->job->find.in, READS);
  chunk_start(self);
  const int64_t position = first_true(&self->call, in);
  if (!chunk_take_turn(self)) return;
  if (search->reached == self->share.begin) search->reached += position;
  chunk_pass_turn(self);
}

static bool find(call *c, const any_job *job) {
  tally search = {job, 0};
  run_on(c, (const view *[3]){job->find.in}, find_in_chunk, &search);
  scalar_set_integer(c, job->find.position, search.reached);
  return call_is_ok(c);
}

// A reduction is a scan without an output. The carry is the fold of the start and of all chunks that had their turns.
typedef struct folding {
  scan_job job;
  void *carry;
  bool has_carry;
} folding;

static void fold_to_host(call *c, void *result, const view *in, const function *op) {
  view *total = view_scalar(c, op->result);
  total->data = result;
  RUN(c, reduce, .result = total, .in = in, .op = op);
}

// On the device, where the operator's captures are.
static void fold_pair(call *c, void *result, const char *pair, const function *op) {
  const view *both = view_scratch(c, op->result, 2);
  if (call_move(c, both->data, c->place, pair, impel_host(), 2 * op->result->size)) fold_to_host(c, result, both, op);
}

IMPEL_MAP_WITH(float, float_at_most, (float most;), (float x), { return x > env.most ? env.most : x; });
IMPEL_MAP_WITH(double, double_at_most, (double most;), (double x), { return x > env.most ? env.most : x; });

static bool sums_floats(const function *op) {
  return op->kind == FUNCTION_PLUS && (op->result->kind == IMPEL_KIND_FLOAT || op->result->kind == IMPEL_KIND_DOUBLE);
}

static bool has_negative(call *c, view *in) {
  view *zeroes = view_constant(c, in->type, &(double){0}, in->length);
  return first_true(c, VIEW_OF(c, builtin_function(c, FUNCTION_LESS, in->type), in, zeroes)) < in->length;
}

// A scan and a reduction round differently, so a chunk's sums could pass the one from which the next chunk starts.
// A null `most` is no limit, but gives the same kernel.
static view *capped(call *c, view *out, const void *most) {
  const function *cap = out->type->kind == IMPEL_KIND_FLOAT
                            ? LIBRARY_FUNCTION_WITH(c, float_at_most, most ? *(const float *)most : NAN)
                            : LIBRARY_FUNCTION_WITH(c, double_at_most, most ? *(const double *)most : (double)NAN);
  return view_mapped_output(c, cap, out);
}

static void fold_chunk(chunk *self, void *context) {
  folding *fold = context;
  call *c = &self->call;
  view *out = chunk_view(self, fold->job.out, WRITES), *in = chunk_view(self, fold->job.in, READS);
  const function *op = chunk_function(self, fold->job.op);
  const size_t size = op->result->size;
  char *before = call_memory(c, 2 * size);
  if (!chunk_start(self)) return;

  char *total = before + size;
  const bool carries_on = !out || self->share.end < fold->job.in->length;
  if (carries_on) fold_to_host(c, total, in, op);
  const bool must_not_fall = out && carries_on && sums_floats(op) && !has_negative(c, in);
  if (!chunk_take_turn(self)) return;
  const bool has_before = fold->has_carry;
  if (has_before) memcpy(before, fold->carry, size);
  if (carries_on && has_before) fold_pair(c, fold->carry, before, op);
  if (carries_on && !has_before) memcpy(fold->carry, total, size);
  fold->has_carry = true;
  if (out && sums_floats(op)) out = capped(c, out, must_not_fall ? fold->carry : NULL);
  if (chunk_pass_turn(self) && out)
    RUN(c, scan, .out = out, .in = in, .op = op, .init = has_before ? before : NULL, .exclusive = fold->job.exclusive);
}

// Returns the carry. A scan has no runs and no offsets here.
static const void *fold_chunks(call *c, const scan_job *job) {
  void *carry = call_memory(c, job->op->result->size);
  if (!carry) return NULL;
  if (job->init) memcpy(carry, job->init, job->op->result->size);
  run_on(c, (const view *[3]){job->in, job->out}, fold_chunk, &(folding){*job, carry, job->init != NULL});
  return carry;
}

typedef struct exact_summing {
  const view *in;
  function unrounded;
  exact_sum total;
} exact_summing;

static void sum_chunk_exactly(chunk *self, void *context) {
  exact_summing *sum = context;
  const view *in = chunk_view(self, sum->in, READS);
  exact_sum own;
  if (chunk_start(self)) fold_to_host(&self->call, &own, in, &sum->unrounded);
  if (!chunk_take_turn(self)) return;
  exact_merge(&sum->total, &own);
  chunk_pass_turn(self);
}

static bool sum_exactly(call *c, const reduce_job *job) {
  exact_summing sum = {job->in, *job->op, {{0}, 0}};
  sum.unrounded.result = unrounded_type();
  exact_sum result;
  if (!run_on(c, (const view *[3]){job->in}, sum_chunk_exactly, &sum)) return false;
  exact_finish(&result, job->result->type, &sum.total, job->init);
  scalar_set(c, job->result, &result);
  return call_is_ok(c);
}

static bool reduce(call *c, const reduce_job *job) {
  if (job->op->kind == FUNCTION_EXACT_PLUS) return sum_exactly(c, job);
  scalar_set(c, job->result, fold_chunks(c, &(scan_job){.in = job->in, .op = job->op, .init = job->init}));
  return call_is_ok(c);
}

// A chunk writes only after all earlier ones have read, and never past its own end, so the output may be the input.
static void select_in_chunk(chunk *self, void *context) {
  tally *kept_so_far = context;
  const select_job *job = &kept_so_far->job->select;
  call *c = &self->call;
  const view *in = chunk_view(self, job->in, READS), *keep = chunk_view(self, job->keep, READS);
  if (!chunk_start(self)) return;
  const view *kept = view_scratch(c, in->type, in->length);
  const int64_t count = select_and_count(c, kept, in, keep);
  if (!chunk_take_turn(self)) return;
  const int64_t begin = kept_so_far->reached, room = job->out->length - begin;
  kept_so_far->reached += count;
  if (chunk_pass_turn(self) && room > 0)
    chunk_store(self, job->out, begin, view_slice(c, kept, 0, count < room ? count : room));
}

// It takes no `rejected`.
static bool select_elements(call *c, const any_job *job) {
  tally kept = {job, 0};
  run_on(c, (const view *[3]){job->select.in, job->select.keep, job->select.out}, select_in_chunk, &kept);
  scalar_set_integer(c, job->select.count, kept.reached);
  return call_is_ok(c);
}

static void count_chunk(chunk *self, void *context) {
  const histogram_job *job = context;
  call *c = &self->call;
  const view *bins = chunk_view(self, job->bins, READS);
  if (!chunk_start(self)) return;
  view *totals = (view *)job->counts, *own = view_scratch(c, totals->type, totals->length);
  if (!RUN(c, histogram, own, bins) || !chunk_take_turn(self)) return;
  const function *plus = builtin_function(c, FUNCTION_PLUS, totals->type);
  chunk_store(self, totals, 0, self->index == 0 ? own : VIEW_OF(c, plus, totals, own));
  chunk_pass_turn(self);
}

// The totals stay on the call's device until they are complete.
static bool histogram(call *c, const histogram_job *job) {
  const view *counts = job->counts, *totals = view_scratch(c, counts->type, counts->length);
  if (!run_on(c, (const view *[3]){job->bins}, count_chunk, &(histogram_job){totals, job->bins})) return false;
  return call_move(c, counts->data, counts->place, totals->data, totals->place,
                   (size_t)counts->length * counts->type->size);
}

typedef struct chunked_call {
  executor executor;
  call *call;
} chunked_call;

// Any other job has only the call's own scratch, which lies on one device.
static bool run(executor *self, const any_job *job) {
  call *c = ((chunked_call *)self)->call;
  if (job_is_empty(job)) return job_run(c->backend, &c->work, job);
  switch (job->kind) {
  case ENGINE_copy: return copy(c, &job->copy);
  case ENGINE_reduce: return reduce(c, &job->reduce);
  case ENGINE_find: return find(c, job);
  case ENGINE_scan: return fold_chunks(c, &job->scan) && call_is_ok(c);
  case ENGINE_select: return select_elements(c, job);
  case ENGINE_histogram: return histogram(c, &job->histogram);
  default: return job_run(c->backend, &c->work, job);
  }
}

executor *chunked_executor(call *c) {
  chunked_call *made = call_memory(c, sizeof *made);
  if (made) *made = (chunked_call){{.run = run}, c};
  return made ? &made->executor : NULL;
}
