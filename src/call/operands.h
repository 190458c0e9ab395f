// The list of arguments whose memory a call touches.
#ifndef IMPEL_CALL_OPERANDS_H
#define IMPEL_CALL_OPERANDS_H

#include "call/call.h"

static inline void link_operand(call *c, operand *added) {
  added->next = NULL;
  *c->last_operand = added;
  c->last_operand = &added->next;
}

static inline void add_operand(call *c, operand added) {
  operand *kept = call_is_ok(c) ? call_memory(c, sizeof *kept) : NULL;
  if (!kept) return;
  *kept = added;
  link_operand(c, kept);
}

// Lets the output `out` be the input `in`, element for element. Both are numbers of arguments.
static inline void allow_in_place(call *c, int out, int in) { c->may_be[out] |= 1U << in; }

static inline uint32_t allowed_aliases(const call *c, const operand *out) {
  return out->argument < MAX_IN_PLACE_OUTPUTS ? c->may_be[out->argument] : 0;
}

static inline bool may_alias(const call *c, const operand *out, const operand *in) {
  return allowed_aliases(c, out) >> in->argument & 1;
}

// For a range that is updated only here and there. See check_written_once.
static inline void allow_sparse_writes(call *c, int out) {
  for (operand *each = c->operands; each; each = each->next)
    if (each->argument == out) each->is_counted = false;
}

#endif
