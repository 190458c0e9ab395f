// Refuses an output that, through a permutation, would get two elements in one place. Full checking does so for every
// output. These come after call_start has moved the data, and return whether all is well.
#ifndef IMPEL_CHECKING_COLLISIONS_H
#define IMPEL_CHECKING_COLLISIONS_H

#include "call/call.h"

// For call_start and check_room: checks each output of which it has become known how much is written.
bool check_outputs_for_collisions(call *c);

// For call_start without full checking: checks the ranges whose elements move in place, and also their bounds.
bool check_moved_once(call *c);

bool find_collision(call *c, view *out, view *mask);

// For algorithms that write only here and there. `mask` is null, or true where `out` is written.
static inline bool check_written_once(call *c, view *out, view *mask) {
  return c->work.checks_fully ? find_collision(c, out, mask) : call_is_ok(c);
}

#endif
