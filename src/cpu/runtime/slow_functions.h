// A team's size follows from the bytes that a job moves. But a user's function may work for long on each of a few
// elements, and only a clock can tell. Who applies a function has no bearing on the results.
#ifndef IMPEL_CPU_RUNTIME_SLOW_FUNCTIONS_H
#define IMPEL_CPU_RUNTIME_SLOW_FUNCTIONS_H

#include "engine.h"

// Reading the clock would weigh on a short tile. Still, a function with spans may well loop over them.
static inline bool is_worth_timing(const function *applied, size_t count) {
  enum { FEWEST_ELEMENTS = 64, FEWEST_WITH_SPANS = 4 };
  return applied->kind == FUNCTION_USER && count >= (applied->can_fault ? FEWEST_WITH_SPANS : FEWEST_ELEMENTS);
}

// As apply_function, but it times the first elements, and wakes threads for the rest if those were slow.
// Returns whether they were.
bool apply_with_help(struct work *work, const function *applied, void *out, const void *const *in, size_t count);

#endif
