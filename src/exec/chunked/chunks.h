// The chunks of a chunked call. Each is a small call on one device, which moves its own data in and back:
//
//   view *in = chunk_view(self, job->in, READS);
//   if (chunk_start(self)) RUN(&self->call, reduce, ...);
//
// Chunks run at the same time. What one carries over to the next, it reads and writes during its turn.
#ifndef IMPEL_EXEC_CHUNKED_CHUNKS_H
#define IMPEL_EXEC_CHUNKED_CHUNKS_H

#include "call/run.h"
#include "exec/chunked/plan.h"

// The elements from `begin` to `end`, of which there is at least one, and the device that works on them.
typedef struct share {
  int64_t begin, end;
  int device;
} share;

// How one job is cut: along the shards of an array, or by the call's plan.
typedef struct cutting {
  int64_t count;
  bool follows_shards;
  share shards[MAX_SHARDS];
  const chunk_plan *plan;
  int64_t length, chunk_length;
} cutting;

// Cuts `length` elements along the first sharded array in `views`, some of which may be null, if the call spans devices
// and there is one. Else chunks have at most `chunk_length` elements.
void cut_job(cutting *cuts, const call *c, int64_t length, int64_t chunk_length, const view *const *views, int count);

share share_at(const cutting *cuts, int64_t index);

typedef struct chunk {
  int64_t index;
  share share;
  call call;

  // The rest is private.
  call *whole;
  struct relay *relay;
  struct cut_view *cut_views;
} chunk;

typedef void chunk_task(chunk *self, void *context);

// Runs the task on each chunk, and reports as an engine does, with a fault's position counted in the whole.
// After a failure or a fault no chunk starts.
bool run_chunks(call *c, const cutting *cuts, chunk_task *task, void *context);

// The chunk's part of a view of the whole call, and its own copy of a function. Null gives null.
view *chunk_view(chunk *self, const view *whole, access mode);
const function *chunk_function(chunk *self, const function *whole);

// Brings those to the device. Returns whether all is well.
bool chunk_start(chunk *self);

// In place of chunk_start, runs a copy job on such views. Plain bytes go straight to their place.
bool chunk_copy(chunk *self, const view *out, const view *in, const view *mask);

// Copies all of a view to or from the elements of another from `begin` on, at once and wherever the two are.
bool chunk_store(chunk *self, const view *to, int64_t begin, const view *from);
bool chunk_load(chunk *self, const view *to, const view *from, int64_t begin);

// Waits until the earlier chunks have passed their turns. False if this chunk or another has failed.
bool chunk_take_turn(chunk *self);

// Lets the next chunk have its turn, if all is well, which it returns.
bool chunk_pass_turn(chunk *self);

#endif
