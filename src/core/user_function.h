// The signature of a user's function. The translator reads it from the declaration.
#ifndef IMPEL_CORE_USER_FUNCTION_H
#define IMPEL_CORE_USER_FUNCTION_H

#include "core/types.h"

#include <impel/function.h>

// A function that one of the macros defined. It is made once for each load of its code and never freed.
typedef struct user_function {
  uint32_t id; // from 1, never reused
  const impel_declaration *declaration;
  const impel_type *result; // null for an effect
  int arity;
  const impel_type *parameters[IMPEL_MAX_INPUTS];
  const impel_type *captures;     // null without captures; opaque if the parser cannot read them
  bool may_assert;                // it, or shared code that it reaches, has an assert
  bool may_fuse;                  // of a loop in place: GCC may fuse its products if it vectorises them
  bool is_within_limits;          // on the sizes of its parameters and result
  const struct function *unbound; // as engines see it, but for the values of any captures
  impel_loops loops;              // those of its declaration that may run
} user_function;

#endif
