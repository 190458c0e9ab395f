// A function as engines see it: a user's or a built-in one, with its exact types.
#ifndef IMPEL_CORE_FUNCTION_H
#define IMPEL_CORE_FUNCTION_H

#include "core/user_function.h"

// The first values are those of impel_builtin. A built-in function's parameters all have one type.
typedef enum function_kind {
  FUNCTION_USER,
  FUNCTION_PLUS, // integers wrap; on bool, results are converted back as by C's assignment
  FUNCTION_TIMES,
  FUNCTION_MIN, // less(b, a) ? b : a
  FUNCTION_MAX, // less(a, b) ? b : a, so a NaN is the largest
  FUNCTION_BIT_AND,
  FUNCTION_BIT_OR,
  FUNCTION_BIT_XOR,
  FUNCTION_LOGICAL_AND, // gives 0 or 1 in the operands' type
  FUNCTION_LOGICAL_OR,
  FUNCTION_MINUS,
  // Only for reduce and reduce_segments, of floats or doubles. Their `init` is a double. Their result is any float of
  // up to 8 bytes, or for reduce an unrounded sum, which has no `init`.
  FUNCTION_EXACT_PLUS,
  FUNCTION_LESS,  // gives bool. -0.0 equals +0.0, NaNs equal each other and go last; structs go field by field
  FUNCTION_EQUAL, // gives bool. C's ==; structs go field by field
  FUNCTION_NOT,   // bool to bool
  FUNCTION_HASH,  // one key to the uint64_t of core/key_code.h
  // A hash to its position in the buckets that are the captures of parts[0]. That function does the same, but a CPU has
  // a faster way for many hashes at once.
  FUNCTION_PROBE,
  // A hash and its key to an int64_t. parts[0] maps the hash and the turns 0, 1, ... to an impel_candidate. The result
  // is the position of the first that is -1, or whose key is the same under parts[1], an equality or a built-in order.
  FUNCTION_LOOKUP,
} function_kind;

typedef struct function {
  function_kind kind;
  // Only on an order. A user's order gets its operands swapped. The built-in one runs from large to small in every
  // number and field, with NaNs still last.
  bool descending;
  bool can_fault; // its captures or parameters hold spans
  int arity;
  const impel_type *result; // null for an effect
  const impel_type *parameters[IMPEL_MAX_INPUTS];
  const user_function *user;
  void *captures; // the call's own copy, if it has any; aligned to 16, and never null for a user's function
  const struct function *parts[2]; // of a probe or a lookup
} function;

static inline bool function_may_round(const function *op) {
  return (op->kind == FUNCTION_USER || op->kind == FUNCTION_PLUS || op->kind == FUNCTION_TIMES) &&
         !type_is_exact(op->result);
}

static inline int part_count(const function *whole) {
  return whole->kind == FUNCTION_LOOKUP ? 2 : whole->kind == FUNCTION_PROBE;
}

// The type in which a built-in operator maps elements of these two types. It is C's, unless that would spoil a
// comparison.
static inline const impel_type *builtin_operand_type(int kind, const impel_type *a, const impel_type *b) {
  if (!type_is_number(a) || !type_is_number(b)) return a;
  const impel_type *usual = type_of_arithmetic(a, b);
  const bool compares_wrongly = (kind == FUNCTION_MIN || kind == FUNCTION_MAX) && type_is_integer(usual) &&
                                !(type_holds(usual, a) && type_holds(usual, b));
  return compares_wrongly && type_holding(a, b) ? type_holding(a, b) : usual;
}

#endif
