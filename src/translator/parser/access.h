// How translated code reaches memory. Each read and write through a pointer is spelled here, in one of three ways:
// as it stands; stepping aside if the thread has met a fault earlier in the statement, since the pointer may then be
// anything; or, for full checking, behind a guard of kernels/guards.cuh.
#ifndef IMPEL_TRANSLATOR_PARSER_ACCESS_H
#define IMPEL_TRANSLATOR_PARSER_ACCESS_H

#include "core/fault.h"
#include "translator/parser/parser.h"

// ---- access.c

// The object that a pointer points to, or a variable. The code of an lvalue reads it.
expression pointed_to(parser *p, expression pointer);
expression named(parser *p, symbol *variable);

// Narrows an lvalue, whose type is already the member's, to a member of `record`.
expression narrowed(parser *p, expression object, const c_type *record, const c_member *member);

// Code for an lvalue that is assigned to, and for one whose address is all that counts.
const char *written_code(parser *p, const expression *object);
const char *untouched_code(parser *p, const expression *object);

bool is_in_span_element(const expression *object);

// Code for a pointer that is handed to the prelude or the device, which touches one object.
// Only a guard can be told a number of `bytes` instead.
const char *handed_pointer(parser *p, expression pointer, const char *bytes, pointer_use use);

// Code for what a call calls.
const char *called_code(parser *p, const expression *callee);

// ---- objects.c: what guards must know about the variables, constants and functions that pointers may point to

// Gives an object without a name a symbol.
symbol *unnamed_object(parser *p, expression object, bool is_static);
void note_address_taken(parser *p, symbol *object);

// An impel_object, in braces.
const char *object_code(parser *p, const symbol *object, const char *next);

// Statements that make the current function's variables known while it runs.
const char *enter_local_objects(parser *p);

// Defines `constants` and `is_function`.
const char *static_objects(parser *p);

// ---- sites.c: where a fault is said to be

// Whether the code being read is the user's own. A fault in the library's belongs to the statement that called it.
bool keeps_sites(const parser *p);

// An expression that notes that the thread runs these tokens, and a comma; empty unless the code keeps sites.
const char *site_mark(parser *p, const token *first, const token *end);

#endif
