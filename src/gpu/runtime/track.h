// A track is what a line of calls holds on a GPU while the host runs ahead: a lane, and scratch that each call leaves
// to the next. A queue has one, and so has each graph. Its functions need the GPU's context to be current.
#ifndef IMPEL_GPU_RUNTIME_TRACK_H
#define IMPEL_GPU_RUNTIME_TRACK_H

#include "deferral.h"
#include "gpu/jit/program.h"
#include "gpu/runtime/stream.h"

typedef struct track {
  const gpu *device;
  lane *lane;
  cuda_stream lanes_own_stream;
  struct held_block *blocks;
  bool is_captured;
  bool has_new_work;     // since the call began
  atomic_bool can_fault; // some kernel did, since the last fault was forgotten
} track;

// A fault, and the kernel that met it.
typedef struct blamed_fault {
  fault fault;
  const call_origin *origin;
  const module *module;
} blamed_fault;

// Takes a lane, whose work goes to `*stream` from then on unless that pointer is null.
bool track_open(track *made, const gpu *device, const cuda_stream *stream, failure *why);

// No work may be left on it.
void track_close(track *done);

// Scratch stays with a call until track_end_call.
void *track_scratch(track *own, size_t bytes, failure *why);
void track_end_call(track *own);

// Hands back the scratch that no call holds. No work may be left that uses it.
void track_trim(track *own);

// Takes over the lane's board, which earlier kernels may still use, so that it can get a larger one.
bool track_keep_board(track *own, failure *why);

// Waits for the stream, or refuses if that is being captured.
bool track_wait(const track *own, failure *why);

// Finds the first fault of the kernels that are done, unless `found` holds one already.
// It looks through another lane, since the track's own stream may be busy, captured or gone.
bool track_find_fault(const track *own, const lane *side, blamed_fault *found, failure *why);

// No kernel may be running on the track.
bool track_forget_fault(track *own, const lane *side);

#endif
