// A view is a range opened for one call: a tree whose types were checked and made exact, so engines convert nothing.
#ifndef IMPEL_RANGE_VIEW_H
#define IMPEL_RANGE_VIEW_H

#include "core/function.h"

#include <impel/place.h>

enum { MAX_VIEW_CHILDREN = 23 };

typedef enum view_kind {
  VIEW_STORED,   // read, write: the element at data + i * step. The step is in bytes, and may be 0 or negative
  VIEW_SEQUENCE, // read: the int64_t first + i * step, wrapping
  VIEW_CONSTANT, // read: the element at data, which is host memory of at most 256 bytes
  VIEW_MAP, // read: function(children[0][i], ...). An effect has no type, and is only ever the root of a copy's input
  VIEW_CONVERT, // read, write: children[0][i], converted between number types as by C's assignment
  VIEW_ZIP,     // read, write: children[k][i] is field k of `type`; none is an array, and padding may hold anything
  VIEW_FIELD,   // read: the part of children[0][i] that starts `first` bytes in
  VIEW_PERMUTE, // read, write: children[0][children[1][i]]. children[1] is int64_t. A bad index is FAULT_INDEX
  VIEW_DISCARD, // write: nothing happens
  VIEW_MAPPED_OUTPUT, // write: children[0][i] = function(value)
  VIEW_LAYOUT, // read: the int64_t element that the layout at `data` gives the position first + i * step. It is only
  // ever the indices of a permute, and they are all good
} view_kind;

typedef struct view {
  view_kind kind;
  int child_count;
  const impel_type *type;
  int64_t length; // children have at least this length, except the source of a permute

  // Null, or a stored uint64_t that is read only when the work runs. The view then has that many elements, perhaps 0,
  // unless that is more than `length`. Only copy, reduce, reduce_runs, scan, select and sort get a job with a limit,
  // and then it has neither offsets nor `rejected`. The CPU's engines never get one.
  const struct view *limit;

  char *data;
  int64_t first, step;
  const function *function;

  // For the checks.
  impel_place place;               // stored only
  bool is_read_only;               // stored only
  const struct range_shape *shape; // or null
  int argument;                    // which argument of the call it came from

  struct view *children[MAX_VIEW_CHILDREN]; // last, so that a copy can leave out the unused ones
} view;

static inline bool view_is_contiguous(const view *range) {
  return range->kind == VIEW_STORED && range->step == (int64_t)range->type->size;
}

// Whether a view shows its first child through a layout.
static inline bool view_is_laid_out(const view *range) {
  return range->kind == VIEW_PERMUTE && range->children[1]->kind == VIEW_LAYOUT;
}

// Whether reading or writing it can raise a fault: it holds a permute, or a function that can fault.
bool view_can_fault(const view *range);

// The narrower numbers that a view converts, which cost less to move about, or else the view itself.
static inline const view *view_before_widening(const view *range) {
  const view *inner = range->kind == VIEW_CONVERT ? range->children[0] : range;
  return inner->type->size < range->type->size && inner->type != type_of_stored_bool() ? inner : range;
}

// The stored element behind a job's scalar.
static inline const view *scalar_storage(const view *scalar) {
  return scalar->kind == VIEW_CONVERT ? scalar->children[0] : scalar;
}

static inline bool scalar_is_on_host(const view *scalar) {
  return scalar_storage(scalar)->place.kind == IMPEL_PLACE_HOST;
}

// Writes a scalar that this thread can reach.
static inline void scalar_write(const view *scalar, const void *value) {
  if (scalar->kind == VIEW_STORED)
    __builtin_memcpy(scalar->data, value, scalar->type->size);
  else
    type_convert_one(scalar->children[0]->data, scalar->children[0]->type, value, scalar->type);
}

#endif
