// The thread behind a queue on the host or on a simulated device. It does its errands one after the other.
#ifndef IMPEL_EXEC_QUEUED_RUNNER_H
#define IMPEL_EXEC_QUEUED_RUNNER_H

#include "device.h"

typedef struct runner runner;

// Stands at the start of something larger.
typedef struct errand {
  void (*run)(struct errand *self, late_failure *late); // frees it too
  size_t held_bytes;
  struct errand *next;
} errand;

runner *runner_start(failure *why);

// Lets it finish.
void runner_stop(runner *thread);

// Returns the errand's position, which counts from 1. It first waits while those before it hold too much memory.
uint64_t runner_submit(runner *thread, errand *added);

// The latest position, and the latest that is done. These two work after a fork.
uint64_t runner_submitted(const runner *thread);
uint64_t runner_finished(const runner *thread);

// Waits for a position, or for all if it is past the latest, and finds the first failure so far.
void runner_await(runner *thread, uint64_t position, late_failure *late);
void runner_forget_failure(runner *thread);

bool runner_is_this_thread(const runner *thread);

#endif
