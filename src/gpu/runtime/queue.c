// The host and other streams wait for a queue at marks, which are CUDA events.
#include "gpu/runtime/queue.h"

#include "checking/guards/guard.h"
#include "gpu/runtime/graphs.h"

#include <pthread.h>
#include <stdlib.h>

// A mark that has made way for a newer one is replaced by the next, which is a safe point to wait for too.
enum { MARK_COUNT = 32 };

typedef struct mark {
  cuda_event event;
  uint64_t position;
  uint64_t capture; // the id of the one that it was recorded in, or 0
} mark;

struct gpu_queue {
  queued_stream queued;
  unsigned long long context_id;
  // The application may destroy or capture its stream, so each call on that leaves a mark to wait for.
  bool is_borrowed;
  pthread_t latest_thread;

  pthread_mutex_t side_lock; // for these two
  gpu_stream *side;
  blamed_fault fault;

  pthread_mutex_t lock; // for the rest
  uint64_t position, mark_count;
  mark marks[MARK_COUNT];
  const call_origin *latest_call, *suspect;
};

static bool enter(const gpu_queue *queue, failure *why) {
  const gpu *device = gpu_enter(queue->queued.device->index, why);
  if (!device) return false;
  if (device->context_id == queue->context_id) return true;
  gpu_leave();
  return fail(why, IMPEL_ERROR_FREED, "The queue was lost in a reset of device %d. Free it, and make a new one.",
              device->index);
}

static cuda_stream stream_of(const gpu_queue *queue) { return queue->queued.stream->handle; }

// `*id` is 0 unless the stream is being captured. `graph` may be null.
static bool read_capture(cuda_stream stream, uint64_t *id, cuda_graph *graph, failure *why) {
  int status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!driver_check(driver.cuStreamGetCaptureInfo_v2(stream, &status, id, graph, NULL, NULL), "look at a stream", why))
    return false;
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) *id = 0;
  return status == CU_STREAM_CAPTURE_STATUS_NONE || status == CU_STREAM_CAPTURE_STATUS_ACTIVE ||
         fail(why, IMPEL_ERROR_DEVICE,
              "An earlier error has spoiled the capture of the queue's stream. End the capture.");
}

static bool check_owner(const gpu *device, cuda_stream stream, failure *why) {
  cuda_context owner = NULL;
  if (!driver_check(driver.cuStreamGetCtx(stream, &owner), "look at a stream", why)) return false;
  if (owner == device->context) return true;
  int owners_device = -1;
  if (!driver_check(driver.cuCtxPushCurrent_v2(owner), "look at a stream", why)) return false;
  driver.cuCtxGetDevice(&owners_device);
  driver.cuCtxPopCurrent_v2(&owner);
  if (owners_device != device->handle)
    return fail(why, IMPEL_ERROR_PLACE, "the stream does not belong to device %d. Name the device that it was made on.",
                device->index);
  return fail(why, IMPEL_ERROR_PLACE,
              "the stream belongs to a green context or another of the application's own, and Impel works only in the "
              "primary context of device %d. Give a stream of that context, and order the two by events.",
              device->index);
}

