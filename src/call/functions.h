// Opens the functions that a call was given, and makes built-in ones.
#ifndef IMPEL_CALL_FUNCTIONS_H
#define IMPEL_CALL_FUNCTIONS_H

#include "call/call.h"

const char *function_name(const function *named);

// Member by member, to spare every call the clearing of `parameters`.
static inline function *describe_builtin(function *made, function_kind kind, const impel_type *type) {
  made->kind = kind;
  made->descending = made->can_fault = false;
  made->arity = kind == FUNCTION_NOT || kind == FUNCTION_HASH ? 1 : 2;
  made->result = kind >= FUNCTION_LESS ? type_of_kind(IMPEL_KIND_BOOL) : type;
  if (kind == FUNCTION_HASH) made->result = type_of_kind(IMPEL_KIND_UINT64);
  made->parameters[0] = made->parameters[1] = type;
  made->user = NULL;
  made->captures = NULL;
  return made;
}

// A built-in function on `type`, which is refused if it has no such operation.
const function *builtin_function(call *c, function_kind kind, const impel_type *type);

__attribute__((cold)) bool refuse_complex_order(call *c, const impel_type *type);

// A function inside a range, or one of the library's own. `captures` may be null.
const function *function_declared(call *c, impel_declaration *declaration, const void *captures);
#define LIBRARY_FUNCTION(c, name) function_declared(c, &name##_impel_declaration, NULL)
#define LIBRARY_FUNCTION_WITH(c, name, ...) \
  function_declared(c, &name##_impel_declaration, &(const name##_impel_captures){__VA_ARGS__})

// A positional argument. A built-in operator works on `type`.
const function *open_function(call *c, const impel_function *given, int argument, const impel_type *type);

// An option that must be a function of this form.
const function *open_option(call *c, const impel_function *given, int option, impel_form form, const impel_type *type);

// The options, or their defaults on `type`. A user's function may take another type; see parameters[0].

const function *open_less(call *c, const impel_type *type);
const function *open_equal(call *c, const impel_type *type);

// An integer that was put where a value belongs leaves a small number in place of the type.
static inline bool value_is_set(const impel_value *given) { return given && (intptr_t)given->type >= 1 << 16; }

// A value converted to `type`, in host memory.
const void *converted_value(call *c, const void *value, const impel_type *from, const impel_type *to);
const void *open_value(call *c, const impel_value *given, int argument, const impel_type *type);

// `.init` converted to `type`, or null without it.
static inline const void *open_init(call *c, const impel_type *type) {
  return CALL_HAS(c, INIT) ? open_value(c, &c->options->init, OPTION_INIT, type) : NULL;
}

#endif
