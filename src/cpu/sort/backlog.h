// Sorts the stretches that are longer than a piece. The team takes the longest together, one after the other. The rest
// would cost more in barriers than they gain, so each goes to a single worker.
#ifndef IMPEL_CPU_SORT_BACKLOG_H
#define IMPEL_CPU_SORT_BACKLOG_H

#include "cpu/sort/sorter.h"

typedef struct backlog backlog;

// For stretches of at most `longest` among `length` elements. Null, with `why` set, if there is not enough memory.
backlog *backlog_make(const sorter *sort, int64_t length, int64_t longest, int workers, failure *why);
void backlog_free(backlog *all);

// Any worker may add a stretch, before backlog_sort.
void backlog_add(backlog *all, stretch keys);

// Every worker of the team calls it.
void backlog_sort(backlog *all, const worker *self);

#endif
