// A built-in operator other than the minimum and the maximum, on contiguous structs of numbers.
#ifndef IMPEL_CPU_TILES_BUILTIN_BY_FIELDS_H
#define IMPEL_CPU_TILES_BUILTIN_BY_FIELDS_H

#include "engine.h"

static inline bool works_by_fields(const function *op) {
  return op->kind >= FUNCTION_PLUS && op->kind <= FUNCTION_MINUS && op->kind != FUNCTION_MIN &&
         op->kind != FUNCTION_MAX && !type_is_number(op->result);
}

// out[i] = a[i] op b[i], or *a op b[i] if `a_step` is 0. `out` may be either.
void map_by_fields(struct work *work, const function *op, void *out, const void *a, size_t a_step, const void *b,
                   size_t count);

// As fold and as one piece of scan_pieces in cpu/tiles/operators.h.
void fold_by_fields(struct work *work, const function *op, void *out, const void *in, size_t count);
void scan_by_fields(struct work *work, const function *op, void *out, const void *in, const unsigned char *heads,
                    size_t count);

#endif
