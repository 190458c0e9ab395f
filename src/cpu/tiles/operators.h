// Folds and scans of contiguous elements by any operator. After a fault their results are unspecified.
#ifndef IMPEL_CPU_TILES_OPERATORS_H
#define IMPEL_CPU_TILES_OPERATORS_H

#include "cpu/tiles/elements.h"
#include "cpu/tiles/functions.h"

// An operator, ready to run. Any worker may use it.
typedef struct operation {
  struct work *work;
  const function *op;
  const impel_loops *loops; // null if it can only be applied pair by pair
  size_t size;
} operation;

static inline operation operation_of(struct work *work, const function *op) {
  const impel_loops *loops = loops_of(op);
  return (operation){work, op, loops && loops->reduce[IMPEL_SIMD_PORTABLE] ? loops : NULL, op->result->size};
}

// *out = *a op *b. `out` may be either.
static inline void combine(const operation *with, void *out, const void *a, const void *b) {
  apply_function(with->work, with->op, out, (const void *[]){a, b}, 1);
}

// *out = in[0] op ... op in[count - 1], for a count of at least 1. `out` is `in`, or outside it.
void fold(const operation *with, void *out, const void *in, size_t count);

// out[i] = *first op in[i], or just in[i] if `first` is null. `out` may be `in`, but is faster if it is not.
void prepend(const operation *with, void *out, const void *first, const void *in, size_t count);

// An inclusive scan of each piece of `piece` elements; the last may be shorter. Unless `heads` is null, the scan also
// starts afresh wherever that is not 0. `out` may be `in`.
void scan_pieces(const operation *with, void *out, const void *in, const unsigned char *heads, size_t count,
                 size_t piece);

// The position of the first smallest, or first largest, of at least one element.
size_t extreme_position(struct work *work, const function *less, bool largest, const void *in, size_t count);

// That element itself, which is often faster to find.
void extreme_element(struct work *work, const function *less, bool largest, void *out, const void *in, size_t count);

#endif
