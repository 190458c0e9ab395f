// Reductions by key, on opened views.
#ifndef IMPEL_ALGORITHMS_GROUPS_GROUPING_H
#define IMPEL_ALGORITHMS_GROUPS_GROUPING_H

#include "algorithms/sort/sort.h"

typedef struct grouping {
  rows out, in; // without values, only the distinct keys are wanted
  view *count;  // of the groups, even if `out` is too short for them
  const function *equal;
  const function *less; // null if only neighbours form a group
  const function *op;   // null for exact sums
} grouping;

static inline rows rows_like(call *c, rows model, int64_t length) {
  return (rows){view_scratch(c, model.keys->type, length),
                model.values ? view_scratch(c, model.values->type, length) : NULL};
}

static inline rows first_rows(call *c, rows each, int64_t count) {
  return (rows){view_slice(c, each.keys, 0, count), each.values ? view_slice(c, each.values, 0, count) : NULL};
}

static inline void reserve_rooms(call *c, rows out, int64_t most) {
  reserve_room(c, out.keys, most);
  if (out.values) reserve_room(c, out.values, most);
}

// Returns a number that the count is not above.
int64_t reduce_groups(call *c, const grouping *what);

#endif
