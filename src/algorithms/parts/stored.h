// Elements that move in place must keep their values. So a call moves them as they are stored, and only tests or
// compares them through their conversions, such as an impel_cast or a column of a zip whose field has another type.
// The calls that open or compare such views also have call_start refuse indices of a permute that repeat.
#ifndef IMPEL_ALGORITHMS_PARTS_STORED_H
#define IMPEL_ALGORITHMS_PARTS_STORED_H

#include "algorithms/parts/steps.h"

static inline view *open_moved(call *c, const impel_range *range, int argument, const view *model) {
  c->moves_elements = true;
  return open_in_place(c, range, argument, model);
}

// Whether writing back what was read from a writable view can change the memory.
bool lazy_range_loses_values(const view *range);
static inline bool loses_values(const view *range) { return range->child_count > 0 && lazy_range_loses_values(range); }

// A view of the same memory with no conversions. It is `range` itself if that has none.
view *as_stored(call *c, view *range);

bool are_stored_alike(call *c, view *a, view *b);

// Whether an output is its input, and either loses values.
static inline bool is_lossy_move(call *c, view *out, view *in) {
  c->moves_elements = true;
  return (loses_values(out) || loses_values(in)) && are_stored_alike(c, out, in);
}

// Replaces both sides of a lossy move by their stored forms.
static inline void move_as_stored(call *c, view **out, view **in) {
  if (!is_lossy_move(c, *out, *in)) return;
  *out = as_stored(c, *out);
  *in = as_stored(c, *in);
}

// Refuses a lossy move, for a call that can move only what it has read.
void refuse_conversion_in_place(call *c, const view *in);
static inline void refuse_lossy_move(call *c, view *out, const view *in) {
  if (is_lossy_move(c, out, (view *)in)) refuse_conversion_in_place(c, in);
}

// Work in place would overwrite its input before it learns that an output is too short. If that can happen, the call
// first runs with no room at all, checks the count, and then awaits faults. `room` may be null.
static inline bool must_count_first(const call *c, const view *room, int64_t most) {
  return c->works_in_place && room && room->length < most;
}

#endif
