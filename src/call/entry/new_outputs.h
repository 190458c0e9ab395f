// Outputs that size themselves. The caller gives the address of an empty range, and the call allocates the array.
#ifndef IMPEL_CALL_ENTRY_NEW_OUTPUTS_H
#define IMPEL_CALL_ENTRY_NEW_OUTPUTS_H

#include "call/call.h"

// The variable behind an impel_new_output, or null for any other range.
impel_range *new_output_variable(const impel_range *range);

// A view with room for `most` elements, which call_start allocates. With INT64_MAX, that waits for reserve_room or
// check_room. `most` becomes the array's length unless check_room gives a smaller one.
view *open_new_output(call *c, impel_range *variable, int argument, int64_t most, const impel_type *type);

// Allocates a new output that was opened with no bound. Any other output stays as it is.
void reserve_room(call *c, const view *room, int64_t most);

bool has_new_output_of(const call *c, const impel_type *type);

// These serve call_start, check_room and call_end.
bool allocate_new_outputs(call *c);
void settle_new_output(call *c, const view *room, int64_t length);
void trim_new_outputs(call *c);
void deliver_new_outputs(call *c);

#endif