static gpu_queue *open_queue(int device, void *const *stream, failure *why) {
  const gpu *entered = gpu_enter(device, why);
  if (!entered) return NULL;
  gpu_queue *made = malloc(sizeof *made);
  if (made)
    *made = (gpu_queue){.context_id = entered->context_id,
                        .is_borrowed = stream,
                        .side_lock = PTHREAD_MUTEX_INITIALIZER,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
  else
    fail(why, IMPEL_ERROR_MEMORY, "the host has no room for another queue.");
  cuda_stream borrowed = stream && *stream ? *stream : (cuda_stream)LEGACY_STREAM;
  if (made && (!stream || check_owner(entered, borrowed, why))) made->side = stream_take(entered, why);
  const bool ok = made && made->side && queued_open(&made->queued, entered, stream ? &borrowed : NULL, why);
  if (!ok && made && made->side) stream_give_back(entered, made->side);
  gpu_leave();
  if (ok) return made;
  free(made);
  return NULL;
}

// A reset, or the driver's end at exit, has taken the events along.
static void close_queue(gpu_queue *queue) {
  failure ignored;
  ignored.status = IMPEL_OK;
  const bool has_context = enter(queue, &ignored);
  for (int k = 0; has_context && k < MARK_COUNT; k++)
    if (queue->marks[k].event) driver.cuEventDestroy_v2(queue->marks[k].event);
  graphs_disown(queue);
  graphs_trim();
  queued_close(&queue->queued);
  stream_give_back(queue->queued.device, queue->side);
  if (has_context) gpu_leave();
  free(queue);
}

static void *handle_of(const gpu_queue *queue) { return stream_of(queue); }

// ---- Marks. These hold the queue's lock.

static const mark *add_mark(gpu_queue *queue, uint64_t capture, failure *why) {
  mark *added = &queue->marks[queue->mark_count % MARK_COUNT];
  if (!added->event &&
      !driver_check(driver.cuEventCreate(&added->event, CU_EVENT_DISABLE_TIMING), "create an event", why))
    return NULL;
  if (!driver_check(driver.cuEventRecord(added->event, stream_of(queue)), "record an event", why)) return NULL;
  queue->mark_count++;
  added->position = ++queue->position;
  added->capture = capture;
  return added;
}

// The mark at a position, or else the first after it that is not just part of a graph.
static const mark *find_mark(const gpu_queue *queue, uint64_t position) {
  const mark *found = NULL;
  for (uint64_t age = 1; age <= queue->mark_count && age <= MARK_COUNT; age++) {
    const mark *each = &queue->marks[(queue->mark_count - age) % MARK_COUNT];
    if (each->position < position) break;
    if (each->position == position || !each->capture) found = each;
  }
  return found;
}

// ---- Waiting

static bool mark_for(gpu_queue *queue, uint64_t position, mark *copy, failure *why) {
  pthread_mutex_lock(&queue->lock);
  const mark *found = find_mark(queue, position);
  uint64_t capture = 0;
  if (!found && read_capture(stream_of(queue), &capture, NULL, why)) found = add_mark(queue, capture, why);
  if (found) *copy = *found;
  pthread_mutex_unlock(&queue->lock);
  return found != NULL;
}

static bool refuse_captured_wait(failure *why) {
  return fail(why, IMPEL_ERROR_ARGUMENT,
              "this would wait for a stream that is being captured in a graph, or for an event of a capture. Wait "
              "before the capture begins, or after a launch of the graph.");
}

// The per-thread default stream is another stream on each thread, which must first catch up with the one before.
static bool change_thread(gpu_queue *queue, failure *why) {
  if (stream_of(queue) != (cuda_stream)PER_THREAD_STREAM) return true;
  pthread_mutex_lock(&queue->lock);
  const mark *latest = pthread_equal(queue->latest_thread, pthread_self()) ? NULL : find_mark(queue, queue->position);
  const bool ok = !latest || latest->capture ||
                  driver_check(driver.cuStreamWaitEvent(stream_of(queue), latest->event, 0), "order two streams", why);
  if (ok) queue->latest_thread = pthread_self();
  pthread_mutex_unlock(&queue->lock);
  return ok;
}

static void report_bad_address(gpu_queue *queue, late_failure *late) {
  pthread_mutex_lock(&queue->lock);
  late->culprit = queue->suspect ? queue->suspect : queue->latest_call;
  const bool has_suspect = queue->suspect != NULL;
  pthread_mutex_unlock(&queue->lock);
  fail(&late->why, IMPEL_ERROR_DEVICE,
       "Device %d met an illegal address, in this call or in other work. It is the queue's latest call%s. "
       "Guards would have stopped a function's access, so look at unguarded calls and at wrapped memory. The CUDA "
       "context is lost, so restart the process to use the GPU again.",
       queue->queued.device->index, has_suspect ? " with a raw pointer" : "");
}

static bool wait_for(gpu_queue *queue, uint64_t position, late_failure *late) {
  failure *why = &late->why;
  mark reached = {0};
  cuda_result result;
  if (position == WHOLE_STREAM) {
    if (read_capture(stream_of(queue), &reached.capture, NULL, why) && !reached.capture) change_thread(queue, why);
    if (reached.capture) return refuse_captured_wait(why);
    result = driver.cuStreamSynchronize(stream_of(queue));
  } else {
    const bool has_mark = mark_for(queue, position, &reached, why);
    if (reached.capture) return refuse_captured_wait(why);
    result = has_mark ? driver.cuEventSynchronize(reached.event) : driver.cuStreamSynchronize(stream_of(queue));
  }
  if (is_bad_address(result)) {
    late_begin(late);
    report_bad_address(queue, late);
  }
  driver_check(result, "finish the work", why);
  return true;
}

static bool has_fault(gpu_queue *queue, bool looks_anew, failure *why) {
  pthread_mutex_lock(&queue->side_lock);
  blamed_fault found = {0};
  const bool must_look = looks_anew || queue->fault.fault.kind == FAULT_NONE;
  if (must_look && queued_find_fault(&queue->queued, queue->side, &found, why) &&
      graphs_find_fault(queue, queue->side, &found, why) && found.fault.kind != FAULT_NONE)
    queue->fault = found;
  const bool has_one = queue->fault.fault.kind != FAULT_NONE;
  pthread_mutex_unlock(&queue->side_lock);
  return has_one;
}

static void report_fault(gpu_queue *queue, uint64_t position, late_failure *late) {
  if (!has_fault(queue, false, &late->why)) return;
  pthread_mutex_lock(&queue->lock);
  const uint64_t latest = queue->position;
  pthread_mutex_unlock(&queue->lock);
  // A later kernel may have been half way through writing its fault.
  if (position < latest && wait_for(queue, latest, late)) has_fault(queue, true, &late->why);

  pthread_mutex_lock(&queue->side_lock);
  const blamed_fault found = queue->fault;
  pthread_mutex_unlock(&queue->side_lock);
  if (!late_is_ok(late) || found.fault.kind == FAULT_NONE) return;
  late->culprit = found.origin;
  struct work work = {.device = queue->queued.device->index, .why = &late->why};
  if (found.fault.kind == FAULT_INDEX)
    work.fault = found.fault;
  else
    guards_explain(&work, found.module, found.fault, &found.report);
  late->fault = work.fault;
  late->fault_scene = work.fault_scene;
}

static bool await(gpu_queue *queue, uint64_t position, late_failure *late) {
  if (!enter(queue, &late->why)) return true;
  const bool is_over = position == 0 || wait_for(queue, position, late);
  if (late_is_ok(late)) report_fault(queue, position, late);
  gpu_leave();
  return is_over;
}

static void suspect_call(gpu_queue *queue, const call_origin *call) {
  pthread_mutex_lock(&queue->lock);
  queue->suspect = call;
  pthread_mutex_unlock(&queue->lock);
}

static void refresh(gpu_queue *queue) {
  failure ignored;
  ignored.status = IMPEL_OK;
  if (!enter(queue, &ignored)) return;
  pthread_mutex_lock(&queue->side_lock);
  const bool had_fault = queue->fault.fault.kind != FAULT_NONE;
  queue->fault.fault.kind = FAULT_NONE;
  if (had_fault) graphs_forget_faults(queue, queue->side);
  if (!had_fault || queued_forget_fault(&queue->queued, queue->side)) queue->queued.can_fault = false;
  pthread_mutex_unlock(&queue->side_lock);
  suspect_call(queue, NULL);
  queued_trim(&queue->queued);
  graphs_trim();
  gpu_leave();
}

// ---- Calls

static queued_stream *begin_call(gpu_queue *queue, const call_origin *call, bool *is_captured, failure *why) {
  if (!enter(queue, why)) return NULL;
  uint64_t capture = 0;
  cuda_graph graph = NULL;
  queued_stream *used = NULL;
  if (read_capture(stream_of(queue), &capture, &graph, why))
    used = capture                     ? graph_stream(queue, &queue->queued, graph, capture, why)
           : change_thread(queue, why) ? &queue->queued
                                       : NULL;
  *is_captured = capture != 0;
  if (!used) {
    gpu_leave();
    return NULL;
  }
  used->origin = call;
  used->stream->header.call++;
  return used;
}

static uint64_t end_call(gpu_queue *queue, queued_stream *call, failure *why) {
  uint64_t position = 0;
  if (call->has_new_work && !call->is_captured) {
    pthread_mutex_lock(&queue->lock);
    queue->latest_call = call->origin;
    if (!queue->is_borrowed)
      position = ++queue->position;
    else if (add_mark(queue, 0, why))
      position = queue->position;
    else
      driver.cuStreamSynchronize(stream_of(queue)); // nobody could wait for it later
    pthread_mutex_unlock(&queue->lock);
  }
  queued_end_call(call);
  gpu_leave();
  return position;
}

// The kernels for large elements take their values from pageable memory, and know no limit.
static bool can_enqueue(const any_job *job) {
  const function *op = job->kind == ENGINE_reduce            ? job->reduce.op
                       : job->kind == ENGINE_scan            ? job->scan.op
                       : job->kind == ENGINE_reduce_runs     ? job->reduce_runs.op
                       : job->kind == ENGINE_reduce_segments ? job->reduce_segments.op
                                                             : NULL;
  return !op || op->result->size <= MAX_SMALL_BYTES;
}

static uint64_t mark_end(gpu_queue *queue, const queued_stream *call, failure *why) {
  uint64_t capture = 0;
  if (call->is_captured && !read_capture(stream_of(queue), &capture, NULL, why)) return 0;
  pthread_mutex_lock(&queue->lock);
  const uint64_t position = add_mark(queue, capture, why) ? queue->position : 0;
  pthread_mutex_unlock(&queue->lock);
  return position;
}

static bool keep_mark(gpu_queue *queue, uint64_t position, failure *why) {
  if (!enter(queue, why)) return false;
  mark kept;
  const bool ok = mark_for(queue, position, &kept, why) && (!kept.capture || refuse_captured_wait(why));
  gpu_leave();
  return ok;
}

// A captured event draws the stream that follows it into its capture, for as long as that is open.
static bool follow(queued_stream *call, gpu_queue *other, uint64_t position, failure *why) {
  if (!enter(other, why)) return false;
  mark awaited;
  uint64_t open_capture = 0;
  const bool has_mark = mark_for(other, position, &awaited, why) &&
                        (!awaited.capture || read_capture(stream_of(other), &open_capture, NULL, why));
  gpu_leave();
  if (!has_mark) return false;
  if (awaited.capture != open_capture || (call->is_captured && !awaited.capture) ||
      (awaited.capture && awaited.position != position))
    return fail(why, IMPEL_ERROR_ARGUMENT,
                "work in the capture of a graph and work outside it cannot wait for each other. Wait for the earlier "
                "queue before the capture begins.");
  call->has_new_work = true;
  return driver_check(driver.cuStreamWaitEvent(call->stream->handle, awaited.event, 0), "order two streams", why);
}

const stream_table gpu_streams = {.open = open_queue,
                                  .close = close_queue,
                                  .handle = handle_of,
                                  .begin = begin_call,
                                  .end = end_call,
                                  .can_enqueue = can_enqueue,
                                  .scratch = queued_scratch,
                                  .keep_for_graph = graph_keep_address,
                                  .suspect = suspect_call,
                                  .mark = mark_end,
                                  .keep_mark = keep_mark,
                                  .follow = follow,
                                  .await = await,
                                  .refresh = refresh};
