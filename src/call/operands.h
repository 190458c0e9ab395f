// The list of arguments whose memory a call touches.
#ifndef IMPEL_CALL_OPERANDS_H
#define IMPEL_CALL_OPERANDS_H

#include "call/call.h"

static inline void add_operand(call *c, operand added) {
  operand *kept = call_is_ok(c) ? call_memory(c, sizeof *kept) : NULL;
  if (!kept) return;
  *kept = added;
  *c->last_operand = kept;
  c->last_operand = &kept->next;
}

// Lets the output `out` be the input `in`, element for element. Both are numbers of arguments.
static inline void allow_in_place(call *c, int out, int in) {
  for (operand *each = c->operands; each; each = each->next)
    if (each->argument == out) each->may_be |= 1U << in;
}

// For a range that is updated only here and there. See check_written_once.
static inline void allow_sparse_writes(call *c, int out) {
  for (operand *each = c->operands; each; each = each->next)
    if (each->argument == out) each->is_counted = false;
}

#endif
