// The built-in functions of numbers, as the same tables of loops that a user's function has.
#ifndef IMPEL_CPU_TILES_BUILTIN_BUILTIN_H
#define IMPEL_CPU_TILES_BUILTIN_BUILTIN_H

#include "core/function.h"

// Each is null for a function that the kind does not have. For FUNCTION_LESS they give the ascending order.
const impel_loops *integer_loops(function_kind wanted, impel_kind kind); // bool too
const impel_loops *float_loops(function_kind wanted, impel_kind kind);

// The descending order of a floating kind, in which NaNs are still last.
const impel_loops *float_descending_loops(impel_kind kind);

// The kinds that follow IMPEL_KIND_LONG_DOUBLE. Of those, only floats have a descending order of their own.
const impel_loops *other_loops(function_kind wanted, impel_kind kind, bool descending);

#endif
