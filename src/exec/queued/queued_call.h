// A call's turn on its queue, from call_begin to call_end.
//
// The algorithm runs at once, on the caller's thread, but its engines only join the queue. Where it needs something
// from one of them, or moves data, the turn waits for the queue, and the rest of the call runs as if it had none. On a
// thread's queue a job outlives the call, so whatever it points to must come from call_memory.
#ifndef IMPEL_EXEC_QUEUED_QUEUED_CALL_H
#define IMPEL_EXEC_QUEUED_QUEUED_CALL_H

#include "call/call.h"
#include "exec/queued/queue.h"
#include "exec/queued/step.h"

enum { MAX_TURN_NUMBERS = 3 }; // two answers and a limit

typedef struct call_turn {
  errand errand;
  deferral deferral;
  impel_queue *queue;
  const backend *engines; // of the queue's place

  // Results and counts, which are not among the call's uses.
  int number_count;
  footprint numbers[MAX_TURN_NUMBERS];

  bool may_have_limit;
  uint32_t limited_arguments; // a bit each
  impel_place limit_place;

  void *left_result;  // where an engine that has joined the queue will put its result
  view *landing;      // the same, if that is scratch from which it is converted
  int64_t most_count; // that the result can be, if it is a count

  // For a thread's queue.
  queued_step *steps, **last_step;
  work work;
  int offered_threads;
  struct block *blocks;
  atomic_int owners; // of the blocks, and so of this struct
} call_turn;

// Waits for the queue's turn, and makes the queue's place the call's.
void turn_begin(call *c, const impel_queue *handle);

// Puts the engines of the call's place behind the queue.
void turn_start(call *c);

void turn_end(call *c);

// Waits for the queue, unless the call has done so or has none. `reason` goes on from "it must wait, since".
bool turn_wait(call *c, const char *reason);

// A stream goes on after a fault. This lets one end the call before it overwrites its input, except in a graph.
static inline void turn_await_faults(call *c) {
  if (c->work.deferral && c->turn->queue->stream && !c->turn->deferral.is_captured) turn_wait(c, "it can fault");
}

// Whether the call's scratch comes from cuda_queue_scratch.
static inline bool turn_has_scratch(const call *c, impel_place place) {
  return c->work.deferral && c->turn->queue->stream && places_equal(place, c->turn->queue->place);
}

bool turn_move(call *c, void *to, const void *from, size_t bytes);

// As move_between, for the elements of views, which need not be there when it returns.
static inline bool move_in_turn(call *c, const view *to, impel_place to_place, const view *from,
                                impel_place from_place) {
  const size_t bytes = (size_t)from->length * from->type->size;
  if (c->work.deferral) return turn_move(c, to->data, from->data, bytes);
  return move_between(&c->work, to->data, to_place, from->data, from_place, bytes);
}

// Lets the count of an impel_take stay unread until the work runs. The algorithm may then use only copy, reduce, scan,
// select and sort, each over the whole input. This comes before any argument is opened.
static inline void allow_limit(call *c) {
  if (c->turn) c->turn->may_have_limit = !c->moves_data && !CALL_HAS(c, SEGMENTS);
}

// Whether the views' lengths are only the most that they can be.
static inline bool call_has_limit(const call *c) { return c->turn && c->turn->deferral.limit; }

// Whether to shun a way of working that needs answers from engines.
static inline bool call_is_queued(const call *c) { return c->work.deferral || call_has_limit(c); }

#endif
