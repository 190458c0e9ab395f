// What C's conversions and operators mean: the type of each result, its C++, and its value if it is a constant.
#ifndef IMPEL_TRANSLATOR_PARSER_OPERATORS_H
#define IMPEL_TRANSLATOR_PARSER_OPERATORS_H

#include "translator/parser/parser.h"

// ---- constants.c

// The value is first converted to the type.
expression integer_constant(parser *p, c_type *type, uint64_t value);
expression real_constant(parser *p, c_type *type, long double value);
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

// Turns an array or a function into a pointer.
expression value_of(parser *p, expression operand);

// As by a cast, or an assignment.
expression converted(parser *p, expression operand, c_type *type);

// Returns a new variable, and sets `*assignment` to the code that gives it the value.
expression stored(parser *p, expression value, const char **assignment);

expression address_of(parser *p, expression operand);
expression dereferenced(parser *p, expression pointer);
expression member_of(parser *p, expression record, const char *name);
expression unary_operation(parser *p, const token *sign, expression operand);
expression incremented(parser *p, const token *sign, expression operand, bool is_postfix);
expression assigned(parser *p, const token *sign, expression target, expression value);
expression chosen(parser *p, expression condition, expression yes, expression no);

// Unless the result is a constant, it has no code, so that the caller can join a long chain in linear time.
// The code of `*right` may change.
expression binary_operation(parser *p, const token *sign, expression left, expression *right);

// These refuse a record that is not shared.
c_type *with_fields(parser *p, c_type *record);
const c_member *find_member(parser *p, c_type *record, const char *name);

#endif
