// What the library knows about the user's source files. Any thread may call these.
#ifndef IMPEL_SOURCE_UNITS_H
#define IMPEL_SOURCE_UNITS_H

#include "core/types.h"
#include "source/files/lines.h"

#include <impel/function.h>

// A function that one of the macros defined. It is made once for each load of its code and never freed.
typedef struct user_function {
  uint32_t id; // from 1, never reused
  const impel_declaration *declaration;
  const impel_type *result; // null for an effect
  int arity;
  const impel_type *parameters[IMPEL_MAX_INPUTS];
  const impel_type *captures; // null without captures; opaque if the parser cannot read them
  bool may_assert;            // it, or shared code that it reaches, has an assert
} user_function;

// Reads a function's signature. After the first time it costs one atomic load.
// Unreadable captures that mention a span are refused, since the span could not be checked or moved.
const user_function *user_function_of(impel_declaration *declaration, failure *why);

// The function with this id, or null.
const user_function *user_function_at(uint32_t id);

// Calls `visit` for each function in the loaded program, until it returns false.
bool each_user_function(bool (*visit)(const user_function *function, void *context, failure *why), void *context,
                        failure *why);

#endif
