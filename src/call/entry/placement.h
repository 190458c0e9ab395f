// A call runs where its data lives, unless `.on` says otherwise.
#ifndef IMPEL_CALL_ENTRY_PLACEMENT_H
#define IMPEL_CALL_ENTRY_PLACEMENT_H

#include "call/call.h"

// Sets c->place to the host or a device, and refuses memory that it can neither reach nor move.
bool choose_place(call *c);

// Refuses a call that writes spans while the memory that they may point into is there only for the call.
bool check_spans_outlive_call(call *c);

#endif
