// A stream that runs behind the host. It holds scratch that each call leaves to the next. A queue has one, and so has
// each graph. These functions need the GPU's context to be current.
#ifndef IMPEL_GPU_RUNTIME_QUEUED_STREAM_H
#define IMPEL_GPU_RUNTIME_QUEUED_STREAM_H

#include "device.h"
#include "gpu/jit/program.h"
#include "gpu/runtime/stream.h"

typedef struct queued_stream {
  const gpu *device;
  gpu_stream *stream;
  cuda_stream own_handle;
  struct held_block *blocks;
  const call_origin *origin; // of the call under way
  bool is_captured;
  bool has_new_work;     // since the call began
  atomic_bool can_fault; // some kernel did, since the last fault was forgotten
} queued_stream;

// A fault, and the kernel that met it.
typedef struct blamed_fault {
  fault fault;
  fault_report report;
  const call_origin *origin;
  const module *module;
} blamed_fault;

// Takes a stream, whose work goes to `*handle` from then on unless that pointer is null.
bool queued_open(queued_stream *made, const gpu *device, const cuda_stream *handle, failure *why);

// No work may be left on it.
void queued_close(queued_stream *done);

// Scratch stays with a call until queued_end_call.
void *queued_scratch(queued_stream *own, size_t bytes, failure *why);
void queued_end_call(queued_stream *own);

// Hands back the scratch that no call holds. No work may be left that uses it.
void queued_trim(queued_stream *own);

// Takes over the stream's board, which earlier kernels may still use, so that it can get a larger one.
bool queued_keep_board(queued_stream *own, failure *why);

// Waits for the stream, or refuses if that is being captured.
bool queued_wait(const queued_stream *own, failure *why);

// Finds the first fault of the kernels that are done, unless `found` holds one already.
// It looks through another stream, since this one may be busy, captured or gone.
bool queued_find_fault(const queued_stream *own, const gpu_stream *side, blamed_fault *found, failure *why);

// No kernel may be running on the queued stream.
bool queued_forget_fault(queued_stream *own, const gpu_stream *side);

#endif
