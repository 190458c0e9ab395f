// A hazard is unfinished work of a queue in memory that a call needs. These functions order the call behind such work,
// and report the failures that the waits bring to light.
#ifndef IMPEL_EXEC_QUEUED_HAZARDS_H
#define IMPEL_EXEC_QUEUED_HAZARDS_H

#include "exec/queued/queued_call.h"

// Visits a queue and takes its call_lock. A handle that is not a queue is refused.
impel_queue *lock_queue(call *c, const impel_queue *handle);
void unlock_queue(impel_queue *queue);

// Waits on the host, and makes any failure of the queue's work the call's.
bool await_queue(call *c, impel_queue *queue, uint64_t position);
bool report_late_failure(call *c, const late_failure *late);

// Puts the call behind a position of a queue: in its own queue's order if it can, and else by waiting.
bool follow_queue(call *c, impel_queue *other, uint64_t position);

// Does that for all work that is in the way of these bytes.
bool follow_users_of(call *c, const void *address, size_t bytes, access mode);

// The same for all the call's memory. A call whose queue cannot reach it all is refused, or waits.
bool resolve_hazards(call *c);

// Whether the call's queue can use a result or a count later. A variable could be read too early, or be gone too soon.
// If this is false, the call has waited.
bool queue_reaches_later(call *c, const void *address, int argument);

// Waits until no queue can touch an array. The failures of their work are left for others to tell.
bool await_release(call *c, const allocation_extent *array);

// Says that the queue's work up to `position` uses the call's memory.
void note_footprint(call *c, uint64_t position);

#endif
