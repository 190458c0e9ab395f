// The pieces of a divided call. Each is a small call on one device, which moves its own data in and back:
//
//   view *in = piece_view(self, job->in, READS);
//   if (piece_start(self)) RUN(&self->call, reduce, ...);
//
// Pieces run at the same time. What one carries over to the next, it reads and writes during its turn.
#ifndef IMPEL_EXEC_CHUNKED_CHUNKS_H
#define IMPEL_EXEC_CHUNKED_CHUNKS_H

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
  const piece_plan *plan;
  int64_t length, piece_length;
} cutting;

// Cuts `length` elements along the first sharded array in `views`, some of which may be null, if the call spans devices
// and there is one. Else pieces have at most `piece_length` elements.
void cut_job(cutting *cuts, const call *c, int64_t length, int64_t piece_length, const view *const *views, int count);

share share_at(const cutting *cuts, int64_t index);

typedef struct piece {
  int64_t index;
  share share;
  call call;

  // The rest is private.
  call *whole;
  struct relay *relay;
  struct cut_view *cut_views;
} piece;

typedef void piece_task(piece *self, void *context);

// Runs the task on each piece, and reports as an engine does, with a fault's position counted in the whole.
// After a failure or a fault no piece starts.
bool run_pieces(call *c, const cutting *cuts, piece_task *task, void *context);

// The piece's part of a view of the whole call, and its own copy of a function. Null gives null.
view *piece_view(piece *self, const view *whole, access mode);
const function *piece_function(piece *self, const function *whole);

// Brings those to the device. Returns whether all is well.
bool piece_start(piece *self);

// In place of piece_start, runs a copy job on such views. Plain bytes go straight to their place.
bool piece_copy(piece *self, const view *out, const view *in, const view *mask);

// Copies all of a view to or from the elements of another from `begin` on, at once and wherever the two are.
bool piece_store(piece *self, const view *to, int64_t begin, const view *from);
bool piece_load(piece *self, const view *to, const view *from, int64_t begin);

// Waits until the earlier pieces have passed their turns. False if this piece or another has failed.
bool piece_take_turn(piece *self);

// Lets the next piece have its turn, if all is well, which it returns.
bool piece_pass_turn(piece *self);

#endif
