// Arithmetic on the compiler's floats of 16 bits. It is done in float, and compilers differ in when they round.
// GCC waits for a cast or an assignment. Clang waits only while the result goes on into more such arithmetic. Both
// round every step of _Float16 if the processor has instructions for it.
#include "translator/parser/operators.h"

static bool rounds_every_step(const parser *p, const c_type *type) {
  return type->kind == IMPEL_KIND_FLOAT16 && has_fact(p, IMPEL_FACT_FLOAT16_ARITHMETIC);
}

// Only GCC has the fact.
bool rounds_halves_late(const parser *p, const c_type *type) {
  return has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES) && !rounds_every_step(p, type);
}

c_type *common_half_type(c_type *a, c_type *b) {
  c_type *half = natural_type(is_half(a) ? a : b), *other = natural_type(is_half(a) ? b : a);
  return is_half(half) && (other == half || other->shape == SHAPE_INTEGER) ? half : NULL;
}

expression without_rounding(parser *p, expression value) {
  return value.unrounded ? computed(p, number_type(IMPEL_KIND_FLOAT), value.unrounded) : value;
}

expression half_operand(parser *p, expression operand, c_type *type) {
  if (!is_half(operand.type) && !rounds_halves_late(p, type)) operand = converted(p, operand, type);
  return converted(p, without_rounding(p, operand), number_type(IMPEL_KIND_FLOAT));
}

expression half_result(parser *p, expression wide, c_type *type) {
  expression result = converted(p, wide, type);
  if (!rounds_every_step(p, type)) result.unrounded = CODE(p, "(%s)", wide.code);
  return result;
}
