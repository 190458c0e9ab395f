// The parser reads code once, but the right check for an access depends on what comes later: whether a loop changes a
// variable, or what a helper's callers pass. So the parser leaves markers in its output, which are replaced at the end.
#ifndef IMPEL_TRANSLATOR_GUARDS_MARKERS_H
#define IMPEL_TRANSLATOR_GUARDS_MARKERS_H

#include "translator/parser/parser.h"

typedef enum marker_kind {
  MARK_ACCESS = 'a', // opens the bracket around the pointer of a memory_access
  MARK_SPAN,         // whether the memory_access of an impel_at is proven
  MARK_BOUNDS,       // of a provenance
  MARK_LOCAL,        // puts a variable on its thread's list
  MARK_BEGIN,        // of a region
  MARK_LOOP,         // stands just before the keyword of a loop
  MARK_END,          // of a region
  MARK_STATEMENT,    // code that is kept only if the function can fault
  MARK_STACK,        // checks the room on the stack
} marker_kind;

const char *marker(parser *p, marker_kind kind, const void *subject);

// Decides every check, once all functions are read. This sets `p->can_fault` for good.
void settle_markers(parser *p, const char *code);

// Whether the functions are better written as a quick and a careful copy. A kernel inlines its function many times, but
// then holds the code for faults only once. The quick copy must leave no trace, and nothing may tell the copies apart.
bool can_start_over(const parser *p);

// Adds the code with its markers replaced.
void expand_markers(parser *p, buffer *to, const char *code, copy_kind copy);

#endif
