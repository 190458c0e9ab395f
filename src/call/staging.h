// With `.on`, memory that the call's place cannot reach is copied there, and what was written is copied back.
#ifndef IMPEL_CALL_STAGING_H
#define IMPEL_CALL_STAGING_H

#include "call/call.h"

// A chunked call leaves to its chunks all that they can bring.
bool move_in(call *c);

// Points the call at pinned memory by the addresses that its device knows.
bool use_device_addresses(call *c);

// After a failure it moves nothing.
void move_back(call *c);

// Sends for the managed memory that the call uses.
bool prefetch_managed(call *c);

#endif
