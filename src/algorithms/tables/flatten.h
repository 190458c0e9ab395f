// Copies the rows of a jagged column, which are spans, one after another into an array.
#ifndef IMPEL_ALGORITHMS_TABLES_FLATTEN_H
#define IMPEL_ALGORITHMS_TABLES_FLATTEN_H

#include "algorithms/parts/steps.h"

#define BYTE_TYPE type_of_kind(IMPEL_KIND_UINT8)

static inline uint64_t element_code(const impel_type *type) { return (uint64_t)type->size << CHAR_BIT | type->kind; }

// A contiguous view as a span, after call_start.
static inline impel_span span_of_view(const view *array) {
  return (impel_span){array->length, {array->data, element_code(array->type), 0}};
}

typedef struct flattening {
  view *rows;    // stored
  view *offsets; // int64_t, one more than there are rows
  int64_t total;
} flattening;

flattening plan_flattening(call *c, view *rows);

// `out` is contiguous, and has room for the total.
void flatten(call *c, const view *out, const flattening *plan);

#endif
