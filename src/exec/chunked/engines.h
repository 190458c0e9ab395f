// The executor of a call that works in chunks.
#ifndef IMPEL_EXEC_CHUNKED_ENGINES_H
#define IMPEL_EXEC_CHUNKED_ENGINES_H

#include "call/call.h"

// Null on failure.
executor *chunked_executor(call *c);

#endif
