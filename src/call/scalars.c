#include "call/scalars.h"

#include "call/arguments.h"
#include "call/hazards.h"
#include "range/range.h"

#include <string.h>

// Stands in for an answer's own memory until the call ends.
typedef struct answer {
  uint64_t value;
  void *address;
  size_t bytes;
  impel_place place;
  struct answer *next;
} answer;

// No count is so large, and a truth changes its first byte.
#define UNANSWERED UINT64_MAX

void check_host_pointer(call *c, const void *pointer, int argument) {
  if (!pointer) {
    REFUSE(c, ARGUMENT, "%s is a null pointer. Pass the address of a variable.", argument_text(c, argument));
    return;
  }
  const impel_place place = allocation_at(pointer).extent.place;
  if (place.kind == IMPEL_PLACE_DEVICE)
    REFUSE(c, PLACE, "%s points into %s. Pass the address of a host variable.", argument_text(c, argument),
           impel_place_name(place));
}

static bool is_count(const impel_type *type) { return type_is_integer(type) && type->size == sizeof(uint64_t); }

impel_range impel_take(impel_range range, impel_range count) {
  if (range_error(&range) || range_error(&count)) return *range_error(range_error(&range) ? &range : &count);
  const node *number = expression_in(&count)->nodes;
  if (number->kind != VIEW_STORED || number->place_kind == IMPEL_PLACE_SHARDED || expression_in(&count)->length == 0)
    return range_failed(IMPEL_ERROR_ARGUMENT,
                        "has a count that is lazy, sharded or empty. Give an array of one size_t.");
  if (!is_count(type_at(number->type)))
    return range_failed(IMPEL_ERROR_TYPE, "has a count of type %s. Give an array of one size_t.",
                        type_at(number->type)->name);
  if (range.node_count == MAX_NODES)
    return range_failed(IMPEL_ERROR_LIMIT, "needs %d nodes, and a range holds %d. Store a part with impel_clone.",
                        MAX_NODES + 1, MAX_NODES);
  editable(&range)->nodes[range.node_count] = *number;
  range.node_count += TAKEN;
  return range;
}

// The array behind a null answer, from impel_answer_address to the call whose argument it is.
static _Thread_local impel_range refused_array;

static impel_range first_answer_in(const impel_range *array, impel_kind kind) {
  if (range_error(array)) return *range_error(array);
  const expression *whole = expression_in(array);
  const impel_type *type = type_at(whole->nodes->type);
  if (kind == IMPEL_KIND_BOOL ? type->kind != kind : !is_count(type))
    return range_failed(IMPEL_ERROR_TYPE, "gets an answer, but its elements are %s. Give an array of %s.", type->name,
                        kind == IMPEL_KIND_BOOL ? "bool" : "size_t");
  if (whole->nodes->is_read_only) return range_failed(IMPEL_ERROR_READ_ONLY, "gets an answer, but is const memory.");
  const impel_range first = impel_slice(*array, 0, 1);
  if (range_is_contiguous(&first)) return first;
  return range_failed(IMPEL_ERROR_ARGUMENT,
                      "gets an answer, but is lazy, sharded or empty. Give an array of one element.");
}

void *impel_answer_address(const impel_range *array, impel_kind kind) {
  const impel_range first = first_answer_in(array, kind);
  void *address = impel_address(first);
  if (!address) refused_array = first;
  return address;
}

static void refuse_null_answer(call *c, int argument) {
  if (refused_array.node_count || refused_array.status) open_unused(c, &refused_array, argument);
  refused_array = (impel_range){0};
  check_host_pointer(c, NULL, argument);
}

GENERAL_CASE static void *open_any_answer(call *c, void *pointer, size_t bytes, int argument) {
  if (!pointer) refuse_null_answer(c, argument);
  if (!call_is_ok(c)) return pointer;
  const impel_place place = allocation_at(pointer).extent.place;
  const bool is_queued = (c->turn || queues_are_busy()) && reach_number(c, pointer, bytes, WRITES, argument);
  answer *added = is_queued || place.kind == IMPEL_PLACE_DEVICE ? call_memory(c, sizeof *added) : NULL;
  if (!added) return pointer;
  *added = (answer){UNANSWERED, pointer, bytes, place, c->answers};
  c->answers = added;
  c->is_ordinary = false;
  return &added->value;
}

void *open_answer(call *c, void *pointer, size_t bytes, int argument) {
  return c->is_ordinary && is_on_this_stack(pointer) ? pointer : open_any_answer(c, pointer, bytes, argument);
}

static view *one_stored(call *c, const impel_type *type, void *address) {
  view *made = view_new(c, VIEW_STORED, type, 1, 0);
  made->data = address;
  made->step = (int64_t)type->size;
  return made;
}

