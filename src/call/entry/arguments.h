// Opens the ranges that a call was given. `argument` is a position or an OPTION_.
#ifndef IMPEL_CALL_ENTRY_ARGUMENTS_H
#define IMPEL_CALL_ENTRY_ARGUMENTS_H

#include "call/accumulator.h"
#include "call/entry/entry.h"
#include "call/entry/new_outputs.h"
#include "call/entry/scalars.h"
#include "call/functions.h"
#include "call/operands.h"
#include "call/views.h"
#include "range/range.h"

view *open_input(call *c, const impel_range *range, int argument);

// An input that must be as long as `model`.
view *open_input_like(call *c, const impel_range *range, int argument, const view *model);

// A range that is read and written. With `model`, which may be null, it must be as long as that.
view *open_in_place(call *c, const impel_range *range, int argument, const view *model);

// The first `length` elements of an output, all of which are written.
view *open_output(call *c, const impel_range *range, int argument, int64_t length);

// The same, if some may be left as they are.
view *open_sparse_output(call *c, const impel_range *range, int argument, int64_t length);

// An output for an unknown number of elements, at most `most`. Afterwards, check_room says how many there were.
view *open_room(call *c, const impel_range *range, int argument, int64_t most);
bool check_room(call *c, const view *room, int64_t needed);

// As open_output and open_room, but the output may also size itself, with elements of `type`; see new_outputs.h.
static inline view *open_output_for(call *c, const impel_range *range, int argument, int64_t length,
                                    const impel_type *type) {
  impel_range *variable = range_is_made(range) ? NULL : new_output_variable(range);
  return variable ? open_new_output(c, variable, argument, length, type) : open_output(c, range, argument, length);
}

static inline view *open_room_for(call *c, const impel_range *range, int argument, int64_t most,
                                  const impel_type *type) {
  impel_range *variable = range_is_made(range) ? NULL : new_output_variable(range);
  return variable ? open_new_output(c, variable, argument, most, type) : open_room(c, range, argument, most);
}

// As check_room, for a count that a job has written, and that cannot be above `most`.
bool check_count_fits(call *c, const view *room, view *count);
static inline bool check_room_for_count(call *c, const view *room, view *count, int64_t most) {
  const bool surely_fits = room->length >= most && (c->is_ordinary || c->is_asynchronous);
  return surely_fits ? call_is_ok(c) : check_count_fits(c, room, count);
}

// The scalar for a result that goes to the first element of a range.
view *open_result(call *c, const impel_range *range, int argument);

// Refuses ranges whose shapes differ, in a call whose ranges all go element for element.
void compare_all_shapes(call *c);
static inline void require_one_shape(call *c) {
  if (c->has_shapes) compare_all_shapes(c);
}

// Only checks that a range was made and that its arrays are alive.
view *open_unused(call *c, const impel_range *range, int argument);

#endif
