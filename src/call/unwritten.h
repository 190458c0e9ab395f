// Full checking refuses to read an array that nothing can have written.
#ifndef IMPEL_CALL_UNWRITTEN_H
#define IMPEL_CALL_UNWRITTEN_H

#include "call/call.h"
#include "memory/allocations.h"

// Every call notes its writes, since a later one may check fully.
static inline void note_array_access(call *c, ticket owner, access mode, int argument) {
  if (c->work.checks_fully && (mode & READS) && !c->unwritten.owner && allocation_is_unwritten(owner))
    c->unwritten = (unwritten_input){owner, argument};
  if ((mode & WRITES) && owner != c->unwritten.owner) allocation_may_be_written(owner);
}

// Refuses such an input. A function need not use a span that it captured, so a span of such an array is instead made
// to raise FAULT_SPAN_TYPE at its first use. This comes after collect_uses.
bool check_inputs_were_written(call *c);

// If the fault comes from such a span, refuses the call in the name of the function `who`, and returns true.
bool explain_unwritten_span(call *c, const fault *found, const char *who);

#endif
