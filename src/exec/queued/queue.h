// A queue on any place: a GPU's stream or a thread, and what both kinds share.
#ifndef IMPEL_EXEC_QUEUED_QUEUE_H
#define IMPEL_EXEC_QUEUED_QUEUE_H

#include "exec/queued/busy.h"
#include "exec/queued/runner.h"

#include <impel/queue.h>

#include <pthread.h>

enum { ORIGIN_BUCKETS = 64, MAX_FOLLOWED = 8 };

struct impel_queue {
  uint64_t number; // no other queue ever has it
  impel_place place;
  const stream_table *streams;
  gpu_queue *stream; // either this or `thread` is null
  runner *thread;
  bool is_wrapped, is_lost_to_fork;

  // Held for a whole call, so that the calls of several threads do not mingle.
  pthread_mutex_t call_lock;
  bool is_freed;
  uint64_t latest_call; // its position
  struct kept_origin *origins[ORIGIN_BUCKETS];
  impel_event followed[MAX_FOLLOWED]; // the latest point in each of some other queues that its work waits for
  unsigned followed_count;

  // Under the lock of the list of queues.
  int visitors;
  busy_memory busy;
  struct impel_queue *next;
};

// `stream` is as `handle` in stream_table.
impel_queue *queue_create(impel_place place, void *const *stream, failure *why);

// A queue lasts until its last visitor leaves. These give null if there is no such queue, or no longer.
impel_queue *queue_visit(const impel_queue *handle);
impel_queue *queue_visit_number(uint64_t number);
void queue_leave(impel_queue *queue);

// Takes a queue off the list, under its call_lock.
void queue_retire(impel_queue *queue);

// A lasting copy of a call's name and site, made under the queue's call_lock. Null if there is no memory for it.
const call_origin *queue_keep_origin(impel_queue *queue, const char *name, const impel_site *site);

// Waits on the host for a position, or under its call_lock for WHOLE_STREAM, and finds any failure so far.
// Returns whether the work is over.
bool queue_await(impel_queue *queue, uint64_t position, late_failure *late);

// Under the queue's call_lock, after a wait for all its calls.
void queue_refresh(impel_queue *queue);

// Within `call`, makes the queue's later work wait for a position of another. False if it cannot, and the host must.
bool queue_follow(impel_queue *queue, struct queued_stream *call, bool is_captured, impel_queue *other,
                  uint64_t position, failure *why);

// Notes that the work up to `position` uses these bytes.
void queue_note_busy(impel_queue *queue, footprint used, uint64_t position);

// Visits the queue with the lowest number above `after` whose work is in the way of `wanted`, and gives how far.
impel_queue *queue_in_the_way(const footprint *wanted, uint64_t after, uint64_t *position);

#endif
