// Keeps a call from meeting the unfinished work of queues in its memory, and words what the waits bring to light.
#ifndef IMPEL_CALL_HAZARDS_H
#define IMPEL_CALL_HAZARDS_H

#include "exec/queued/queued_call.h"

// Visits a queue and takes its turn, or refuses a handle that is not one.
impel_queue *take_turn(call *c, const impel_queue *handle);
void yield_turn(impel_queue *queue);

// Waits on the host, and makes any failure of the queue's work the call's.
bool await_queue(call *c, impel_queue *queue, uint64_t position);
bool report_late_failure(call *c, const late_failure *late);

// Puts the call behind a position of a queue: in its own queue's order if it can, and else by waiting.
bool follow_queue(call *c, impel_queue *other, uint64_t position);

// Does that for all work that is in the way of these bytes.
bool follow_users_of(call *c, const void *address, size_t bytes, access mode);

// The same for the call's uses. A call on a queue that cannot reach them all is refused, or waits.
bool follow_users(call *c);

// For a result or a count. Returns whether the call's queue can see to it later; otherwise the call has waited.
bool reach_number(call *c, const void *address, size_t bytes, access mode, int argument);

// Waits until no queue can touch an array. The failures of their work are left for others to tell.
bool await_release(call *c, const allocation_extent *array);

// Says that the queue's work up to `position` uses the call's memory.
void note_uses(call *c, uint64_t position);

// A deferred check of an output's room is a permute whose `argument` has this added.
enum { SHORT_OUTPUT = ARGUMENT_IDS };

#endif
