// What C's conversions and operators mean: the type of each result, its C++, and its value if it is a constant.
#ifndef IMPEL_TRANSLATOR_PARSER_OPERATORS_H
#define IMPEL_TRANSLATOR_PARSER_OPERATORS_H

#include "translator/parser/parser.h"

// ---- constants.c

// The value is first converted to the type.
expression integer_constant(parser *p, c_type *type, uint64_t value);
expression real_constant(parser *p, c_type *type, long double value);
static inline bool is_negative(const expression *integer) {
  return !integer->type->is_unsigned && integer->integer >> 63;
}
bool constant_is_true(const expression *constant);

// These return false if the result is not a constant, or not a defined one. Operands are promoted constants, and
// those of a binary operator other than a shift have one type.
bool fold_conversion(parser *p, const expression *from, c_type *type, expression *result);
bool fold_unary(parser *p, const token *sign, const expression *operand, expression *result);
bool fold_binary(parser *p, const token *sign, const expression *left, const expression *right, expression *result);

// ---- operators.c

// Refuses long double.
void check_device_has(parser *p, const c_type *type);

// An expression that the device computes.
expression computed(parser *p, c_type *type, const char *code);

// Turns an array or a function into a pointer, and gives any other value its natural type.
expression value_of(parser *p, expression operand);

// As by a cast, or an assignment.
expression converted(parser *p, expression operand, c_type *type);

// Returns a new variable, and sets `*assignment` to the code that gives it the value.
expression stored(parser *p, expression value, const char **assignment);

expression address_of(parser *p, expression operand);
expression dereferenced(parser *p, expression pointer);
expression member_of(parser *p, expression record, const char *name);
expression chosen(parser *p, expression condition, expression yes, expression no);

// Counts an object that is copied or zeroed, so that kernels unroll such a function less.
void note_copy(parser *p, const c_type *type);

// These refuse a record that is not shared.
c_type *with_fields(parser *p, c_type *record);
const c_member *find_member(parser *p, c_type *record, const char *name);

// ---- halves.c

// The type of arithmetic on these, if it is a float of 16 bits; else null.
c_type *common_half_type(c_type *a, c_type *b);

// The float that such arithmetic computes with, and its result from a float.
expression half_operand(parser *p, expression operand, c_type *type);
expression half_result(parser *p, expression wide, c_type *type);

// Whether every use of such a result sees the float, but for a conversion to its own type.
bool rounds_halves_late(const parser *p, const c_type *type);
expression without_rounding(parser *p, expression value);

// ---- arithmetic.c

expression unary_operation(parser *p, const token *sign, expression operand);

// Operands that are joined from left to right, as in a + b - c. A long chain takes linear time, and stays flat in C++.
// Starts as {.value = the first operand}.
typedef struct chain {
  expression value; // so far; its code is out of date
  buffer code;
  bool is_unwrapped; // the code computes without a sign, and has yet to be brought back to the value's type
} chain;

void extend_chain(parser *p, chain *to, const token *sign, expression right);
expression end_chain(parser *p, chain *from);
expression binary_operation(parser *p, const token *sign, expression left, expression right);

// Whether a sum or a difference with an operand of type `other` may take in a product, and the product's code for that.
bool can_contract(const token *sign, const expression *product, const c_type *other);
const char *unrounded_code(parser *p, const expression *product);

// The type in which an operator computes, or null if it takes no two numbers.
c_type *operation_type(const token *sign, c_type *left, c_type *right);

// Whether C++ must compute without a sign, to overflow as the host does.
bool wraps_around(const parser *p, const token *sign, const c_type *type);

// ---- complex.c. Of two operands, at least one is complex, and both are values.

c_type *common_complex_type(c_type *a, c_type *b);
expression complex_number(parser *p, expression real, expression imaginary);
expression complex_part(parser *p, expression number, bool is_imaginary);
expression complex_converted(parser *p, expression value, c_type *type);
expression complex_operation(parser *p, const token *sign, expression left, expression right);

// ---- assignments.c

expression incremented(parser *p, const token *sign, expression operand, bool is_postfix);
expression assigned(parser *p, const token *sign, expression target, expression value, bool value_has_effects);

// ---- calls.c

// The code of a call is `(arguments invocation)`.
typedef struct call_parts {
  const char *arguments; // assignments, each with a comma, that evaluate the arguments in the host's order
  const char *invocation;
} call_parts;

#endif
