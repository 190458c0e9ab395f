// Scratch that one step after another uses. It is passed by value, so what a step takes is free again when it returns.
#ifndef IMPEL_ALGORITHMS_SORT_WORKSPACE_H
#define IMPEL_ALGORITHMS_SORT_WORKSPACE_H

#include "algorithms/parts/steps.h"

typedef struct workspace {
  char *memory;
  size_t bytes;
} workspace;

#define NO_WORKSPACE ((workspace){NULL, 0})

// What up to four arrays in one workspace lose to their alignment.
enum { WORKSPACE_PADDING = 5 * SPARE_ALIGNMENT };

// Room for up to four arrays that hold `length` rows of `row_bytes` between them.
workspace workspace_new(call *c, int64_t length, size_t row_bytes);

// The memory of a contiguous view of scratch.
static inline workspace workspace_of(const view *array) {
  return (workspace){array->data, (size_t)array->length * array->type->size};
}

// How many rows of `row_bytes` surely fit.
static inline int64_t workspace_capacity(workspace room, size_t row_bytes) {
  return room.bytes < WORKSPACE_PADDING ? 0 : (int64_t)((room.bytes - WORKSPACE_PADDING) / row_bytes);
}

// Memory for `length` elements that starts and ends at multiples of SPARE_ALIGNMENT, or null if they do not fit.
char *workspace_take(workspace *from, const impel_type *type, int64_t length);

// An uninitialised array: in the workspace if it fits, else in new scratch.
view *workspace_array(call *c, workspace *from, const impel_type *type, int64_t length);

// Such an array with the elements of `range`.
view *workspace_copy(call *c, workspace *from, view *range);

#endif
