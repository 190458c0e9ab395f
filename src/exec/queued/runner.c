#include "exec/queued/runner.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_HELD_BYTES = 256 << 20,
  ERRAND_BYTES = 64 << 10, // what each counts for beside its scratch, which limits their number
};

struct runner {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t has_work, has_finished;
  errand *first, *last;
  _Atomic uint64_t submitted, finished;
  size_t held_bytes;
  bool is_stopping;
  late_failure first_failure;
};

static void *serve(void *argument) {
  runner *self = argument;
  pthread_mutex_lock(&self->lock);
  while (self->first || !self->is_stopping) {
    errand *next = self->first;
    if (!next) {
      pthread_cond_wait(&self->has_work, &self->lock);
      continue;
    }
    self->first = next->next;
    const size_t bytes = next->held_bytes + ERRAND_BYTES;
    pthread_mutex_unlock(&self->lock);

    late_failure late;
    late_begin(&late);
    next->run(next, &late);

    pthread_mutex_lock(&self->lock);
    if (!late_is_ok(&late) && late_is_ok(&self->first_failure)) self->first_failure = late;
    self->held_bytes -= bytes;
    self->finished++;
    pthread_cond_broadcast(&self->has_finished);
  }
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

runner *runner_start(failure *why) {
  runner *made = malloc(sizeof *made);
  if (!made) {
    fail(why, IMPEL_ERROR_MEMORY, "the host has no room for another queue.");
    return NULL;
  }
  *made = (runner){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .has_work = PTHREAD_COND_INITIALIZER,
                   .has_finished = PTHREAD_COND_INITIALIZER};
  const int error = pthread_create(&made->thread, NULL, serve, made);
  if (error == 0) return made;
  fail(why, IMPEL_ERROR_MEMORY, "the host cannot start another thread (%s). Free some queues.", strerror(error));
  free(made);
  return NULL;
}

void runner_stop(runner *thread) {
  pthread_mutex_lock(&thread->lock);
  thread->is_stopping = true;
  pthread_cond_signal(&thread->has_work);
  pthread_mutex_unlock(&thread->lock);
  pthread_join(thread->thread, NULL);
  free(thread);
}

uint64_t runner_submit(runner *thread, errand *added) {
  added->next = NULL;
  pthread_mutex_lock(&thread->lock);
  while (thread->held_bytes > MAX_HELD_BYTES) pthread_cond_wait(&thread->has_finished, &thread->lock);
  thread->held_bytes += added->held_bytes + ERRAND_BYTES;
  *(thread->first ? &thread->last->next : &thread->first) = added;
  thread->last = added;
  const uint64_t position = ++thread->submitted;
  pthread_mutex_unlock(&thread->lock);
  pthread_cond_signal(&thread->has_work);
  return position;
}

uint64_t runner_submitted(const runner *thread) { return thread->submitted; }
uint64_t runner_finished(const runner *thread) { return thread->finished; }

void runner_await(runner *thread, uint64_t position, late_failure *late) {
  pthread_mutex_lock(&thread->lock);
  if (position > thread->submitted) position = thread->submitted;
  while (thread->finished < position) pthread_cond_wait(&thread->has_finished, &thread->lock);
  if (!late_is_ok(&thread->first_failure)) *late = thread->first_failure;
  pthread_mutex_unlock(&thread->lock);
}

void runner_forget_failure(runner *thread) {
  pthread_mutex_lock(&thread->lock);
  late_begin(&thread->first_failure);
  pthread_mutex_unlock(&thread->lock);
}

bool runner_is_this_thread(const runner *thread) { return pthread_equal(thread->thread, pthread_self()); }
