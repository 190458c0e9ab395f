// What the library knows about the user's source files. Any thread may call these.
#ifndef IMPEL_TRANSLATOR_UNITS_H
#define IMPEL_TRANSLATOR_UNITS_H

#include "core/user_function.h"
#include "translator/preprocessor/lines.h"

#include <impel/function.h>

// Null until the function has been read.
static inline const user_function *known_user_function(impel_declaration *declaration) {
  return __atomic_load_n(&declaration->state, __ATOMIC_ACQUIRE);
}

// Reads a function's signature. After the first time it costs one atomic load.
// Unreadable captures that mention a span are refused, since the span could not be checked or moved.
const user_function *read_user_function(impel_declaration *declaration, failure *why);
static inline const user_function *user_function_of(impel_declaration *declaration, failure *why) {
  const user_function *known = known_user_function(declaration);
  return known ? known : read_user_function(declaration, why);
}

// The function with this id, or null.
const user_function *user_function_at(uint32_t id);

// These call `visit` for each function that the loaded program defines, or that Impel does, until it returns false.
typedef bool function_visitor(const user_function *function, void *context, failure *why);
bool each_user_function(function_visitor *visit, void *context, failure *why);
bool each_built_in_function(function_visitor *visit, void *context, failure *why);

#endif
