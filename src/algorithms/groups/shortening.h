// Makes the rows of a grouping fewer, by hash tables, so that less is left to sort.
#ifndef IMPEL_ALGORITHMS_GROUPS_SHORTENING_H
#define IMPEL_ALGORITHMS_GROUPS_SHORTENING_H

#include "algorithms/groups/grouping.h"

// Rows in scratch that reduce to the same groups, or null keys. On a queue they have a limit.
// It may set `*spare` to scratch that it no longer needs, which suits the sort that follows.
rows shortened(call *c, grouping what, workspace *spare);

#endif
