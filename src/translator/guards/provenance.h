// Where pointers and spans come from, which decides the bounds that a guard holds them to.
//
//   a capture                    the array that the host found it in; these bounds are kernel arguments
//   the address of a variable    that variable
//   memory, or an integer        unknown, so they are looked up at the first access
//
// A variable, parameter or result that holds an address carries its bounds along in an impel_bounds. The provenances
// form a graph of what flows where, so that the code has no lookups unless it needs them. Without guards nothing has a
// provenance, and these functions leave code as it is.
#ifndef IMPEL_TRANSLATOR_GUARDS_PROVENANCE_H
#define IMPEL_TRANSLATOR_GUARDS_PROVENANCE_H

#include "core/fault.h"
#include "translator/parser/parser.h"

typedef enum provenance_flag {
  // These pass on to wherever the value goes.
  MAY_BE_UNKNOWN = 1,
  MAY_BE_UNVERIFIED = 2, // it is not, or not only, a span that the host has checked
  MAY_BE_SHARED = 4,     // it is not the address of a local variable
  // These pass back to wherever it came from.
  IS_FOLLOWED = 8,
  IS_STORED = 16,  // in memory, where it loses its bounds
  IS_WRITTEN = 32, // through
} provenance_flag;

typedef struct passed_pointer {
  const struct formula *formula; // may be null
  struct passed_pointer *next;
} passed_pointer;

typedef struct provenance {
  const char *bounds; // C++, valid once the value is evaluated; null if they are unknown
  unsigned flags;
  bool is_loose; // the variable can change without its bounds, so they count as unknown
  const symbol *variable;
  captured_address *capture; // if it is one
  struct flow *sources, *targets;
  passed_pointer *arguments; // of a parameter: what each call passes
  struct provenance *next;
} provenance;

bool is_span(const parser *p, const c_type *type);

// ---- Making provenances

provenance *provenance_of_object(parser *p, symbol *object);

// Of a member of a struct. `offset` is its place in `variable`, if that is known.
provenance *provenance_of_member(parser *p, const c_member *member, const symbol *variable, size_t offset);

// Of a cast's result.
provenance *provenance_of_cast(parser *p, const expression *operand, const c_type *type);

// Gives bounds to a local variable that holds an address.
void track_variable(parser *p, symbol *variable);

// Gives a pointer that has no bounds some that can be looked up.
expression with_bounds(parser *p, expression pointer);

// ---- Flows. Each returns the code of the value.

const char *assigned_code(parser *p, const expression *target, const expression *value);
void note_stored(parser *p, const expression *value);

// Makes the branches of `?:` leave their bounds in one place, which it returns.
provenance *provenance_of_choice(parser *p, expression *yes, expression *no);

// Of what a call of the library made from its first argument.
provenance *provenance_of_part(parser *p, const expression *whole);

// ---- Functions

// The C++ type in which a value is passed or returned.
const char *passed_type(parser *p, const c_type *type);

// Makes a function's type pass its addresses with their bounds.
c_type *passing_bounds(parser *p, c_type *function);

// Declares a parameter in the function's head.
const char *parameter_declaration(parser *p, symbol *parameter, size_t index);

const char *passed_code(parser *p, const expression *callee, size_t index, const expression *argument);
const char *returned_code(parser *p, const expression *value);
expression call_result(parser *p, const expression *callee, expression result);

// Says that a kernel calls this function.
void note_entry(parser *p, symbol *body);

// ---- Once all is read

void settle_provenance(parser *p);
const char *settled_bounds(const provenance *from);

// How a guard with these bounds renews them, in the copy that is being written.
lookup_kind lookup_for(const parser *p, const provenance *from);

// Lists the addresses that the function captures and follows.
void describe_addresses(parser *p, const symbol *body, used_addresses *to);

#endif
