// Builds views inside a call. Those that take a view check its type, and name its argument if it does not fit.
#ifndef IMPEL_CALL_VIEWS_H
#define IMPEL_CALL_VIEWS_H

#include "call/call.h"
#include "range/layout.h"

#define BOOL_TYPE type_of_kind(IMPEL_KIND_BOOL)
#define INDEX_TYPE type_of_kind(IMPEL_KIND_INT64)

// The empty view that stands in after a failure.
__attribute__((cold)) view *view_nothing(call *c);

// Member by member, to spare every call the clearing of `children`.
static inline view *view_begin(view *made, view_kind kind, const impel_type *type, int64_t length, int argument) {
  made->kind = kind;
  made->child_count = 0;
  made->type = type;
  made->length = length;
  made->limit = NULL;
  made->data = NULL;
  made->first = made->step = 0;
  made->function = NULL;
  made->is_read_only = false;
  made->shape = NULL;
  made->argument = argument;
  return made;
}

// A view with no children or contents yet.
static inline view *view_new(call *c, view_kind kind, const impel_type *type, int64_t length, int argument) {
  view *made = call_is_ok(c) ? call_memory(c, sizeof *made) : NULL;
  if (!made) return view_nothing(c);
  made->place = c->place;
  return view_begin(made, kind, type, length, argument);
}

// Gives a new view the limit of `model`, whose length it has.
static inline view *view_limited_as(view *made, const view *model) {
  made->limit = model->limit;
  return made;
}

view *view_sequence(call *c, int64_t first, int64_t step, int64_t length);
view *view_constant(call *c, const impel_type *type, const void *value, int64_t length);
view *view_discard(call *c, const impel_type *type, int64_t length);

// An uninitialised array on the call's place, after call_start.
view *view_scratch(call *c, const impel_type *type, int64_t length);

view *view_as_other(call *c, view *range, const impel_type *type, const char *purpose);

// `range` read or written as `type`. `purpose` completes "but ... is T" if it cannot be.
static inline view *view_as(call *c, view *range, const impel_type *type, const char *purpose) {
  return range->type == type ? range : view_as_other(c, range, type, purpose);
}

view *view_map(call *c, const function *mapped, view *const *inputs, int input_count);
#define VIEW_OF(c, mapped, ...) view_map(c, mapped, (view *const[]){__VA_ARGS__}, IMPEL_COUNT(__VA_ARGS__))

view *view_mapped_output(call *c, const function *mapped, view *target);
view *view_permute(call *c, view *source, view *indices);
view *view_laid_out(call *c, view *source, const grid_layout *places);
view *view_field(call *c, view *range, const impel_type *type, int64_t offset);

// Stored bools as the plain array that they are, for a step that only moves their bytes. Other views stay as they are.
view *view_as_stored(view *range);

// Two views as one of structs with the fields `first` and `second`.
view *view_pair(call *c, view *first, view *second);

// Whether they give the same elements, as far as both go.
bool views_equal(const view *a, const view *b);

// These copy addresses, so they come after call_start.
view *view_select(call *c, const view *range, int64_t begin, int64_t step, int64_t length);
view *view_slice(call *c, const view *range, int64_t begin, int64_t end);
view *view_reversed(call *c, const view *range);

#endif
