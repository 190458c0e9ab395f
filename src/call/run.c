#include "call/run.h"

#include "call/rehearsals.h"

bool call_move(call *c, void *to, impel_place to_place, const void *from, impel_place from_place, size_t bytes) {
  if (bytes == 0 || to == from) return call_is_ok(c);
  if (!call_wait(c, "it moves data between the host and the device")) return false;
  if (!c->is_rehearsal) return move_between(&c->work, to, to_place, from, from_place, bytes);
  if (to_place.kind == IMPEL_PLACE_HOST) make_up_bytes(c, to, bytes);
  return true;
}

view *view_scalar(call *c, const impel_type *type) {
  char *value = call_is_ok(c) ? call_memory(c, type->size) : NULL;
  view *made = view_new(c, VIEW_STORED, type, 1, 0);
  made->data = value;
  made->step = (int64_t)type->size;
  made->place = (impel_place){IMPEL_PLACE_HOST, 0};
  return made;
}

void scalar_set(call *c, const view *scalar, const void *value) {
  if (!call_is_ok(c)) return;
  if (!c->is_asynchronous && scalar_is_on_host(scalar))
    scalar_write(scalar, value);
  else
    RUN(c, copy, .out = scalar, .in = view_constant(c, scalar->type, value, 1));
}

int64_t fetch_scalar(call *c, const view *scalar) {
  int64_t value = 0;
  if (!call_wait(c, "it needs an answer from the device to go on")) return 0;
  if (scalar_is_on_host(scalar))
    memcpy(&value, scalar->data, sizeof value);
  else
    call_move(c, &value, impel_host(), scalar->data, scalar->place, sizeof value);
  return value;
}

int64_t select_and_count(call *c, const view *out, const view *in, const view *keep) {
  const view *count = view_scalar(c, INDEX_TYPE);
  RUN(c, select, .out = out, .count = count, .in = in, .keep = keep);
  return fetch_scalar(c, count);
}

int64_t first_true(call *c, const view *flags) {
  if (flags->length == 0) return 0; // with no wait
  const view *position = view_scalar(c, INDEX_TYPE);
  RUN(c, find, .position = position, .in = flags);
  const int64_t found = fetch_scalar(c, position);
  return call_is_ok(c) ? found : flags->length;
}
