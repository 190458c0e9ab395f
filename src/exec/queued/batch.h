// On a queue that is a thread, the jobs of one call go to the thread together. They outlive the call, so whatever
// they point to must come from call_memory.
#ifndef IMPEL_EXEC_QUEUED_BATCH_H
#define IMPEL_EXEC_QUEUED_BATCH_H

#include "call/call.h"
#include "exec/queued/queue.h"

typedef struct batch batch;

batch *batch_begin(call *c, impel_queue *queue, const call_origin *origin);
bool batch_add(batch *jobs, call *c, const any_job *job);

// Hands the jobs to the thread, once. Returns their position, or 0 if there are none or the call has failed.
uint64_t batch_submit(batch *jobs, call *c);

// Takes over the call's memory, and frees it when the jobs are done.
void batch_end(batch *jobs, call *c);

#endif
