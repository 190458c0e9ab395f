// Runs a call's jobs and moves its data, through its executor if it has one.
#ifndef IMPEL_CALL_RUN_H
#define IMPEL_CALL_RUN_H

#include "call/views.h"

// Runs an engine on a job with these members, unless the call has failed. Returns whether all is well.
#define RUN(c, engine, ...) \
  call_run(c, call_is_ok(c) ? &(const any_job){ENGINE_##engine, .engine = {__VA_ARGS__}} : NULL)

IMPEL_INLINE bool call_run(call *c, const any_job *job) {
  return call_is_ok(c) &&
         call_has_no_fault(c, c->executor ? c->executor->run(c->executor, job) : job_run(c->backend, &c->work, job));
}

// Waits for the call's jobs so far. Its later jobs then finish before they return. `reason` goes on from "it must wait,
// since", for where a wait is not allowed.
static inline bool call_wait(call *c, const char *reason) {
  return call_is_ok(c) && (!c->is_asynchronous || c->executor->wait(c->executor, reason));
}

// Keeps later jobs from running if an earlier one meets a fault. A GPU's stream would go on, so this waits for one,
// except in a graph.
static inline void call_await_faults(call *c) {
  if (c->is_asynchronous) c->executor->await_faults(c->executor);
}

// Waits, and copies bytes between any two places.
bool call_move(call *c, void *to, impel_place to_place, const void *from, impel_place from_place, size_t bytes);

// A scalar for the algorithm's own use.
view *view_scalar(call *c, const impel_type *type);

// Gives a scalar a value of its own type.
void scalar_set(call *c, const view *scalar, const void *value);
static inline void scalar_set_integer(call *c, const view *scalar, int64_t value) { scalar_set(c, scalar, &value); }

// Waits for a count or a position, and gives its value, or 0 after a failure.
int64_t fetch_scalar(call *c, const view *scalar);

// Runs a select job with no `rejected`, and fetches its count.
int64_t select_and_count(call *c, const view *out, const view *in, const view *keep);

// The position of the first true flag, else their number.
int64_t first_true(call *c, const view *flags);

#endif
