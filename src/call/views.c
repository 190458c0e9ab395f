#include "call/views.h"

#include "call/functions.h"
#include "call/run.h"

#include <stdio.h>
#include <string.h>

view *view_nothing(call *c) {
  c->nothing = (view){.kind = VIEW_SEQUENCE, .type = INDEX_TYPE};
  return &c->nothing;
}

static inline view *view_over(call *c, view_kind kind, const impel_type *type, view *const *children, int child_count) {
  const view *last = children[child_count - 1];
  view *made = view_new(c, kind, type, last->length, children[0]->argument);
  if (!call_is_ok(c)) return made;
  made->child_count = child_count;
  for (int i = 0; i < child_count; i++) made->children[i] = children[i];
  for (int i = kind == VIEW_PERMUTE; i < child_count && !made->limit; i++) made->limit = children[i]->limit;
  return made;
}

view *view_sequence(call *c, int64_t first, int64_t step, int64_t length) {
  view *made = view_new(c, VIEW_SEQUENCE, INDEX_TYPE, length, 0);
  made->first = first;
  made->step = step;
  return made;
}

view *view_discard(call *c, const impel_type *type, int64_t length) {
  return view_new(c, VIEW_DISCARD, type, length, 0);
}

view *view_scratch(call *c, const impel_type *type, int64_t length) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(length, type->size, &bytes))
    REFUSE(c, LIMIT, "%lld elements of %s are more than any memory holds.", (long long)length, type->name);
  char *memory = call_memory_on(c, c->place, bytes);
  view *made = view_new(c, VIEW_STORED, type, length, 0);
  made->data = memory;
  made->step = (int64_t)type->size;
  return made;
}

view *view_constant(call *c, const impel_type *type, const void *value, int64_t length) {
  if (!call_is_ok(c)) return view_nothing(c);
  if (type->size > IMPEL_MAX_CAPTURE_BYTES) {
    // Too large for a kernel's arguments, so it is stored once and read with a step of 0.
    view *stored = view_scratch(c, type, 1);
    if (!call_is_ok(c) || !call_move(c, stored->data, c->place, value, impel_host(), type->size))
      return view_nothing(c);
    stored->step = 0;
    stored->length = length;
    return stored;
  }
  char *copy = call_memory(c, type->size);
  view *made = view_new(c, VIEW_CONSTANT, type, length, 0);
  if (call_is_ok(c)) made->data = memcpy(copy, value, type->size);
  return made;
}

view *view_as_other(call *c, view *range, const impel_type *type, const char *purpose) {
  if (!call_is_ok(c)) return range;
  if (type_is_number(range->type) && type_is_number(type)) return view_over(c, VIEW_CONVERT, type, &range, 1);
  if (range->kind == VIEW_STORED && range->type->class == TYPE_NAMELESS && types_match(range->type, type)) {
    range->type = type;
    return range;
  }
  const char *remedy = "Convert them with impel_map.";
  if (strcmp(range->type->name, type->name) == 0)
    remedy = "The two have one name but different definitions; declare the struct once, in a header.";
  else if (range->type->class == TYPE_OPAQUE || type->class == TYPE_OPAQUE)
    remedy = "Spell a struct by the name that IMPEL_STRUCT gave it, or put the typedef in IMPEL_SHARED.";
  else if (range->type->class == TYPE_NAMELESS || type->class == TYPE_NAMELESS)
    remedy = "Their sizes or alignments differ.";
  REFUSE(c, TYPE, "the elements of %s are %s, but %s is %s. %s", argument_text(c, range->argument),
         impel_type_name(range->type), purpose, type->name, remedy);
  return view_nothing(c);
}

view *view_as_stored(view *range) {
  if (range->kind != VIEW_CONVERT || range->children[0]->type != type_of_stored_bool()) return range;
  range->children[0]->type = BOOL_TYPE;
  range->children[0]->limit = range->limit;
  return range->children[0];
}

static view *view_as_parameter(call *c, view *input, const function *mapped, int position) {
  char purpose[160];
  purpose[0] = '\0';
  if (!type_converts(input->type, mapped->parameters[position]))
    snprintf(purpose, sizeof purpose, "parameter %d of `%.100s`", position + 1, function_name(mapped));
  return view_as(c, input, mapped->parameters[position], purpose);
}

GENERAL_CASE static view *map_any_inputs(call *c, const function *mapped, view *const *inputs, int input_count) {
  if (mapped->arity != input_count)
    REFUSE(c, ARGUMENT, "`%s` has %d parameters, but gets %d inputs.", function_name(mapped), mapped->arity,
           input_count);
  if (!call_is_ok(c)) return view_nothing(c);
  view *converted[IMPEL_MAX_INPUTS] = {inputs[0]};
  for (int i = 0; i < input_count; i++) converted[i] = view_as_parameter(c, inputs[i], mapped, i);
  view *made = view_over(c, VIEW_MAP, mapped->result, converted, input_count);
  made->function = mapped;
  return made;
}

