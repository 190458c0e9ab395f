// Loops in place. A GPU runs one like any other job. The CPU lends it to the caller's threads, and the call stays open.
#include "algorithms/parts/steps.h"
#include "core/loop_plan.h"
#include "range/range.h"
#include "translator/loops/loop_function.h"

#include <stdlib.h>

enum { LENGTHS_ARGUMENT = 2 };

typedef struct impel_for_call {
  call c;
  loop_plan plan;
  loop_job job;
  char *captures; // the caller's
  view *counters; // one for each entry of the list, if any appends
} loop_call;

#define EACH_LISTED(entry, source) \
  for (const impel_listed *entry = (source)->listed; entry < (source)->listed + (source)->listed_count; entry++)

static void add_advice(call *c, const char *advice) {
  const size_t length = strlen(c->why.message);
  snprintf(c->why.message + length, sizeof c->why.message - length, " %s", advice);
}

// The macro knows only a pointer and a length. This checks them as impel_wrap does, and finds their array.
static void open_array(call *c, const impel_listed *entry, impel_span *span) {
  const uint64_t code = span->memory.element;
  const impel_type *type = impel_type_spelled(NULL, &(impel_spelling){NULL, code >> 8, 1, (impel_kind)(code & 0xff)});
  const impel_range range = impel_wrap_typed(type, span->memory.data, (size_t)span->length, false);
  if (range_error(&range))
    fail(&c->why, range.status, "`%s` %s", entry->name, expression_in(&range)->complaint);
  else
    span->memory =
        (entry->role == impel_listed_as_in ? impel_span_of(range).memory : impel_writable_span_of(range).memory);
}

static void open_body(loop_call *loop, impel_for_source *source, uint32_t facts) {
  call *c = &loop->c;
  EACH_LISTED(entry, source) {
    void *captured = loop->captures + entry->offset;
    if (entry->role >= impel_listed_as_in && entry->role <= impel_listed_as_appended) open_array(c, entry, captured);
    const impel_appended *appended = captured;
    if (entry->role == impel_listed_as_appended && appended->count > (size_t)appended->room.length)
      REFUSE(c, BOUNDS, "`%s` has room for %lld elements, but its count is already %zu.", entry->name,
             (long long)appended->room.length, appended->count);
  }
  impel_declaration *declaration = call_is_ok(c) ? loop_function(source, facts, c->site, &c->why) : NULL;
  const function *body = function_declared(c, declaration, loop->captures);
  if (call_is_ok(c) && body->user->captures->class != TYPE_STRUCT)
    REFUSE(c, TYPE,
           "the list names a type that is not shared. Declare it at file scope, with IMPEL_STRUCT or IMPEL_SHARED.");
  add_operand(c, (operand){.function = body});
  loop->plan = (loop_plan){.source = source, .body = body};
}

// Returns whether the box has any indices.
static bool open_box(call *c, loop_plan *plan, const int64_t *bounds) {
  plan->axis_count = plan->source->index_count;
  for (int k = 0; k < plan->axis_count; k++)
    if (bounds[2 * k + 1] <= bounds[2 * k]) return false;
  uint64_t total = 1;
  for (int k = 0; k < plan->axis_count; k++) {
    const uint64_t count = (uint64_t)bounds[2 * k + 1] - (uint64_t)bounds[2 * k];
    if (__builtin_mul_overflow(total, count, &total) || total > MAX_LENGTH)
      return REFUSE(c, LIMIT, "the loop has more than 2^60 iterations. Is one of its bounds wrong?");
    plan->begin[k] = bounds[2 * k];
    plan->extent[k] = (int64_t)count;
  }
  return true;
}

static void open_reductions(loop_call *loop) {
  call *c = &loop->c;
  loop_plan *plan = &loop->plan;
  const impel_type *type = plan->body->result;
  char *init = call_memory(c, type->size), *neutral = call_memory(c, type->size);
  if (!call_is_ok(c)) return;
  memset(init, 0, type->size);
  memset(neutral, 0, type->size);
  EACH_LISTED(entry, plan->source) {
    if (!is_reduction(entry)) continue;
    const field *total = &type->fields[plan->reduction_count];
    const function_kind kind = entry->role == impel_listed_as_sum   ? FUNCTION_PLUS
                               : entry->role == impel_listed_as_min ? FUNCTION_MIN
                                                                    : FUNCTION_MAX;
    plan->ops[plan->reduction_count++] = builtin_function(c, kind, total->type);
    memcpy(init + total->offset, loop->captures + entry->offset, total->type->size);
    memcpy(neutral + total->offset, init + total->offset, total->type->size);
    if (kind == FUNCTION_PLUS)
      type_convert_one(neutral + total->offset, total->type, &(double){-0.0}, type_of_kind(IMPEL_KIND_DOUBLE));
  }
  plan->init = init;
  plan->neutral = neutral;
  loop->job.totals = view_scalar(c, type);
}

static void make_counters(loop_call *loop) {
  call *c = &loop->c;
  const impel_for_source *source = loop->plan.source;
  EACH_LISTED(entry, source) {
    if (entry->role != impel_listed_as_appended) continue;
    if (!loop->counters) loop->counters = view_scratch(c, INDEX_TYPE, source->listed_count);
    impel_appended *appended = (void *)((char *)loop->plan.body->captures + entry->offset);
    view *counter = view_slice(c, loop->counters, entry - source->listed, entry - source->listed + 1);
    assign(c, counter, view_sequence(c, (int64_t)appended->count, 0, 1));
    appended->counter = (impel_writable_span){1, {counter->data, IMPEL_ELEMENT_CODE(int64_t), 0}};
  }
}

