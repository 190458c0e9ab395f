// Strings are spans of bytes. Their built-in functions are written as a user's are, so engines can run them.
#ifndef IMPEL_CALL_KEYS_STRINGS_H
#define IMPEL_CALL_KEYS_STRINGS_H

#include "core/function.h"

static inline bool type_is_string(const impel_type *type) { return type->class == TYPE_SPAN; }

// Null if strings have no such function.
impel_declaration *string_function(function_kind kind);

// Whether this is the built-in order of strings, in either direction.
bool is_string_order(const function *less);

#endif
