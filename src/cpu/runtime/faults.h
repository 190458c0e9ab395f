// Faults on the CPU. A bad span access jumps out of the user's code, but only as far as run_guarded, so engines run on
// to their end and meet at every barrier. After the first fault no user code starts again, on any worker.
#ifndef IMPEL_CPU_RUNTIME_FAULTS_H
#define IMPEL_CPU_RUNTIME_FAULTS_H

#include "engine.h"

#include <setjmp.h>

// Keeps the first fault of a call. Any worker may raise one.
__attribute__((cold)) void raise_fault(struct work *work, fault raised);

static inline bool has_faulted(const struct work *work) {
  return __atomic_load_n(&work->fault.kind, __ATOMIC_RELAXED) != FAULT_NONE;
}

// The user's function that this thread is running. One that calls Impel makes a stack of these.
typedef struct guard {
  struct work *work;
  const function *running;
  struct guard *outer;
  jmp_buf way_out; // any function may need it, since it can make a span of a local array
} guard;

// Between these two, a fault on this thread jumps to `way_out`, which the caller sets.
void guard_enter(guard *own, struct work *work, const function *running);
void guard_leave(const guard *own);

bool is_inside_function(void);

// Runs code that calls the user's function `running`. False if that code was left early or, after an earlier fault,
// never started: its outputs are then partly written at best. It costs a few nanoseconds.
bool run_guarded(struct work *work, const function *running, void (*code)(void *argument), void *argument);

// The same for one of the function's tile loops. It sets the tile's captures.
bool run_loop(struct work *work, const function *running, impel_loop *loop, impel_tile *tile);

// The same for its `index` loop, on two or more indices that are not negative.
bool run_index_loop(struct work *work, const function *running, impel_loop *loop, impel_tile *tile);

#endif
