// The back end of a divided call. Each engine runs the device's own on every piece, and carries across what it must.
#include "call/functions.h"
#include "call/views.h"
#include "exec/chunked/chunks.h"

#include <string.h>

static call *call_of(work *task) { return (call *)(void *)((char *)task - offsetof(call, work)); }

// The pieces follow the first view's shards if it has some, else another's.
static bool run_on(work *task, const view *const views[3], piece_task *each, const void *context) {
  call *c = call_of(task);
  cutting cuts;
  cut_job(&cuts, c, views[0]->length, c->division.plan->usual_length, views, 3);
  return run_pieces(c, &cuts, each, (void *)context);
}

static void copy_piece(piece *self, void *context) {
  const copy_job *job = context;
  const view *out = piece_view(self, job->out, job->mask ? UPDATES : WRITES), *in = piece_view(self, job->in, READS);
  piece_copy(self, out, in, piece_view(self, job->mask, READS));
}

static bool copy(work *task, const copy_job *job) {
  return run_on(task, (const view *[3]){job->in, job->mask, job->out}, copy_piece, job);
}

static void find_in_piece(piece *self, void *context) {
  const find_job *job = context;
  const view *in = piece_view(self, job->in, READS);
  int64_t position = 0;
  if (!piece_start(self) || !RUN(&self->call, find, &position, in) || !piece_take_turn(self)) return;
  if (*job->position == self->share.begin) *job->position += position;
  piece_pass_turn(self);
}

static bool find(work *task, const find_job *job) {
  *job->position = 0;
  return run_on(task, (const view *[3]){job->in}, find_in_piece, job);
}

// A reduction is a scan without an output. The carry is the fold of the start and of all pieces that had their turns.
typedef struct folding {
  scan_job job;
  void *carry;
  bool has_carry;
} folding;

// On the device, where the operator's captures are.
static void fold_pair(call *c, void *result, const char *pair, const function *op) {
  const view *both = view_scratch(c, op->result, 2);
  if (call_is_ok(c) && move_between(&c->work, both->data, c->place, pair, impel_host(), 2 * op->result->size))
    RUN(c, reduce, .result = result, .in = both, .op = op);
}

static void fold_piece(piece *self, void *context) {
  folding *fold = context;
  call *c = &self->call;
  const view *out = piece_view(self, fold->job.out, WRITES), *in = piece_view(self, fold->job.in, READS);
  const function *op = piece_function(self, fold->job.op);
  const size_t size = op->result->size;
  char *before = call_memory(c, 2 * size);
  if (!piece_start(self)) return;

  char *total = before + size;
  const bool carries_on = !out || self->share.end < fold->job.in->length;
  if (carries_on) RUN(c, reduce, .result = total, .in = in, .op = op);
  if (!piece_take_turn(self)) return;
  const bool has_before = fold->has_carry;
  if (has_before) memcpy(before, fold->carry, size);
  if (carries_on && has_before) fold_pair(c, fold->carry, before, op);
  if (carries_on && !has_before) memcpy(fold->carry, total, size);
  fold->has_carry = true;
  if (piece_pass_turn(self) && out)
    RUN(c, scan, .out = out, .in = in, .op = op, .init = has_before ? before : NULL, .exclusive = fold->job.exclusive);
}

static bool fold_pieces(work *task, const scan_job *job, void *carry) {
  if (job->init) memcpy(carry, job->init, job->op->result->size);
  return run_on(task, (const view *[3]){job->in, job->out}, fold_piece, &(folding){*job, carry, job->init != NULL});
}

static bool reduce(work *task, const reduce_job *job) {
  return fold_pieces(task, &(scan_job){.in = job->in, .op = job->op, .init = job->init}, job->result);
}

// It takes no runs and no offsets.
static bool scan(work *task, const scan_job *job) {
  void *carry = call_memory(call_of(task), job->op->result->size);
  return carry && fold_pieces(task, job, carry);
}

// A piece writes only after all earlier ones have read, and never past its own end, so the output may be the input.
static void select_in_piece(piece *self, void *context) {
  const select_job *job = context;
  call *c = &self->call;
  const view *in = piece_view(self, job->in, READS), *keep = piece_view(self, job->keep, READS);
  if (!piece_start(self)) return;
  const view *kept = view_scratch(c, in->type, in->length);
  int64_t count = 0;
  if (!RUN(c, select, .out = kept, .count = &count, .in = in, .keep = keep) || !piece_take_turn(self)) return;
  const int64_t begin = *job->count, room = job->out->length - begin;
  *job->count += count;
  if (piece_pass_turn(self) && room > 0)
    piece_store(self, job->out, begin, view_slice(c, kept, 0, count < room ? count : room));
}

// It takes no `rejected`.
static bool select_elements(work *task, const select_job *job) {
  *job->count = 0;
  return run_on(task, (const view *[3]){job->in, job->keep, job->out}, select_in_piece, job);
}

static void count_piece(piece *self, void *context) {
  const histogram_job *job = context;
  call *c = &self->call;
  const view *bins = piece_view(self, job->bins, READS);
  if (!piece_start(self)) return;
  view *totals = (view *)job->counts, *own = view_scratch(c, totals->type, totals->length);
  if (!RUN(c, histogram, own, bins) || !piece_take_turn(self)) return;
  const function *plus = builtin_function(c, FUNCTION_PLUS, totals->type);
  piece_store(self, totals, 0, self->index == 0 ? own : VIEW_OF(c, plus, totals, own));
  piece_pass_turn(self);
}

// The totals stay on the call's device until they are complete.
static bool histogram(work *task, const histogram_job *job) {
  call *c = call_of(task);
  const view *counts = job->counts, *totals = view_scratch(c, counts->type, counts->length);
  if (!run_on(task, (const view *[3]){job->bins}, count_piece, &(histogram_job){totals, job->bins})) return false;
  const size_t bytes = task->fault.kind == FAULT_NONE ? (size_t)counts->length * counts->type->size : 0;
  return move_between(task, counts->data, counts->place, totals->data, totals->place, bytes);
}

// It takes only the call's own scratch, which lies on one device. algorithms/sort/chunked_sort.c sorts the rest.
static bool sort(work *task, const sort_job *job) { return backend_of(call_of(task)->place)->sort(task, job); }

const backend piecewise_backend = {
    .copy = copy,
    .reduce = reduce,
    .find = find,
    .scan = scan,
    .select = select_elements,
    .sort = sort,
    .histogram = histogram,
};
