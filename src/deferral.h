// The part of a back end's contract that serves queues.
//
// An engine whose work has a deferral puts its steps on the queue's stream, and returns without waiting for them. What
// fails before that is its failure, as ever. A fault shows only when the queue is waited for.
#ifndef IMPEL_DEFERRAL_H
#define IMPEL_DEFERRAL_H

#include "engine.h"

// Which call it was. It lasts as long as the queue.
typedef struct call_origin {
  const char *name;
  impel_site site;
} call_origin;

// What came to light in a wait: a fault, or else `why`. Start it with late_begin.
typedef struct late_failure {
  const call_origin *culprit; // null if the wait itself failed
  fault fault;
  failure why;
} late_failure;

static inline void late_begin(late_failure *late) {
  late->culprit = NULL;
  late->fault.kind = FAULT_NONE;
  late->why.status = IMPEL_OK;
}

static inline bool late_is_ok(const late_failure *late) {
  return late->fault.kind == FAULT_NONE && late->why.status == IMPEL_OK;
}

// Reduce, scan and reduce_runs cannot be deferred on a GPU for larger elements.
enum { MAX_DEFERRED_BYTES = 64 };

typedef struct deferral {
  const call_origin *origin;

  // Where the job's result, count or position goes, in place of the job's own pointer. The queue's place reaches it.
  void *result;

  // If not null, the input has only this many elements, perhaps 0, unless that is more than its length. It is read when
  // the work runs. Only copy, reduce, scan, select and sort have one, and then neither offsets nor `rejected`.
  const uint64_t *limit;

  // Waits for the queue, and takes the deferral off the work.
  bool (*catch_up)(work *);

  // Set by cuda_queue_begin.
  struct track *track;
  bool is_captured;
} deferral;

// A stream, with the memory and the events that its calls need. Positions count its calls and marks, from 1.
// Only cuda_queue_await, cuda_queue_keep_mark, and cuda_queue_follow for `other` may overlap other uses of a queue.
typedef struct gpu_queue gpu_queue;

// Stands for all that is on the stream, the application's own work included.
#define WHOLE_STREAM UINT64_MAX

// `stream` points to the application's stream, or is null.
gpu_queue *cuda_queue_open(int device, void *const *stream, failure *why);
void cuda_queue_close(gpu_queue *queue);
void *cuda_queue_stream(const gpu_queue *queue);

// A call lies between these two. The second gives its position, which is 0 if it put nothing on the stream to run.
bool cuda_queue_begin(gpu_queue *queue, deferral *call, failure *why);
uint64_t cuda_queue_end(gpu_queue *queue, deferral *call, failure *why);

// Device memory that lasts until the call's work is done.
void *cuda_queue_scratch(const deferral *call, size_t bytes, failure *why);

// Says that a captured call uses this address, so that its array is kept for as long as the graph.
bool cuda_queue_capture_address(const deferral *call, const void *address, failure *why);

// Says that a call follows raw pointers, which makes it the suspect if the device meets a bad address.
void cuda_queue_suspect(gpu_queue *queue, const call_origin *call);

bool cuda_queue_copy(work *task, void *to, const void *from, size_t bytes);

// As the back end's sort, which knows no limit.
bool cuda_queue_sort(work *task, const sort_job *job);

// Within a call. The first gives the position of the stream's end, or 0 on failure.
uint64_t cuda_queue_mark(gpu_queue *queue, const deferral *call, failure *why);
bool cuda_queue_follow(const deferral *call, gpu_queue *other, uint64_t position, failure *why);

// Marks a position now, so that a later wait for it does not include the work that is still to come.
bool cuda_queue_keep_mark(gpu_queue *queue, uint64_t position, failure *why);

// Waits for a position, and finds any failure so far. Returns whether the work is over, which only a capture prevents.
bool cuda_queue_await(gpu_queue *queue, uint64_t position, late_failure *late);

// After a wait for all its calls: forgets the failure, and hands scratch back.
void cuda_queue_refresh(gpu_queue *queue);

#endif
