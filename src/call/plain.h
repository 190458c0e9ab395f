// Recognises the arguments that give a call nothing to refuse, convert, move or wait for: short live arrays on the host
// and functions that capture no memory. Each of these returns false at the least doubt, and never says why. The whole
// way of call/call.h then decides.
#ifndef IMPEL_CALL_PLAIN_H
#define IMPEL_CALL_PLAIN_H

#include "call/call.h"
#include "core/checking.h"
#include "core/profiler.h"
#include "core/range.h"
#include "queue/busy.h"
#include "source/units.h"

// Past this length the whole way costs too little to matter.
enum { LONGEST_PLAIN = 1024 };

// Whether the call has no options, and nothing in the process watches calls or is in their way.
static inline bool options_are_plain(const impel_options *options) {
  if (options && (options->size != offsetof(impel_options, descending) || options->on.kind != IMPEL_PLACE_NONE ||
                  options->queue || options->threads != 0 || options->check != IMPEL_CHECK_DEFAULT))
    return false;
  return current_check_setting() == CHECKS_DEFAULT && !profiler_listens && !queues_are_busy() && !log_is_on();
}

// Sets only the members that engines read.
static inline bool open_plain_array(view *to, const impel_range *range, access mode) {
  if (!range || range->node_count != 1 || range->status != IMPEL_OK) return false;
  const expression *whole = expression_in(range);
  const node *leaf = whole->nodes;
  if (leaf->kind != VIEW_STORED || leaf->place_kind != IMPEL_PLACE_HOST || ((mode & WRITES) && leaf->is_read_only) ||
      whole->length < 1 || whole->length > LONGEST_PLAIN)
    return false;
  to->kind = VIEW_STORED;
  to->child_count = 0;
  to->type = type_at(leaf->type);
  to->length = whole->length;
  to->data = leaf->stored.data;
  to->step = leaf->stored.step;
  to->function = NULL;
  return view_is_contiguous(to) && (!leaf->stored.owner || allocation_is_plain(leaf->stored.owner));
}

// Cuts an output to the length of an input, which it must either be or not touch.
static inline bool fit_plain_output(view *out, const view *in) {
  if (out->length < in->length) return false;
  out->length = in->length;
  const uintptr_t to = (uintptr_t)out->data, from = (uintptr_t)in->data;
  return (to == from && out->step == in->step) || to + (size_t)(out->length * out->step) <= from ||
         from + (size_t)(in->length * in->step) <= to;
}

// A user's function with a result, applied to arrays of one length that have its parameters' types.
static inline bool open_plain_map(view *to, function *mapped, const impel_function *given, view *inputs, int count,
                                  failure *why) {
  const user_function *user = given && given->declaration ? user_function_of(given->declaration, why) : NULL;
  if (!user || !user->result || user->arity != count) return false;
  if (user->captures && (!given->is_bound || user->captures->has_addresses)) return false;
  for (int k = 0; k < count; k++) {
    const impel_type *type = inputs[k].type;
    if (type != user->parameters[k] || type->has_addresses || inputs[k].length != inputs[0].length) return false;
    mapped->parameters[k] = type;
    to->children[k] = &inputs[k];
  }
  mapped->kind = FUNCTION_USER;
  mapped->descending = false;
  mapped->can_fault = user->may_assert;
  mapped->arity = to->child_count = count;
  mapped->result = to->type = user->result;
  mapped->user = user;
  mapped->captures = (void *)(uintptr_t)given->captures;
  to->kind = VIEW_MAP;
  to->length = inputs[0].length;
  to->data = NULL;
  to->function = mapped;
  return true;
}

// A built-in operator or order on numbers.
static inline bool open_plain_builtin(function *to, function_kind kind, const impel_type *type) {
  to->kind = kind;
  to->descending = to->can_fault = false;
  to->arity = 2;
  to->result = kind == FUNCTION_LESS ? type_of_kind(IMPEL_KIND_BOOL) : type;
  to->parameters[0] = to->parameters[1] = type;
  to->user = NULL;
  return type_is_number(type);
}

#endif