static void deliver_counts(loop_call *loop) {
  call *c = &loop->c;
  EACH_LISTED(entry, loop->plan.source) {
    if (entry->role != impel_listed_as_appended) continue;
    impel_appended *appended = (void *)(loop->captures + entry->offset);
    const int64_t count = fetch_integer(c, loop->counters, entry - loop->plan.source->listed);
    if (call_is_ok(c)) appended->count = (size_t)count;
    if (count > appended->room.length)
      REFUSE(c, BOUNDS, "`%s` has too little room: needs %lld, has %lld. Make it longer.", entry->name,
             (long long)count, (long long)appended->room.length);
  }
}

static void deliver_totals(const loop_call *loop) {
  const field *total = loop->job.totals->type->fields;
  EACH_LISTED(entry, loop->plan.source) {
    if (!is_reduction(entry)) continue;
    memcpy(loop->captures + entry->offset, loop->job.totals->data + total->offset, total->type->size);
    total++;
  }
}

static void run_job(loop_call *loop) {
  call *c = &loop->c;
  if (!call_run(c, &(const any_job){ENGINE_loop, .loop = loop->job})) return;
  if (loop->counters) deliver_counts(loop);
  if (loop->job.totals && call_is_ok(c)) deliver_totals(loop);
}

static impel_status end_loop(loop_call *loop) {
  call *c = &loop->c;
  if (c->why.status == IMPEL_ERROR_COMPILE && strstr(c->why.message, "as a capture"))
    add_advice(c, "A loop captures the variables that its list names.");
  if (c->why.status == IMPEL_ERROR_PLACE && strstr(c->why.message, "cannot reach"))
    add_advice(c, "In a loop's list, impel_in(pointer, length) or impel_inout has an array moved.");
  const impel_status status = call_end(c);
  free(loop);
  return status;
}

// The sum, or -1 after a negative length or an overflow.
IMPEL_OP(int64_t, total_length, (int64_t a, int64_t b), {
  const uint64_t sum = (uint64_t)a + (uint64_t)b;
  return ((uint64_t)a | (uint64_t)b | sum) >> 63 ? -1 : (int64_t)sum;
});

// Lengths are often gathered, so they are read only once unless their total is in doubt. Null if there are none.
static view *ends_of(call *c, view *lengths, int64_t *pairs) {
  const bool is_plain = type_is_integer(lengths->type) && lengths->type->size <= sizeof(int64_t);
  if ((!is_plain && !check_lengths(c, lengths)) || lengths->length == 0) return NULL;
  view *ends = view_scratch(c, INDEX_TYPE, lengths->length);
  RUN(c, scan, .out = ends, .in = view_as(c, lengths, INDEX_TYPE, ""), .op = LIBRARY_FUNCTION(c, total_length));
  const uint64_t total = (uint64_t)fetch_integer(c, ends, ends->length - 1);
  if (total > UINT64_C(1) << 48 && check_lengths(c, lengths) && total > MAX_LENGTH)
    REFUSE(c, LIMIT, "the loop has more than 2^60 iterations. Is one of its lengths wrong?");
  *pairs = (int64_t)total;
  return call_is_ok(c) ? ends : NULL;
}

// Returns whether there is anything to run.
static bool start_loop(loop_call *loop, const int64_t *bounds, const impel_range *lengths) {
  call *c = &loop->c;
  view *sizes = lengths ? open_input(c, lengths, LENGTHS_ARGUMENT) : NULL;
  const bool has_work = sizes ? sizes->length > 0 : open_box(c, &loop->plan, bounds);
  if (!call_start(c) || (sizes && !(loop->job.ends = ends_of(c, sizes, &loop->job.pairs))) || !has_work) return false;
  loop->job.plan = &loop->plan;
  if (loop->plan.body->result) open_reductions(loop);
  make_counters(loop);
  return call_is_ok(c);
}

void impel_for_begin(impel_for_run *run, impel_for_source *source, uint32_t facts, void *captures,
                     const int64_t *bounds, const impel_range *lengths, const impel_options *options) {
  *run = (impel_for_run){.call = aligned_alloc(_Alignof(loop_call), sizeof(loop_call))};
  loop_call *loop = run->call;
  if (!loop) {
    failure why = {.status = IMPEL_OK};
    fail(&why, IMPEL_ERROR_MEMORY, "the host has no room for the call.");
    run->status = failure_publish(&why, "impel_for", &options->site);
    return;
  }
  call *c = &loop->c;
  loop->job = (loop_job){0};
  loop->captures = captures;
  loop->counters = NULL;
  call_begin(c, "impel_for", options, 0);
  open_body(loop, source, facts);
  if (start_loop(loop, bounds, lengths)) {
    if (!c->backend->lend_loop)
      run_job(loop);
    else if (call_wait(c, "its body runs on the calling thread"))
      run->team = loop->job.team = c->backend->lend_loop(&c->work, &loop->job, &run->threads);
    run->may_fuse = loop->plan.body->user->may_fuse;
  }
  if (!run->team) run->status = end_loop(loop);
}

impel_status impel_for_end(impel_for_run *run) {
  loop_call *loop = run->call;
  run_job(loop);
  loop->c.backend->reclaim_loop(&loop->c.work, run->team);
  return end_loop(loop);
}
