// Works out constant expressions, which lengths, designators and the initialisers of tables need.
#include "translator/parser/operators.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

expression integer_constant(parser *p, c_type *type, uint64_t value) {
  const uint64_t top_bit = (uint64_t)1 << (type->size * CHAR_BIT - 1), mask = 2 * top_bit - 1;
  value = !type->is_unsigned && value & top_bit ? value | ~mask : value & mask;
  expression constant = {.type = type, .is_constant = true, .integer = value};
  if (type == int_type() && value <= INT_MAX)
    constant.code = CODE(p, "%" PRIu64, value);
  else if (is_negative(&constant))
    constant.code = CODE(p, "((%s)-%" PRIu64 "ULL)", type->code, -value);
  else
    constant.code = CODE(p, "((%s)%" PRIu64 "ULL)", type->code, value);
  return constant;
}

// Hexadecimal digits are exact, and with no radix point they do not depend on the locale.
static const char *real_code(parser *p, const c_type *type, double value) {
  const char *sign = signbit(value) ? "-" : "";
  if (!isfinite(value)) return CODE(p, "(%s(%s)impel_%s)", sign, type->code, isnan(value) ? "nan" : "infinity");
  int exponent;
  const uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
  return CODE(p, "(%s0x%" PRIx64 "p%d%s)", sign, digits, exponent - DBL_MANT_DIG,
              type->kind == IMPEL_KIND_FLOAT ? "f" : "");
}

expression real_constant(parser *p, c_type *type, long double value) {
  if (type->kind == IMPEL_KIND_FLOAT) value = (float)value;
  if (type->kind == IMPEL_KIND_DOUBLE) value = (double)value;
  return (expression){.type = type, .code = real_code(p, type, (double)value), .is_constant = true, .real = value};
}

bool constant_is_true(const expression *constant) {
  return constant->type->shape == SHAPE_FLOAT ? constant->real != 0 : constant->integer != 0;
}

static long double exact_value(const expression *constant) {
  if (constant->type->shape == SHAPE_FLOAT) return constant->real;
  return is_negative(constant) ? (long double)(int64_t)constant->integer : (long double)constant->integer;
}

bool fold_conversion(parser *p, const expression *from, c_type *type, expression *result) {
  if (!from->is_constant || type->kind == IMPEL_KIND_OTHER || type->kind > IMPEL_KIND_LONG_DOUBLE || type->bits)
    return false;
  const long double value = exact_value(from);
  if (type->shape == SHAPE_FLOAT)
    *result = real_constant(p, type, value);
  else if (type->kind == IMPEL_KIND_BOOL)
    *result = integer_constant(p, type, constant_is_true(from));
  else if (value >= -0x1p63L && value < 0x1p64L)
    *result = integer_constant(p, type, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
  else
    return false;
  return true;
}

bool fold_unary(parser *p, const token *sign, const expression *operand, expression *result) {
  if (!operand->is_constant) return false;
  if (token_is(sign, "!"))
    *result = integer_constant(p, int_type(), !constant_is_true(operand));
  else if (token_is(sign, "+"))
    *result = *operand;
  else if (operand->type->shape == SHAPE_FLOAT)
    *result = real_constant(p, operand->type, -operand->real);
  else
    *result = integer_constant(p, operand->type, token_is(sign, "-") ? -operand->integer : ~operand->integer);
  return true;
}

// Returns 0 or 1, or -1 for an operator that gives no truth value.
static int fold_truth(const token *sign, long double a, long double b) {
  if (token_is(sign, "&&")) return a != 0 && b != 0;
  if (token_is(sign, "||")) return a != 0 || b != 0;
  if (token_is(sign, "==")) return a == b;
  if (token_is(sign, "!=")) return a != b;
  if (token_is(sign, "<=")) return a <= b;
  if (token_is(sign, ">=")) return a >= b;
  if (token_is(sign, "<")) return a < b;
  if (token_is(sign, ">")) return a > b;
  return -1;
}

static bool fold_integers(char sign, const expression *left, uint64_t b, uint64_t *result) {
  const uint64_t a = left->integer;
  const bool is_signed = !left->type->is_unsigned;
  if (strchr("/%", sign) && (b == 0 || (is_signed && (int64_t)a == INT64_MIN && (int64_t)b == -1))) return false;
  if (strchr("<>", sign) && b >= left->type->size * CHAR_BIT) return false;
  switch (sign) {
  case '+': *result = a + b; break;
  case '-': *result = a - b; break;
  case '*': *result = a * b; break;
  case '/': *result = is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b; break;
  case '%': *result = is_signed ? (uint64_t)((int64_t)a % (int64_t)b) : a % b; break;
  case '&': *result = a & b; break;
  case '|': *result = a | b; break;
  case '^': *result = a ^ b; break;
  case '<': *result = a << b; break;
  default: *result = is_negative(left) ? ~(~a >> b) : a >> b;
  }
  return true;
}

// Rounding twice is harmless from double to float, but not from long double to double.
static long double fold_reals(char sign, impel_kind kind, long double a, long double b) {
  const bool is_long = kind == IMPEL_KIND_LONG_DOUBLE;
  switch (sign) {
  case '+': return is_long ? a + b : (double)a + (double)b;
  case '-': return is_long ? a - b : (double)a - (double)b;
  case '*': return is_long ? a * b : (double)a * (double)b;
  default: return is_long ? a / b : (double)a / (double)b;
  }
}

bool fold_binary(parser *p, const token *sign, const expression *left, const expression *right, expression *result) {
  if (!left->is_constant || !right->is_constant) return false;
  const int truth = fold_truth(sign, exact_value(left), exact_value(right));
  uint64_t integer;
  if (truth >= 0)
    *result = integer_constant(p, int_type(), (uint64_t)truth);
  else if (left->type->shape == SHAPE_FLOAT)
    *result = real_constant(p, left->type, fold_reals(sign->text[0], left->type->kind, left->real, right->real));
  else if (fold_integers(sign->text[0], left, right->integer, &integer))
    *result = integer_constant(p, left->type, integer);
  else
    return false;
  return true;
}
