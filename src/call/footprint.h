// Every piece of memory that a call touches, and the checks on them as a whole.
#ifndef IMPEL_CALL_FOOTPRINT_H
#define IMPEL_CALL_FOOTPRINT_H

#include "call/call.h"

// A stored view, a captured span or a captured pointer.
typedef struct use {
  char *begin, *end;
  impel_place place;
  access mode;
  const operand *source;
  char **address; // where its address is kept, for moving it

  const view *leaf;    // null for a capture
  const view *permute; // the outermost permute whose source holds the leaf, or null

  const function *captor; // for a capture
  bool is_raw_pointer;

  char *moved_to; // the copy of `begin` on the call's place, or null
  struct use *next;
} use;

static inline bool uses_overlap(const use *a, const use *b) {
  return (uintptr_t)a->begin < (uintptr_t)b->end && (uintptr_t)b->begin < (uintptr_t)a->end;
}

// Whether each element of the call touches only its own element of this. Otherwise it is a table, used in any order.
static inline bool use_can_be_cut(const use *used) { return used->leaf && !used->permute; }

// Fills c->uses, and refuses spans that failed or outlived their arrays.
bool collect_uses(call *c);

bool check_overlap(call *c);

// A use in words: the argument, or the capture and its function.
enum { USE_TEXT_BYTES = 400 };
const char *use_text(call *c, const use *used, char buffer[USE_TEXT_BYTES]);

#endif
