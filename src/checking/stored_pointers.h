// A simulated device is the CPU, which follows a host pointer unharmed. So full checking looks for one in the inputs.
#ifndef IMPEL_CHECKING_STORED_POINTERS_H
#define IMPEL_CHECKING_STORED_POINTERS_H

#include "call/call.h"

// For call_start, after it has moved the data. Refuses a host pointer in a field that a function follows.
bool check_stored_pointers(call *c);

#endif
