#include "call/entry/scalars.h"

#include "call/run.h"
#include "exec/queued/hazards.h"
#include "range/range.h"

#include <impel/queue.h>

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

// The array behind a null answer, from impel_answer_address to the call whose argument it is.
static _Thread_local impel_range refused_array;

static impel_range first_answer_in(const impel_range *array, impel_kind kind) {
  if (range_error(array)) return *range_error(array);
  const expression *whole = expression_in(array);
  const impel_type *type = type_at(whole->nodes->type);
  if (kind == IMPEL_KIND_BOOL ? type->kind != kind : !type_is_count(type))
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

IMPEL_INLINE view *add_scalar(call *c, caller_scalar *added, char *value, void *address, impel_place place,
                              const impel_type *type, int argument) {
  view *landing = view_begin(&added->view, VIEW_STORED, type, 1, argument);
  landing->data = value;
  landing->step = (int64_t)type->size;
  landing->place = (impel_place){IMPEL_PLACE_HOST, 0};
  added->address = address;
  added->place = place;
  added->is_direct = false;
  added->next = c->scalars;
  c->scalars = added;
  if (place.kind != IMPEL_PLACE_HOST) c->is_ordinary = false;
  return landing;
}

GENERAL_CASE static view *open_any_scalar(call *c, void *address, impel_place place, const impel_type *type,
                                          int argument) {
  caller_scalar *added = call_is_ok(c) ? call_memory(c, sizeof *added) : NULL;
  char *value = added ? call_memory(c, type->size) : NULL;
  return value ? add_scalar(c, added, value, address, place, type, argument) : view_nothing(c);
}

view *open_scalar_at(call *c, void *address, impel_place place, const impel_type *type, int argument) {
  struct {
    caller_scalar scalar;
    _Alignas(16) char value[16];
  } *made = call_is_ok(c) && type->size <= sizeof made->value ? call_memory_in_arena(c, sizeof *made) : NULL;
  if (!made) return open_any_scalar(c, address, place, type, argument);
  return add_scalar(c, &made->scalar, made->value, address, place, type, argument);
}

__attribute__((cold)) static view *refuse_null_scalar(call *c, int argument) {
  char end[160];
  const ticket owner = range_is_made(&refused_array) ? expression_in(&refused_array)->nodes->stored.owner : 0;
  if (owner)
    REFUSE(c, FREED, "%s uses an array that was %s.", argument_text(c, argument),
           allocation_end(owner, end, sizeof end));
  else if (refused_array.status != IMPEL_OK)
    fail(&c->why, refused_array.status, "%s %s", argument_text(c, argument), expression_in(&refused_array)->complaint);
  refused_array = (impel_range){0};
  check_host_pointer(c, NULL, argument);
  return view_nothing(c);
}

static view *open_pointer(call *c, void *pointer, const impel_type *type, int argument) {
  if (!pointer) return refuse_null_scalar(c, argument);
  const impel_place place =
      is_on_this_stack(pointer) ? (impel_place){IMPEL_PLACE_HOST, 0} : allocation_at(pointer).extent.place;
  return open_scalar_at(c, pointer, place, type, argument);
}

view *open_count(call *c, size_t *count, int argument) { return open_pointer(c, count, INDEX_TYPE, argument); }
view *open_truth(call *c, bool *truth, int argument) { return open_pointer(c, truth, BOOL_TYPE, argument); }

void deliver_scalars(call *c) {
  for (const caller_scalar *each = c->scalars; each && (call_is_ok(c) || c->counts_are_known); each = each->next)
    if (!each->is_direct)
      move_between(&c->work, each->address, each->place, each->view.data, impel_host(), each->view.type->size);
}

static const view *keep_limit(call *c, const node *count, int argument) {
  if (c->limit && c->limit->data != count->stored.data)
    REFUSE(c, BOUNDS, "%s and %s have different counts. Apply one impel_take to both.",
           argument_text(c, c->limit->argument), argument_text(c, argument));
  if (c->limit) return c->limit;
  view *made = view_new(c, VIEW_STORED, type_of_kind(IMPEL_KIND_UINT64), 1, argument);
  made->data = count->stored.data;
  made->step = sizeof(uint64_t);
  made->place = node_place(count);
  return c->limit = made;
}

extent open_take(call *c, const impel_range *taken, int argument) {
  const node *count = expression_in(taken)->nodes;
  const int64_t most = expression_in(taken)->length;
  char end[160];
  if (count->stored.owner && !allocation_is_live(count->stored.owner))
    REFUSE(c, FREED, "the count of %s is in an array that was %s.", argument_text(c, argument),
           allocation_end(count->stored.owner, end, sizeof end));
  if (c->takes_limit && (c->limit || queue_reaches_later(c, count->stored.data, argument)))
    return (extent){most, keep_limit(c, count, argument)};

  uint64_t length = 0;
  if (call_wait(c, "it must know the count of an impel_take to go on") &&
      follow_users_of(c, count->stored.data, sizeof length, READS))
    call_move(c, &length, impel_host(), count->stored.data, node_place(count), sizeof length);
  return (extent){length < (uint64_t)most ? (int64_t)length : most, NULL};
}
