#include "call/entry/new_outputs.h"

#include "call/rehearsals.h"
#include "call/run.h"
#include "range/range.h"

typedef struct new_output {
  impel_range *variable;
  view *room;
  int64_t length;
  bool is_reserved;
  allocation array; // all zeroes if it has no elements
  struct new_output *next;
} new_output;

// A request is a failed range, so that whatever does not expect one refuses it. The variable lies behind the text.
static const char REQUEST[] = "is to size itself, which it cannot do here. Allocate it.";
enum { VARIABLE_OFFSET = sizeof REQUEST };

impel_range impel_new_output(impel_range *variable) {
  if (!variable) return range_failed(IMPEL_ERROR_ARGUMENT, "is a null pointer. Pass the address of an empty range.");
  impel_range request = {.status = IMPEL_ERROR_ARGUMENT};
  memcpy(editable(&request)->complaint, REQUEST, sizeof REQUEST);
  memcpy(editable(&request)->complaint + VARIABLE_OFFSET, &variable, sizeof(void *));
  return request;
}

impel_range *new_output_variable(const impel_range *range) {
  impel_range *variable = NULL;
  if (range && range->status == IMPEL_ERROR_ARGUMENT && strcmp(expression_in(range)->complaint, REQUEST) == 0)
    memcpy(&variable, expression_in(range)->complaint + VARIABLE_OFFSET, sizeof(void *));
  return variable;
}

static bool holds_elements(const impel_range *range) {
  if (!range_is_made(range) || expression_in(range)->length == 0) return false;
  const node *root = expression_in(range)->nodes;
  return !root->is_whole_array || allocation_is_live(root->stored.owner);
}

view *open_new_output(call *c, impel_range *variable, int argument, int64_t most, const impel_type *type) {
  c->is_ordinary = false;
  if (holds_elements(variable))
    REFUSE(c, ARGUMENT, "%s is to get a new array, but has %lld elements. Free it first, or start it as {0}.",
           argument_text(c, argument), (long long)expression_in(variable)->length);
  for (const new_output *each = c->new_outputs; each; each = each->next)
    if (each->variable == variable)
      REFUSE(c, OVERLAP, "%s and %s are one range. Give each output its own.", argument_text(c, each->room->argument),
             argument_text(c, argument));
  call_wait(c, "an output sizes itself");
  view *room = view_new(c, VIEW_STORED, type, most, argument);
  new_output *added = call_is_ok(c) ? call_memory(c, sizeof *added) : NULL;
  if (!added) return view_nothing(c);
  room->step = (int64_t)type->size;
  *added = (new_output){variable, room, .next = c->new_outputs};
  c->new_outputs = added;
  if (most < INT64_MAX) c->new_output_bytes += (size_t)most * type->size;
  return room;
}

bool has_new_output_of(const call *c, const impel_type *type) {
  const new_output *found = c->new_outputs;
  while (found && found->room->type != type) found = found->next;
  return found != NULL;
}

static impel_place place_of_outputs(const call *c) { return call_streams(c) ? impel_host() : c->place; }

static void reserve(call *c, new_output *out, int64_t length) {
  view *room = out->room;
  if (!call_is_ok(c)) return;
  if (shape_complaint(room->type, (size_t)length) || room->type->alignment > MAX_ARRAY_ALIGNMENT) {
    REFUSE(c, LIMIT, "%s needs %lld elements of %s, which no array can hold.", argument_text(c, room->argument),
           (long long)length, room->type->name);
    return;
  }
  const size_t bytes = (size_t)length * room->type->size;
  room->place = place_of_outputs(c);
  if (bytes > 0 && !allocation_create(&out->array, room->place, bytes, bytes, c->site, &c->why)) {
    out->array = (allocation){0};
    failure_add(&c->why, " The output %s needs room for %lld elements.", argument_text(c, room->argument),
                (long long)length);
  }
  out->is_reserved = true;
  room->data = out->array.extent.begin;
  room->length = out->length = length;
}

bool allocate_new_outputs(call *c) {
  for (new_output *each = c->new_outputs; each; each = each->next)
    if (each->room->length < INT64_MAX) reserve(c, each, each->room->length);
  return call_is_ok(c);
}

static new_output *output_behind(const call *c, const view *room) {
  new_output *found = c->new_outputs;
  while (found && found->room->argument != room->argument) found = found->next;
  return found;
}

void reserve_room(call *c, const view *room, int64_t most) {
  new_output *out = output_behind(c, room);
  if (!out || out->is_reserved) return;
  if (c->is_rehearsal) {
    out->room->data = make_up_memory(c, (size_t)most * out->room->type->size);
    return;
  }
  reserve(c, out, most);
  if (room->kind == VIEW_CONVERT) ((view *)room)->length = out->room->length;
}

void settle_new_output(call *c, const view *room, int64_t length) {
  new_output *out = output_behind(c, room);
  reserve_room(c, room, length);
  if (out && !c->is_rehearsal) out->length = length;
}

// An array that is mostly unused moves to a smaller one, if there is memory for that.
static void trim(call *c, new_output *out) {
  enum { WASTEFUL_RATIO = 2 };
  const allocation old = out->array;
  const size_t bytes = (size_t)out->length * out->room->type->size;
  if (bytes == old.extent.bytes) return;
  allocation smaller = {0};
  failure ignored;
  ignored.status = IMPEL_OK;
  if (bytes > old.capacity / WASTEFUL_RATIO ||
      (bytes > 0 && !allocation_create(&smaller, old.extent.place, bytes, bytes, c->site, &ignored))) {
    allocation_move_bound(&old, old.extent.bytes, bytes);
    allocation_resize(&out->array, bytes, c->site);
    return;
  }
  call_move(c, smaller.extent.begin, old.extent.place, old.extent.begin, old.extent.place, bytes);
  allocation_destroy(old.owner, "resized", c->site);
  out->array = smaller;
}

void trim_new_outputs(call *c) {
  for (new_output *each = c->new_outputs; each && call_is_ok(c); each = each->next) trim(c, each);
}

void deliver_new_outputs(call *c) {
  for (const new_output *each = c->new_outputs; each; each = each->next) {
    const allocation array = each->array;
    if (array.owner && call_is_ok(c)) allocation_may_be_written(array.owner);
    if (array.owner && !call_is_ok(c)) allocation_destroy(array.owner, "freed", c->site);
    *each->variable = call_is_ok(c) ? range_of_memory(each->room->type, array.extent.begin, each->length,
                                                      place_of_outputs(c), array.owner)
                                    : (impel_range){0};
  }
}
