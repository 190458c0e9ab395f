// The unary and binary operators. C++ converts their operands as C does, but for two cases that are spelled out here:
// a host whose signed integers wrap, and GCC's arithmetic in the width of a bit-field.
#include "translator/guards/hoisting.h"
#include "translator/parser/operators.h"

static bool is_logical(const token *sign) { return token_is(sign, "&&") || token_is(sign, "||"); }
static bool is_shift(const token *sign) { return token_is(sign, "<<") || token_is(sign, ">>"); }
static bool is_comparison(const token *sign) { return strchr("<>=!", sign->text[0]) && !is_shift(sign); }

static c_type *without_sign(const c_type *type) { return integer_type(type->size, true); }

bool wraps_around(const parser *p, const token *sign, const c_type *type) {
  if (!type || type->shape != SHAPE_INTEGER) return false;
  if (type->bits) return strchr("+-*~", sign->text[0]) || token_is(sign, "<<");
  return strchr("+-*", sign->text[0]) && !type->is_unsigned && has_fact(p, IMPEL_FACT_OVERFLOW_WRAPS);
}

expression unary_operation(parser *p, const token *sign, expression operand) {
  c_type *half = common_half_type(operand.type, operand.type);
  if (half && !token_is(sign, "!"))
    return half_result(p, unary_operation(p, sign, half_operand(p, operand, half)), half);
  operand = value_of(p, operand);
  if (operand.is_constant) operand = converted(p, operand, promoted_type(operand.type));
  expression result;
  if (fold_unary(p, sign, &operand, &result)) return result;
  c_type *type = token_is(sign, "!") ? int_type() : promoted_type(operand.type);
  if (!wraps_around(p, sign, type)) return computed(p, type, CODE(p, "(%s %s)", sign->text, operand.code));
  operand = converted(p, operand, without_sign(type));
  return converted(p, computed(p, operand.type, CODE(p, "%s %s", sign->text, operand.code)), type);
}

c_type *operation_type(const token *sign, c_type *left, c_type *right) {
  if (!is_number(left) || !is_number(right) || is_logical(sign)) return NULL;
  return is_shift(sign) ? promoted_type(left) : common_type(left, right);
}

static void check_steps(parser *p, const c_type *type) {
  if (type->shape == SHAPE_POINTER) complete(p, type->target);
}

// The result has no code yet. C++ wants two pointers of one type, which C does not.
static expression pointer_operation(parser *p, const token *sign, const expression *left, expression *right) {
  if (is_aggregate(left->type) || is_aggregate(right->type)) refuse_syntax(p);
  const bool are_both_pointers = left->type->shape == right->type->shape;
  if (left->type->shape == SHAPE_POINTER && (are_both_pointers || is_comparison(sign)))
    right->code = CODE(p, "((%s)(%s))", left->type->code, right->code);
  else if (is_comparison(sign))
    right->code = CODE(p, "((unsigned long long)(%s))", right->code);
  if (is_comparison(sign)) return computed(p, int_type(), NULL);
  check_steps(p, left->type);
  check_steps(p, right->type);
  if (are_both_pointers) return computed(p, number_type(IMPEL_KIND_INT64), NULL);
  const expression *pointer = left->type->shape == SHAPE_POINTER ? left : right;
  return (expression){.type = pointer->type,
                      .points_into = pointer->points_into,
                      .formula = binary_formula(p, sign, left, right, pointer->type),
                      .provenance = pointer->provenance};
}

static bool fold(parser *p, const token *sign, const expression *left, const expression *right, expression *result) {
  if (!left->is_constant) return false;
  if (is_logical(sign) && constant_is_true(left) == token_is(sign, "||")) {
    *result = integer_constant(p, int_type(), constant_is_true(left));
    return true;
  }
  if (!right->is_constant) return false;
  if (is_logical(sign) || is_shift(sign)) {
    const expression promoted = converted(p, *left, promoted_type(left->type));
    return fold_binary(p, sign, &promoted, right, result);
  }
  c_type *type = common_type(left->type, right->type);
  const expression a = converted(p, *left, type), b = converted(p, *right, type);
  return fold_binary(p, sign, &a, &b, result);
}

