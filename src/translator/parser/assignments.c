// The operators that write to an object.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

static void note_write(parser *p, const expression *target) {
  p->effects_read++;
  note_copy(p, target->type);
  if (target->within)
    target->within->exposures++;
  else
    p->writes_through_pointer = true;
}

static c_type *stored_type(const expression *target) {
  return target->bit_field_type ? target->bit_field_type : target->type;
}

// In C++ an assignment is an lvalue, which a later effect could change before it is read.
static expression result_of(parser *p, const expression *target, const char *code) {
  if (is_aggregate(target->type)) return computed(p, target->type, CODE(p, "(%s)", code));
  c_type *type = natural_type(target->type);
  expression result = computed(p, type, CODE(p, "((%s)(%s))", type->code, code));
  result.bit_field_type = target->bit_field_type;
  return result;
}

// Spells out `target = target sign value` where C++ would compute otherwise than C, and finds the target only once.
static expression updated(parser *p, const token *sign, expression target, expression value, bool gives_old_value) {
  expression whole = target.holder ? *target.holder : target;
  whole.is_volatile = false;
  const char *place = target.holder ? CODE(p, "whole.%s", member_code(p, whole.type, target.member)) : "whole";
  const char *kept = "(void)0", *type = natural_type(target.type)->code;
  if (!value.is_constant) value = stored(p, value, &kept);
  const expression after = binary_operation(p, sign, computed(p, natural_type(target.type), "before"), value);
  const char *update = CODE(p, "const auto before = (%s)%s; %s = %s; return (%s)%s;", type, place, place,
                            converted(p, after, stored_type(&target)).code, type, gives_old_value ? "before" : place);
  return result_of(p, &target,
                   CODE(p, "%s, [&](%s%s &whole) { %s }(%s)", kept, whole.type->code,
                        target.is_volatile ? " volatile" : "", update, written_code(p, &whole)));
}

static bool is_updated_as_in_c(const expression *target) {
  return !target->bit_field_type && !target->type->bits && target->type->kind != IMPEL_KIND_BOOL;
}

static token operator_of(parser *p, const token *sign) {
  return (token){.kind = TOKEN_PUNCTUATOR, .text = arena_copy(&p->memory, sign->text, strlen(sign->text) - 1)};
}

static expression compound_assigned(parser *p, const token *sign, expression target, expression value) {
  const token plain = operator_of(p, sign);
  value = value_of(p, value);
  check_device_has(p, value.type);
  if (target.type->shape == SHAPE_POINTER) complete(p, target.type->target);
  if (!is_updated_as_in_c(&target) || value.type->bits) return updated(p, &plain, target, value, false);
  const c_type *type = operation_type(&plain, target.type, value.type);
  if (wraps_around(p, &plain, type)) value = converted(p, value, integer_type(type->size, true));
  return result_of(p, &target, CODE(p, "%s %s %s", written_code(p, &target), sign->text, value.code));
}

expression incremented(parser *p, const token *sign, expression operand, bool is_postfix) {
  note_write(p, &operand);
  const token plain = operator_of(p, sign);
  if (operand.type->shape == SHAPE_POINTER) complete(p, operand.type->target);
  if (!is_updated_as_in_c(&operand)) {
    const expression result = updated(p, &plain, operand, integer_constant(p, int_type(), 1), is_postfix);
    const bool forgets_width = is_postfix && result.bit_field_type && !has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES);
    return forgets_width ? converted(p, result, result.bit_field_type) : result;
  }
  const char *target = written_code(p, &operand);
  if (operand.type->size < sizeof(int) || !wraps_around(p, &plain, operand.type))
    return result_of(p, &operand,
                     is_postfix ? CODE(p, "%s%s", target, sign->text) : CODE(p, "%s%s", sign->text, target));
  const char *one = CODE(p, "(%s)1", integer_type(operand.type->size, true)->code);
  const char *undo = is_postfix ? CODE(p, " %c %s", plain.text[0] == '+' ? '-' : '+', one) : "";
  return result_of(p, &operand, CODE(p, "(%s %s= %s)%s", target, plain.text, one, undo));
}

// C++ evaluates the right side first, as Clang does. GCC keeps a call whose result needs no conversion to the very end.
static bool finds_target_before_call(const parser *p, const expression *target, const expression *value) {
  return value->call && target->route && !target->holder && !target->is_volatile &&
         has_fact(p, IMPEL_FACT_TARGET_BEFORE_CALL) &&
         (value->type == target->type || (value->type->shape == SHAPE_POINTER && target->type->shape == SHAPE_POINTER));
}

expression assigned(parser *p, const token *sign, expression target, expression value) {
  note_write(p, &target);
  if (!token_is(sign, "=")) return compound_assigned(p, sign, target, value);
  if (finds_target_before_call(p, &target, &value)) {
    const char *pointer = new_variable(p, "target", CODE(p, "%s *", target.type->code), 0);
    const expression result = converted(p, computed(p, value.type, value.call->invocation), target.type);
    return result_of(p, &target,
                     CODE(p, "%s%s = &%s, *%s = %s", value.call->arguments, pointer, written_code(p, &target), pointer,
                          result.code));
  }
  value = converted(p, value, stored_type(&target));
  return result_of(p, &target, CODE(p, "%s = %s", written_code(p, &target), value.code));
}