view *view_map(call *c, const function *mapped, view *const *inputs, int input_count) {
  view *made = call_is_ok(c) && mapped->arity == input_count ? call_memory_in_arena(c, sizeof *made) : NULL;
  if (!made) return map_any_inputs(c, mapped, inputs, input_count);
  for (int i = 0; i < input_count; i++) {
    if (inputs[i]->type != mapped->parameters[i] || inputs[i]->limit)
      return map_any_inputs(c, mapped, inputs, input_count);
    made->children[i] = inputs[i];
  }
  view_begin(made, VIEW_MAP, mapped->result, inputs[input_count - 1]->length, inputs[0]->argument);
  made->child_count = input_count;
  made->function = mapped;
  return made;
}

view *view_mapped_output(call *c, const function *mapped, view *target) {
  target = view_as(c, target, mapped->result, "what its function returns");
  view *made = view_over(c, VIEW_MAPPED_OUTPUT, mapped->parameters[0], &target, 1);
  made->function = mapped;
  return made;
}

view *view_permute(call *c, view *source, view *indices) {
  if (!type_is_index(indices->type))
    REFUSE(c, TYPE, "the elements of %s are %s, but indices are integers of up to 64 bits.",
           argument_text(c, indices->argument), indices->type->name);
  view *made =
      view_over(c, VIEW_PERMUTE, source->type, (view *[]){source, view_as(c, indices, INDEX_TYPE, "an index")}, 2);
  made->argument = indices->argument;
  return made;
}

view *view_laid_out(call *c, view *source, const grid_layout *places) {
  grid_layout *kept = call_is_ok(c) ? call_memory(c, sizeof *kept) : NULL;
  if (!kept) return view_nothing(c);
  *kept = layout_merged(places);
  view *indices = view_new(c, VIEW_LAYOUT, INDEX_TYPE, layout_length(kept), source->argument);
  indices->data = (char *)kept;
  indices->step = 1;
  return view_permute(c, source, indices);
}

// Where it can, this narrows the view to the field, which leaves it writable and reads nothing else.
view *view_field(call *c, view *range, const impel_type *type, int64_t offset) {
  if (!call_is_ok(c)) return view_nothing(c);
  if (range->kind == VIEW_PERMUTE)
    return view_permute(c, view_field(c, range->children[0], type, offset), range->children[1]);
  for (int i = 0; range->kind == VIEW_ZIP && i < range->child_count; i++)
    if (range->type->fields[i].offset == (size_t)offset) return range->children[i];
  if (range->kind != VIEW_STORED) {
    view *made = view_over(c, VIEW_FIELD, type, &range, 1);
    made->first = offset;
    return made;
  }
  view *made = view_slice(c, range, 0, range->length);
  made->type = type;
  if (made->data) made->data += offset;
  return made;
}

// Finding a type takes a lock and as long as a short call, so the latest pair is remembered.
static const impel_type *type_of_pair(const impel_type *a, const impel_type *b) {
  static const impel_type *_Atomic latest;
  const impel_type *known = latest;
  if (known && known->fields[0].type == a && known->fields[1].type == b) return known;
  const size_t alignment = a->alignment > b->alignment ? a->alignment : b->alignment;
  const field fields[] = {{"first", a, 0, 1, false}, {"second", b, round_up(a->size, b->alignment), 1, false}};
  known = type_intern(&(impel_type){.class = TYPE_STRUCT,
                                    .name = "a pair",
                                    .size = round_up(fields[1].offset + b->size, alignment),
                                    .alignment = alignment,
                                    .field_count = 2,
                                    .fields = fields});
  latest = known;
  return known;
}

view *view_pair(call *c, view *first, view *second) {
  if (!call_is_ok(c)) return view_nothing(c);
  const impel_type *type = type_of_pair(first->type, second->type);
  if (!type) REFUSE(c, MEMORY, "the host has no room to describe another type.");
  if (type && type->size > MAX_ELEMENT_BYTES)
    REFUSE(c, LIMIT, "a key and its value take %zu bytes together, and the limit is 1 MiB.", type->size);
  return view_over(c, VIEW_ZIP, type, (view *[]){first, second}, 2);
}

view *view_select(call *c, const view *range, int64_t begin, int64_t step, int64_t length) {
  view *made = call_is_ok(c) ? call_memory(c, sizeof *made) : NULL;
  if (!made) return view_nothing(c);
  memcpy(made, range, offsetof(view, children));
  if (range->kind == VIEW_PERMUTE) made->children[0] = range->children[0];
  made->length = length;
  if (range->kind == VIEW_STORED && length > 0) made->data += begin * range->step;
  if (range->kind == VIEW_SEQUENCE || range->kind == VIEW_LAYOUT)
    made->first = (int64_t)((uint64_t)range->first + (uint64_t)begin * (uint64_t)range->step);
  made->step = (int64_t)((uint64_t)range->step * (uint64_t)step);
  for (int i = range->kind == VIEW_PERMUTE; i < range->child_count; i++)
    made->children[i] = view_select(c, range->children[i], begin, step, length);
  return made;
}

view *view_slice(call *c, const view *range, int64_t begin, int64_t end) {
  return view_select(c, range, begin, 1, end - begin);
}
view *view_reversed(call *c, const view *range) { return view_select(c, range, range->length - 1, -1, range->length); }
