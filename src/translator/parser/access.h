// How translated code reaches memory. Each read and write through a pointer is spelled in one of three ways:
//
//   as it stands      if it is trusted, or proven to be in bounds
//   stepping aside    if the thread may have met a fault earlier in the statement, so that the pointer may be anything
//   behind a guard    of gpu/kernels/functions/guards.cuh
#ifndef IMPEL_TRANSLATOR_PARSER_ACCESS_H
#define IMPEL_TRANSLATOR_PARSER_ACCESS_H

#include "core/fault.h"
#include "translator/guards/provenance.h"

// ---- access.c

typedef enum access_kind {
  ACCESS_OBJECT,     // `bytes` at `offset` from a pointer
  ACCESS_BYTES,      // as many as the code says
  ACCESS_SPAN_INDEX, // an impel_at, or one index of an impel_cell
  ACCESS_WHOLE_SPAN,
} access_kind;

typedef struct memory_access {
  access_kind kind;
  pointer_use use;
  size_t offset, bytes, alignment;
  const struct formula *pointer;
  provenance *provenance;
  const char *element;        // of an impel_at: the code of the type that it asks for
  struct memory_access *span; // the impel_at that the pointer comes straight from
  bool is_read;               // of an impel_at: its element is
  bool is_guarded;            // it is in code that is not trusted, and there are guards
  bool may_have_stopped;
  struct region *region;
  int branch_depth;

  bool is_settled, is_plainly_inside;
  bool is_stretch_indexed; // the proof of a stretch holds it, by its index in a capture
  const struct region *prover;
} memory_access;

// Impel's own library code checks its ranges as a whole, and so needs no guards.
bool code_is_trusted(const parser *p);

// A step hands elements from one of the library's loops to a user's function.
bool code_is_step(const parser *p);

// The object that a pointer points to, or a variable. The code of an lvalue reads it.
expression pointed_to(parser *p, expression pointer);
expression named(parser *p, symbol *variable);

// Narrows an lvalue, whose type is already the member's, to a member of `record`.
expression narrowed(parser *p, expression object, const c_type *record, const c_member *member);

// Gives the address of an object its provenance and its formula.
void locate_object(parser *p, const expression *object, expression *address);

// Code for an lvalue that is assigned to, and for one whose address is all that counts.
const char *written_code(parser *p, const expression *object);
const char *untouched_code(parser *p, const expression *object);

memory_access *span_access_of(const expression *object);

// Code for a pointer that is handed to the prelude or the device, which touches one object.
// Only a guard can be told a number of `bytes` instead.
const char *handed_pointer(parser *p, expression pointer, const char *bytes, pointer_use use);

// Code for a span that is handed to trusted code, which may touch all of it.
const char *handed_span(parser *p, expression span);

// A pointer to an element of a span. `element` is an IMPEL_ELEMENT_CODE.
expression span_element(parser *p, expression span, expression index, expression element, expression site);

// An index of a grid, checked against its extent along `axis`. The grid must have `index_count` axes.
expression axis_index(parser *p, expression axes, expression index, int axis, int index_count, expression site);

// Code for what a call calls.
const char *called_code(parser *p, const expression *callee);

// These serve markers.c.
void note_followed(parser *p, memory_access *access);
void settle_access(parser *p, memory_access *access);
bool needs_guard(const memory_access *access);
bool access_is_proven(const memory_access *access);
const char *access_code(parser *p, const memory_access *access);

// ---- objects.c: what guards must know about the variables, constants and functions that pointers may point to

// Gives an object without a name a symbol.
symbol *unnamed_object(parser *p, expression object, bool is_static);
void note_address_taken(parser *p, symbol *object);

// An impel_bounds.
const char *object_bounds(parser *p, const symbol *object);

// Statements that make the current function's variables known to lookups while it runs.
const char *enter_local_objects(parser *p);

// One such statement. It is empty unless the variable's address may be stored.
const char *listing_code(parser *p, const symbol *object);

// Defines `constants` and `is_function`.
const char *static_objects(parser *p);

// ---- sites.c: where a fault is said to be

// Whether the code being read is the user's own. A fault in the library's belongs to the statement that called it.
bool keeps_sites(const parser *p);

// An expression that notes that the thread runs these tokens, and a comma; empty unless the code keeps sites.
const char *site_mark(parser *p, const token *first, const token *end);

// A statement that makes the current site the thread's again when the block ends.
const char *site_keeper(parser *p);

#endif
