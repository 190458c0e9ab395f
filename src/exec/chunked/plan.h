// A call is divided when its data is sharded, or does not fit its device at once. Its engines then run piece by piece
// (exec/chunked/engines.c), and each piece is a call of its own, on one device (exec/chunked/chunks.h).
#ifndef IMPEL_EXEC_CHUNKED_PLAN_H
#define IMPEL_EXEC_CHUNKED_PLAN_H

#include "call/call.h"
#include "memory/shards.h"

// How a divided call cuts work that no sharded array leads: in equal pieces, which go to its devices in turn.
typedef struct piece_plan {
  int device_count, devices[MAX_DEVICES];
  int64_t usual_length, longest_length; // of a piece
  int slots;                            // how many pieces have room on a device at once
  bool is_sequential;                   // pieces would spoil one another if they ran together
} piece_plan;

#define DIVISIBLE_CALLS                                                                                               \
  "copies, transforms, reductions, scans, impel_copy_if, histograms and impel_sort, without `.segments` or a scan's " \
  "`.keys`"

// Before call_start, this lets a call on `length` elements be divided. `scratch_bytes` is the most that it takes, whole
// or summed over its pieces, beside a small fraction of the data. It may then use only the engines of
// exec/chunked/engines.c.
static inline void allow_pieces(call *c, int64_t length, size_t scratch_bytes) {
  c->division.may_stream = c->division.may_shard = true;
  c->division.length = length;
  c->division.scratch_bytes = scratch_bytes;
}

static inline bool call_is_divided(const call *c) { return c->division.plan != NULL; }

// Divides a call that has its place, if it must be and may be.
void divide_if_needed(call *c);

// Adds to a failure for lack of memory why the call did not stream, or that it did.
void explain_shortage(call *c);

extern const backend piecewise_backend;

#endif