// A single element is outside the call's limit.
static void copy_one(call *c, view *out, view *in) {
  const uint64_t *limit = c->turn->deferral.limit;
  c->turn->deferral.limit = NULL;
  RUN(c, copy, .out = out, .in = in);
  c->turn->deferral.limit = limit;
}

static void send_bytes(call *c, const view *target, const void *value) {
  if (c->work.deferral && target->type->size <= IMPEL_MAX_CAPTURE_BYTES)
    copy_one(c, one_stored(c, target->type, target->data), view_constant(c, target->type, value, 1));
  else
    move_between(&c->work, target->data, target->place, value, impel_host(), target->type->size);
}

// A count that says how much room is needed goes out though the call has failed.
void send_answers(call *c) {
  for (const answer *each = c->answers; each; each = each->next) {
    if (each->value == UNANSWERED || (c->turn && c->turn->left_result == each->address)) continue;
    const impel_type *type = each->bytes == sizeof(bool) ? BOOL_TYPE : INDEX_TYPE;
    send_bytes(c, &(view){.type = type, .data = each->address, .place = each->place}, &each->value);
  }
}

void aim_at_answer(call *c, const size_t *given, int64_t most) {
  for (const answer *each = c->answers; each; each = each->next) {
    if ((const void *)&each->value != given) continue;
    c->turn->deferral.result = each->address;
    c->turn->most_count = most;
  }
}

void aim_at_result(call *c, const view *result, const impel_type *type) {
  call_turn *own = c->turn;
  if (type_is_number(type) && type != result->type) own->landing = view_scratch(c, type, 1);
  own->deferral.result = own->landing ? own->landing->data : result->data;
}

__attribute__((noinline)) static void send_result(call *c, const view *result, const void *value,
                                                  const impel_type *type) {
  if (c->turn && c->turn->left_result) {
    view *landing = c->turn->landing;
    if (landing) copy_one(c, one_stored(c, result->type, result->data), view_as(c, landing, result->type, ""));
    return;
  }
  void *converted = call_memory(c, result->type->size);
  if (!converted) return;
  type_convert_one(converted, result->type, value, type);
  send_bytes(c, result, converted);
}

void deliver_result(call *c, const view *result, const void *value, const impel_type *type) {
  if (!call_is_ok(c)) return;
  if (c->work.deferral || result->place.kind == IMPEL_PLACE_DEVICE || result->place.kind == IMPEL_PLACE_SHARDED)
    send_result(c, result, value, type);
  else
    type_convert_one(result->data, result->type, value, type);
}

// The count is used as an index into one element more than the room, and so faults if it is larger.
bool check_room_later(call *c, const view *room) {
  const call_turn *own = c->turn;
  if (!own->left_result) return false;
  if (room->length >= own->most_count) return true;
  view *lookup = view_permute(c, view_sequence(c, 0, 1, room->length + 1), one_stored(c, INDEX_TYPE, own->left_result));
  lookup->argument = SHORT_OUTPUT + room->argument;
  copy_one(c, view_scratch(c, INDEX_TYPE, 1), lookup);
  return true;
}

static bool keep_limit(call *c, const node *count, int argument) {
  call_turn *own = c->turn;
  const uint64_t *address = (const uint64_t *)(const void *)count->stored.data;
  if (own->deferral.limit && own->deferral.limit != address)
    return REFUSE(c, BOUNDS, "%s and %s have different counts. Apply one impel_take to both.",
                  argument_text(c, __builtin_ctz(own->limited_arguments)), argument_text(c, argument));
  if (!own->deferral.limit && !reach_number(c, address, sizeof *address, READS, argument)) return false;
  own->deferral.limit = address;
  own->limit_place = node_place(count);
  own->limited_arguments |= 1U << argument;
  return true;
}

int64_t open_taken_length(call *c, const impel_range *taken, int argument) {
  const node *count = count_of_taken(taken);
  const int64_t most = expression_in(taken)->length;
  char end[160];
  if (count->stored.owner && !allocation_is_live(count->stored.owner))
    REFUSE(c, FREED, "the count of %s is in an array that was %s.", argument_text(c, argument),
           allocation_end(count->stored.owner, end, sizeof end));
  if (!call_is_ok(c)) return 0;
  if (c->turn && c->turn->may_have_limit && call_is_queued(c) && keep_limit(c, count, argument)) return most;

  uint64_t length = 0;
  if (turn_wait(c, "it must know the count of an impel_take to go on") &&
      follow_users_of(c, count->stored.data, sizeof length, READS))
    move_between(&c->work, &length, impel_host(), count->stored.data, node_place(count), sizeof length);
  return length < (uint64_t)most ? (int64_t)length : most;
}
