// Takes checks out of loops, and merges those of one statement.
//
// Before such a region runs, a proof works out all the addresses that its accesses can reach. If they are in bounds, a
// copy of the region runs that lacks those checks. If not, a copy runs that has them all. So a proof that is too
// careful costs only time, and a fault is still found at the very access.
#ifndef IMPEL_TRANSLATOR_GUARDS_HOISTING_H
#define IMPEL_TRANSLATOR_GUARDS_HOISTING_H

#include "translator/guards/formulas.h"
#include "translator/parser/access.h"

typedef struct region {
  struct region *outer;
  int begin, end; // in tokens read
  int branch_depth;
  bool is_loop;
  bool has_result; // a `return` in it needs one
  bool has_label;  // so it can be neither copied nor relied on to start at its top
  bool is_proven;  // the copy without checks is being written

  // Of a loop that counts. Only a `for` has a start.
  const formula *start, *condition, *step;
  bool always_runs; // it is a `do`

  // Of any loop.
  bool has_fused_sum; // by impel_fast_math
  bool is_heavy;      // it holds another loop, or a call that may take much code

  // The latest expression statement that stands directly in the loop, and the token after it.
  const formula *last_statement;
  const token *after_last;

  const symbol *stretched; // of a stretch: the index that varies

  struct claim *claims;
  int access_count;
} region;

// ---- While the code is read. These write their markers among the function's statements.

region *open_region(parser *p, bool is_loop);
void close_region(parser *p, region *opened);

// The whole body of an impel_for or of an effect, which a thread runs for a stretch of values of its first index. The
// kernel asks for the proof once, before them all; see impel_stretch in gpu/kernels/functions/faults.cuh.
region *open_stretch(parser *p, const symbol *index);

// Notes these of the innermost open loop, if there is one.
void note_fused_sum(parser *p);
void note_heavy_code(parser *p);

// Notes a loop's condition, and the step that comes just before each test of it. Either may be null.
void note_counter(region *loop, const formula *test, const formula *move);

// Notes the first part of a `for`, which ran from `first` up to `end`, and began at `time`.
void note_start(region *loop, const token *first, const token *end, int time);

// Notes a label that code anywhere inside `outside` may jump to. That is null for the whole function.
void note_label(parser *p, const region *outside);

// `value` is null unless the variable is simply set to it.
void note_change(parser *p, const expression *target, const expression *value, bool is_declaration);

// ---- Once all is read

// Whether the entry's captures hold, wherever they are read, what the kernel was given.
bool captures_are_fixed(const parser *p);

// Whether constants alone show that the access is in bounds. In a helper they must do so for every call.
bool is_plainly_inside(const memory_access *access);

// Adds the access to the proof of the outermost region that can have it. It never leaves the `if` that it is in, which
// may be there to keep it in bounds.
void hoist(parser *p, memory_access *access);

// C++ for the condition under which the region's hoisted accesses are safe; null if one copy of it is enough.
const char *proof_of(parser *p, const region *checked);

// C++ that asks the cache for what one iteration of a stretch reads: one address for each pointer or span.
const char *prefetches_of(parser *p, const region *stretch);

#endif
