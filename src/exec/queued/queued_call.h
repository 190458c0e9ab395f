// The executor of a call with `.queue`. The algorithm runs at once, on the caller's thread, and its jobs join the
// queue. When the algorithm needs a value from them, or moves data, the call waits for the queue. Its later jobs run at
// once.
#ifndef IMPEL_EXEC_QUEUED_QUEUED_CALL_H
#define IMPEL_EXEC_QUEUED_QUEUED_CALL_H

#include "call/call.h"
#include "exec/queued/queue.h"

typedef struct queued_call {
  executor executor;
  call *call;
  impel_queue *queue;
  const call_origin *origin;

  // One of these two is null.
  struct queued_stream *stream;
  struct batch *batch;

  bool is_captured; // in a graph
} queued_call;

// Locks the queue until queued_call_end, and makes the queue's place the call's.
void queued_call_begin(call *c, const impel_queue *handle);
void queued_call_end(call *c);

// The last step of the call. It hands the call's memory to the jobs that have yet to run.
void queued_call_release(call *c);

#endif
