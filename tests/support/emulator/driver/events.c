// An event is a count of the steps of one stream, or a point in a capture.
#include "driver/devices.h"
#include "driver/graphs.h"

#include <stdlib.h>

struct CUevent_st {
  cuda_context context;
  queue *line; // null until it is recorded
  uint64_t count, capture;
};

cuda_result cuEventCreate(cuda_event *event, unsigned flags) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  if (flags != CU_EVENT_DISABLE_TIMING) give_up("events that measure time are not emulated.");
  *event = resize_array(NULL, 1, sizeof **event);
  **event = (struct CUevent_st){.context = current_context()};
  return CUDA_SUCCESS;
}

cuda_result cuEventDestroy_v2(cuda_event event) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  free(event);
  return RESULT_OF_RELEASE;
}

cuda_result cuEventRecord(cuda_event event, cuda_stream stream) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  queue *line = queue_of(stream);
  if (!line || line->context != event->context) return RESULT_INVALID_HANDLE;
  queue_follow_legacy(line);
  *event = (struct CUevent_st){event->context, line, line->added, capture_id(line)};
  return CUDA_SUCCESS;
}

// As with a stream, a wait that is made to fail still waits.
cuda_result cuEventSynchronize(cuda_event event) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  if (spoils_capture(event->capture ? event->line : NULL) || event->capture) return RESULT_CAPTURE_UNSUPPORTED;
  census.waits++;
  if (event->line) queue_await(event->line, event->count);
  return call_is_doomed(__func__) ? RESULT_UNKNOWN : sticky_error;
}

cuda_result cuStreamWaitEvent(cuda_stream stream, cuda_event event, unsigned flags) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  queue *line = queue_of(stream);
  if (!line) return RESULT_INVALID_HANDLE;
  if (flags != 0) return RESULT_INVALID_VALUE;
  if (event->capture) return capture_join(event->capture, line) ? CUDA_SUCCESS : RESULT_INVALID_VALUE;
  if (line->capture && spoils_capture(line)) return RESULT_CAPTURE_UNSUPPORTED;
  if (event->line) queue_follow(line, event->line, event->count);
  return CUDA_SUCCESS;
}
