// Opens the single values that pass between a call and its caller. They may be on any place, and they have no say in
// where the call runs.
#ifndef IMPEL_CALL_ENTRY_SCALARS_H
#define IMPEL_CALL_ENTRY_SCALARS_H

#include "call/call.h"

// Refuses a pointer that the host cannot write through.
void check_host_pointer(call *c, const void *pointer, int argument);

// These give a view of one element, which the algorithm must write. call_end delivers it.
view *open_scalar_at(call *c, void *address, impel_place place, const impel_type *type, int argument);
view *open_count(call *c, size_t *count, int argument); // also for a position
view *open_truth(call *c, bool *truth, int argument);

void deliver_scalars(call *c);

// The length and the limit of a view.
typedef struct extent {
  int64_t length;
  const view *limit;
} extent;

// Makes the count of an impel_take a limit if the call allows one. Otherwise it waits for the count and reads it.
extent open_take(call *c, const impel_range *taken, int argument);

#endif
