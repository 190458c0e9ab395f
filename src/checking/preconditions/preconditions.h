// What full checking asks of an algorithm's data and functions. These come after call_start and check_offsets, and
// before the first write. Without full checking they do nothing. Each returns whether all is well.
#ifndef IMPEL_CHECKING_PRECONDITIONS_PRECONDITIONS_H
#define IMPEL_CHECKING_PRECONDITIONS_PRECONDITIONS_H

#include "algorithms/parts/steps.h"

// The parts of a range whose elements meet each other: its segments, its runs, or with neither the whole range.
typedef struct parts {
  view *offsets;
  runs runs;
} parts;

#define WHOLE_RANGE ((parts){0})

// Handed on as it is, the struct would be built in memory even for a call that checks nothing.
static inline parts copy_of_parts(parts cut) { return (parts){cut.offsets, {cut.runs.keys, cut.runs.equal}}; }

bool find_unsorted(call *c, view *range, const function *less, const char *role);
bool find_broken_order(call *c, view *range, const function *less, parts cut);
bool find_broken_operator(call *c, view *range, const function *op, const void *init, parts cut);

// `role` names the range in a message: "the second input". This checks the order too.
static inline bool check_sorted(call *c, view *range, const function *less, const char *role) {
  return c->work.checks_fully ? find_unsorted(c, range, less, role) : call_is_ok(c);
}

// That a user's comparator is a strict weak order, on all neighbours and on a sample.
static inline bool check_order(call *c, view *range, const function *less, parts cut) {
  return c->work.checks_fully ? find_broken_order(c, range, less, copy_of_parts(cut)) : call_is_ok(c);
}

// That a user's operator is associative, on a sample of neighbours. `init` may be null.
static inline bool check_operator(call *c, view *range, const function *op, const void *init, parts cut) {
  return c->work.checks_fully ? find_broken_operator(c, range, op, init, copy_of_parts(cut)) : call_is_ok(c);
}

#endif
