// Streams and the work that goes on them. As on a GPU, a kernel's failure shows only in the calls after its launch.
#include "driver/devices.h"
#include "driver/graphs.h"
#include "driver/handles.h"
#include "driver/sharing.h"
#include "machine/memory.h"

#include <stdint.h>

enum { PLAIN_SHARED_BYTES = 48 << 10, MOST_GRID_HEIGHT = 65535, BLOCKS_PER_MULTIPROCESSOR = 2 };

cuda_result cuStreamCreate(cuda_stream *stream, unsigned flags) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  *stream = handle_make(HANDLE_STREAM, queue_make(flags == CU_STREAM_DEFAULT));
  return CUDA_SUCCESS;
}

// Its work goes on.
cuda_result cuStreamDestroy_v2(cuda_stream stream) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  handle_destroy_stream(stream);
  return CUDA_SUCCESS;
}

cuda_result cuStreamGetCtx(cuda_stream stream, cuda_context *context) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  const bool is_default = (uintptr_t)stream <= PER_THREAD_STREAM;
  *context = is_default ? current_context() : ((const queue *)handle_subject(stream, HANDLE_STREAM))->context;
  return CUDA_SUCCESS;
}

// A wait that is made to fail still waits, or no caller could know when its memory is free again.
cuda_result cuStreamSynchronize(cuda_stream stream) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  queue *line = queue_of(stream);
  if (!line) return RESULT_INVALID_HANDLE;
  if (spoils_capture(line)) return RESULT_CAPTURE_UNSUPPORTED;
  census.waits++;
  queue_await(line, line->added);
  return call_is_doomed(__func__) ? RESULT_UNKNOWN : sticky_error;
}

cuda_result cuCtxSynchronize(void) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  census.waits++;
  queue_finish();
  return call_is_doomed(__func__) ? RESULT_UNKNOWN : sticky_error;
}

// Whether the bytes start in one of the driver's allocations and run past its end. Mappings may follow each other.
static bool overruns(const void *address, size_t bytes) {
  const allocation *block = memory_find(address);
  if (!block) return false;
  const char *end = block->begin + block->bytes;
  const size_t room = (size_t)(end - (const char *)address);
  return bytes > room && (!block->reserved || !memory_find(end) || overruns(end, bytes - room));
}

cuda_result cuMemcpyAsync(void *to, const void *from, size_t bytes, cuda_stream stream) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  queue *line = queue_of(stream);
  if (!line) return RESULT_INVALID_HANDLE;
  if (bytes == 0) return CUDA_SUCCESS;
  if (!to || !from || overruns(to, bytes) || overruns(from, bytes)) return RESULT_INVALID_VALUE;
  count_copy(to, from, bytes);
  queue_copy(line, to, from, 0, bytes);
  if (memory_find(to) && memory_find(from)) return CUDA_SUCCESS;
  if (line->capture) give_up("a copy of pageable memory was captured.");
  queue_run(line, line->added); // the real driver is done with pageable memory by now
  return CUDA_SUCCESS;
}

cuda_result cuMemsetD8Async(void *to, unsigned char value, size_t bytes, cuda_stream stream) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  queue *line = queue_of(stream);
  if (!line) return RESULT_INVALID_HANDLE;
  if (bytes == 0) return CUDA_SUCCESS;
  if (!memory_find(to) || overruns(to, bytes)) return RESULT_INVALID_VALUE;
  queue_copy(line, to, NULL, value, bytes);
  return CUDA_SUCCESS;
}

static bool is_within_limits(const launch *job) {
  const emulated_index grid = job->grid_size;
  const uint64_t threads = (uint64_t)job->block_size.x * job->block_size.y * job->block_size.z;
  const int most_shared = job->code->most_dynamic_shared >= 0 ? job->code->most_dynamic_shared
                                                              : PLAIN_SHARED_BYTES - kernel_static_shared(job->code);
  return grid.x > 0 && grid.x <= INT32_MAX && grid.y > 0 && grid.y <= MOST_GRID_HEIGHT && grid.z > 0 &&
         grid.z <= MOST_GRID_HEIGHT && threads > 0 && threads <= MOST_BLOCK_THREADS &&
         threads <= (uint64_t)job->code->most_threads && (int64_t)job->dynamic_shared <= most_shared;
}

cuda_result cuLaunchKernel(cuda_function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                           unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                           cuda_stream stream, void **parameters, void **extra) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  queue *line = queue_of(stream);
  if (!line || !handle_is_of_current_context(function, HANDLE_FUNCTION)) return RESULT_INVALID_HANDLE;
  const int resident = devices.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  const launch job = {.code = handle_subject(function, HANDLE_FUNCTION),
                      .arguments = parameters,
                      .grid_size = {blocks_x, blocks_y, blocks_z},
                      .block_size = {threads_x, threads_y, threads_z},
                      .dynamic_shared = shared_bytes,
                      .device = current_context()->device,
                      .reaches_pageable_memory = devices.reaches_pageable_memory,
                      .most_shared_bytes = (size_t)devices.most_shared_bytes,
                      .resident_blocks = resident < MOST_RESIDENT_BLOCKS ? resident : MOST_RESIDENT_BLOCKS};
  if (extra || !is_within_limits(&job)) return RESULT_INVALID_VALUE;
  queue_launch(line, &job);
  return CUDA_SUCCESS;
}
