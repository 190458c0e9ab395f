// On a few elements, planning a team and its buffers would cost more than the work. So the engines take the commonest
// short views directly: stored elements, and one function of stored elements.
#ifndef IMPEL_CPU_SHORT_VIEWS_H
#define IMPEL_CPU_SHORT_VIEWS_H

#include "cpu/functions.h"
#include "cpu/slow_functions.h"

enum { SHORT_LENGTH = 64, SHORT_BYTES = 1024 };

// Marks the way for all other views, whose large frame a short one should not pay for.
#define LONG_WAY __attribute__((noinline))

typedef struct short_buffer {
  _Alignas(CACHE_LINE) char bytes[SHORT_BYTES];
} short_buffer;

static inline bool view_is_short(const view *in) {
  if (in->length > SHORT_LENGTH || (in->type && (size_t)in->length * in->type->size > SHORT_BYTES)) return false;
  if (in->kind != VIEW_MAP) return view_is_contiguous(in);
  for (int k = 0; k < in->child_count; k++)
    if (!view_is_contiguous(in->children[k])) return false;
  return !in->function->can_fault && !is_worth_timing(in->function, (size_t)in->length);
}

// The elements of a short view: where they are stored, else in `spare`.
static inline const void *read_short_view(work *call, const view *in, void *spare) {
  if (in->kind == VIEW_STORED) return in->data;
  apply_to_stored(call, in, spare);
  return spare;
}

#endif
