// A call works in chunks when its data is sharded, or does not fit its device at once. engines.c is then its executor.
#ifndef IMPEL_EXEC_CHUNKED_PLAN_H
#define IMPEL_EXEC_CHUNKED_PLAN_H

#include "call/call.h"
#include "memory/shards.h"

// How a chunked call cuts work that no sharded array leads: in equal chunks, which go to its devices in turn.
typedef struct chunk_plan {
  int device_count, devices[MAX_DEVICES];
  int64_t usual_length, longest_length; // of a chunk
  int slots;                            // how many chunks have room on a device at once
  bool spills;                          // a chunk may be too long for its device; see allow_spills
  bool is_sequential;                   // chunks would spoil one another if they ran together
} chunk_plan;

#define CHUNKED_CALLS                                                                                                  \
  "copies, transforms, reductions, scans, impel_copy_if, histograms, grouping and impel_sort, without `.segments` or " \
  "a scan's "                                                                                                          \
  "`.keys`"

// Makes a call that has its place work in chunks, if it must and may.
void chunk_if_needed(call *c);

// Adds to a failure for lack of memory why the call did not stream, or that it did.
void explain_shortage(call *c);

#endif
