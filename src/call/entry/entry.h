// One call of an algorithm, from its arguments to its status:
//
//   call_begin, open and check the arguments (arguments.h), call_start, RUN jobs (call/run.h), call_end.
#ifndef IMPEL_CALL_ENTRY_ENTRY_H
#define IMPEL_CALL_ENTRY_ENTRY_H

#include "call/run.h"

// `takes` lists the options that the algorithm accepts, beside those that all calls take.
void call_begin(call *c, const char *name, const impel_options *options, uint32_t takes);

// Checks overlap and places, picks the back end and its executor, and moves data in. Returns whether all is well.
// It changes the addresses in stored views, so slices are taken after it.
bool call_start(call *c);

// Takes the place of call_start in a call that only copies one contiguous view to another, on any two places.
void call_copy_bytes(call *c, const view *out, const view *in);

// Moves data back, delivers the scalars, frees, and publishes any failure.
impel_status call_end(call *c);

#endif
