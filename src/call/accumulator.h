// Chooses the type that a fold, a scan or a difference computes in.
#ifndef IMPEL_CALL_ACCUMULATOR_H
#define IMPEL_CALL_ACCUMULATOR_H

#include "call/call.h"

// A built-in function of this kind computes from `in` to `out` in a type that holds both, and `init` too unless that is
// null. The result is converted once, at the end. Null if no type holds `init` and the integers beside it.
const impel_type *accumulator_for(function_kind kind, const impel_type *in, const impel_type *out,
                                  const impel_value *init);

// The call's operator: the user's, or a built-in one on such a type.
const function *open_op(call *c, const impel_type *in, const impel_type *out);

// `.init` if the call has it, or else the identity that a built-in operator has in the type `out`; or null.
// It has the operator's type.
const void *open_start(call *c, const function *op, const impel_type *out);

// The type of an output that sizes itself, for folds of such elements. Sums of integers get 64 bits.
const impel_type *folded_type(call *c, const impel_type *type);

#endif
