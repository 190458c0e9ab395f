// Queues. A call with `.queue` checks its arguments and returns, and its work runs later, after the queue's earlier
// work.
#ifndef IMPEL_QUEUE_H
#define IMPEL_QUEUE_H

#include <impel/range.h>

/// A line of work on the host or on one device. Any thread may use it. Null stands for none: its work is done at once.
typedef struct impel_queue impel_queue;

/// A point in a queue's work. It is a plain value that needs no freeing. One of all zeroes has been reached, and so
/// have those of a freed queue. The members are private.
typedef struct impel_event {
  uint64_t queue, position;
} impel_event;

/// Sets `*queue` to a new queue whose calls run on `place`: in a CUDA stream on a GPU, and else on a thread of its own.
#define impel_queue_create(queue, place) (impel_queue_create)(queue, place, IMPEL_SITE(#queue ", " #place))
IMPEL_API IMPEL_MUST_USE impel_status(impel_queue_create)(impel_queue **queue, impel_place place,
                                                          const impel_site *site);

/// Sets `*queue` to a new queue that puts its work on your `CUstream` or `cudaStream_t`, which belongs to the primary
/// context of `device`. Null is the legacy default stream; `cudaStreamLegacy` and `cudaStreamPerThread` work too.
#define impel_queue_wrap(queue, device, stream) \
  (impel_queue_wrap)(queue, device, stream, IMPEL_SITE(#queue ", " #device ", " #stream))
IMPEL_API IMPEL_MUST_USE impel_status(impel_queue_wrap)(impel_queue **queue, impel_place device, void *stream,
                                                        const impel_site *site);

/// The `CUstream` of a queue on a GPU, for your own kernels and other libraries; else null.
IMPEL_API void *impel_queue_stream(const impel_queue *queue);

/// Waits for all of a queue's work. If a call failed during its work, this returns the first such error, with the
/// call's name, file and line, and the queue starts afresh. Until then, whatever else waits for the queue returns it
/// too.
#define impel_queue_wait(queue) (impel_queue_wait)(queue, IMPEL_SITE(#queue))
IMPEL_API IMPEL_MUST_USE impel_status(impel_queue_wait)(impel_queue *queue, const impel_site *site);

/// Waits for a queue's calls, and frees it even if it returns their error. A wrapped stream is left alone, and so is
/// null.
#define impel_queue_free(queue) (impel_queue_free)(queue, IMPEL_SITE(#queue))
IMPEL_API impel_status(impel_queue_free)(impel_queue *queue, const impel_site *site);

/// Sets `*event` to the end of the work that is on `queue` now.
#define impel_event_record(event, queue) (impel_event_record)(event, queue, IMPEL_SITE(#event ", " #queue))
IMPEL_API IMPEL_MUST_USE impel_status(impel_event_record)(impel_event *event, impel_queue *queue,
                                                          const impel_site *site);

/// Waits on the host until an event is reached.
#define impel_event_wait(event) (impel_event_wait)(event, IMPEL_SITE(#event))
IMPEL_API IMPEL_MUST_USE impel_status(impel_event_wait)(impel_event event, const impel_site *site);

/// Holds the later work of `queue` back until an event is reached. A GPU cannot wait for the host's work, so for that
/// this call waits.
#define impel_queue_follow(queue, event) (impel_queue_follow)(queue, event, IMPEL_SITE(#queue ", " #event))
IMPEL_API IMPEL_MUST_USE impel_status(impel_queue_follow)(impel_queue *queue, impel_event event,
                                                          const impel_site *site);

/// The first elements of `range`: as many as `count[0]` says when a call works on them, or all if it says more. `count`
/// is an array of `size_t` on any place, such as the count of an earlier call. No view can be made of such a range,
/// so make any other first.
IMPEL_API impel_range impel_take(impel_range range, impel_range count);

// What the call macros pass for an array that gets a count, position or truth: the address of its first element, or
// null unless it is a live, writable array of that kind.
IMPEL_API void *impel_answer_address(const impel_range *array, impel_kind kind);

#endif