expression end_chain(parser *p, chain *from) {
  expression result = from->value;
  if (from->code.length > 0) result.code = from->code.data;
  return from->is_unwrapped ? converted(p, computed(p, without_sign(result.type), result.code), result.type) : result;
}

// The first factor is the start of a chain's code.
typedef struct factors {
  const char *first, *second;
  int first_length;
} factors;

bool can_contract(const token *sign, const expression *product, const c_type *other) {
  return product->factors && strchr("+-", sign->text[0]) && is_number(other) && !is_half(other) && !other->bits &&
         common_type(product->type, (c_type *)other) == product->type;
}

const char *unrounded_code(parser *p, const expression *product) {
  const factors *parts = product->factors;
  const char *type = product->type->code;
  note_fused_sum(p);
  return CODE(p, "impel_product<%s>{(%s)(%.*s), (%s)(%s)}", type, type, parts->first_length, parts->first, type,
              parts->second);
}

static void contract(parser *p, chain *left, const token *sign, expression *right) {
  if (can_contract(sign, right, left->value.type))
    right->code = unrounded_code(p, right);
  else if (can_contract(sign, &left->value, right->type))
    *left = (chain){.value = computed(p, left->value.type, unrounded_code(p, &left->value))};
}

static bool are_same_integers(const c_type *a, const c_type *b) { return a->kind == b->kind && a->bits == b->bits; }

static expression half_operation(parser *p, const token *sign, expression left, expression right, c_type *type) {
  if (is_comparison(sign) && !rounds_halves_late(p, type)) left.unrounded = right.unrounded = NULL;
  left = half_operand(p, left, type);
  const expression wide = binary_operation(p, sign, left, half_operand(p, right, type));
  return is_comparison(sign) ? wide : half_result(p, wide, type);
}

void extend_chain(parser *p, chain *to, const token *sign, expression right) {
  c_type *half = is_logical(sign) ? NULL : common_half_type(to->value.type, right.type);
  if (half) {
    *to = (chain){.value = half_operation(p, sign, end_chain(p, to), right, half)};
    return;
  }
  to->value = value_of(p, to->value);
  right = value_of(p, right);
  expression result;
  if (fold(p, sign, &to->value, &right, &result)) {
    *to = (chain){.value = result};
    return;
  }
  if ((is_complex(to->value.type) || is_complex(right.type)) && !is_logical(sign)) {
    *to = (chain){.value = complex_operation(p, sign, end_chain(p, to), right)};
    return;
  }
  c_type *type = operation_type(sign, to->value.type, right.type);
  const bool wraps = wraps_around(p, sign, type);
  const bool keeps_type = type && are_same_integers(type, to->value.type);
  if (to->is_unwrapped && !(wraps && keeps_type)) *to = (chain){.value = end_chain(p, to)};
  const bool has_odd_width = type && (to->value.type->bits || right.type->bits); // which C++ does not know of
  if (has_odd_width && !keeps_type) *to = (chain){.value = converted(p, end_chain(p, to), type)};
  if ((wraps || has_odd_width) && !is_shift(sign)) right = converted(p, right, wraps ? without_sign(type) : type);

  if (type) check_device_has(p, type);
  if (type || is_logical(sign))
    result = computed(p, is_logical(sign) || is_comparison(sign) ? int_type() : type, NULL);
  else
    result = pointer_operation(p, sign, &to->value, &right);
  if (type) result.formula = binary_formula(p, sign, &to->value, &right, type);
  contract(p, to, sign, &right);
  if (to->code.length == 0) buffer_add(&p->memory, &to->code, "%s", to->value.code);
  const int first_length = (int)to->code.length;
  buffer_add(&p->memory, &to->code, " %s %s", sign->text, right.code);
  if (type && token_is(sign, "*") && type->shape == SHAPE_FLOAT && !is_half(type) && p->at.function &&
      has_fact(p, IMPEL_FACT_FAST_MATH)) {
    factors *parts = ARENA_NEW(&p->memory, factors);
    *parts = (factors){to->code.data, right.code, first_length};
    result.factors = parts;
  }
  to->value = result;
  to->is_unwrapped = wraps;
}

expression binary_operation(parser *p, const token *sign, expression left, expression right) {
  chain both = {.value = left};
  extend_chain(p, &both, sign, right);
  return end_chain(p, &both);
}
