// The operators that write to an object.
#include "translator/guards/hoisting.h"
#include "translator/parser/operators.h"

// `value` is null unless the target is simply set to it.
static void note_write(parser *p, const expression *target, const expression *value) {
  if (target->is_volatile && is_complex(target->type)) refuse(p, "writes a volatile complex number. Write its parts.");
  check_device_has(p, target->type);
  note_change(p, target, value, false);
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
  c_type *type = natural_type(target->type);
  expression result = is_aggregate(type) ? computed(p, target->type, CODE(p, "(%s)", code))
                                         : computed(p, type, CODE(p, "((%s)(%s))", type->code, code));
  result.bit_field_type = target->bit_field_type;
  result.provenance = target->provenance;
  return result;
}

static expression as_step(expression result, const formula *step) {
  result.formula = step;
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
  return !target->bit_field_type && !target->type->bits && target->type->kind != IMPEL_KIND_BOOL &&
         !is_complex(target->type) && !is_half(target->type);
}

static token operator_of(parser *p, const token *sign) {
  return (token){.kind = TOKEN_PUNCTUATOR, .text = arena_copy(&p->memory, sign->text, strlen(sign->text) - 1)};
}

static expression compound_assigned(parser *p, const token *sign, expression target, expression value) {
  const token plain = operator_of(p, sign);
  value = value_of(p, is_half(target.type) ? without_rounding(p, value) : value);
  check_device_has(p, value.type);
  if (target.type->shape == SHAPE_POINTER) complete(p, target.type->target);
  if (!is_updated_as_in_c(&target) || value.type->bits || is_complex(value.type))
    return updated(p, &plain, target, value, false);
  const formula *step = step_formula(p, sign, &target, &value);
  const c_type *type = operation_type(&plain, target.type, value.type);
  if (wraps_around(p, &plain, type)) value = converted(p, value, integer_type(type->size, true));
  if (target.type == value.type && !target.holder && !target.is_volatile && can_contract(sign, &value, target.type))
    value.code = unrounded_code(p, &value);
  return as_step(result_of(p, &target, CODE(p, "%s %s %s", written_code(p, &target), sign->text, value.code)), step);
}

expression incremented(parser *p, const token *sign, expression operand, bool is_postfix) {
  note_write(p, &operand, NULL);
  const token plain = operator_of(p, sign);
  if (operand.type->shape == SHAPE_POINTER) complete(p, operand.type->target);
  if (!is_updated_as_in_c(&operand)) {
    const expression result = updated(p, &plain, operand, integer_constant(p, int_type(), 1), is_postfix);
    const bool forgets_width = is_postfix && result.bit_field_type && !has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES);
    return forgets_width ? converted(p, result, result.bit_field_type) : result;
  }
  const char *target = written_code(p, &operand);
  const formula *step = step_formula(p, sign, &operand, NULL);
  if (operand.type->size < sizeof(int) || !wraps_around(p, &plain, operand.type))
    return as_step(
        result_of(p, &operand, is_postfix ? CODE(p, "%s%s", target, sign->text) : CODE(p, "%s%s", sign->text, target)),
        step);
  const char *one = CODE(p, "(%s)1", integer_type(operand.type->size, true)->code);
  const char *undo = is_postfix ? CODE(p, " %c %s", plain.text[0] == '+' ? '-' : '+', one) : "";
  return as_step(result_of(p, &operand, CODE(p, "(%s %s= %s)%s", target, plain.text, one, undo)), step);
}

// Compilers evaluate the right side first, with two exceptions. GCC keeps a call whose result needs no conversion to
// the very end, and Clang finds the target of a struct first.
static bool finds_target_first(const parser *p, const expression *target, const expression *value) {
  if (target->holder || target->is_volatile) return false;
  if (!has_fact(p, IMPEL_FACT_TARGET_BEFORE_CALL)) return target->type->shape == SHAPE_RECORD;
  const bool are_pointers = value->type->shape == SHAPE_POINTER && target->type->shape == SHAPE_POINTER;
  return value->call && (value->type == natural_type(target->type) || are_pointers);
}

static expression assigned_to_found_target(parser *p, expression target, expression value) {
  const call_parts *call = has_fact(p, IMPEL_FACT_TARGET_BEFORE_CALL) ? value.call : NULL;
  if (call) value.code = call->invocation;
  note_stored(p, &value);
  const char *pointer = new_variable(p, "target", CODE(p, "%s *", target.type->code), 0);
  return result_of(p, &target,
                   CODE(p, "%s%s = &%s, *%s = %s", call ? call->arguments : "", pointer, written_code(p, &target),
                        pointer, converted(p, value, target.type).code));
}

expression assigned(parser *p, const token *sign, expression target, expression value, bool value_has_effects) {
  const bool is_plain = token_is(sign, "="), order_matters = value_has_effects && target.route;
  if (is_plain && !order_matters) value = converted(p, value, stored_type(&target));
  note_write(p, &target, is_plain && !order_matters ? &value : NULL);
  if (order_matters && is_plain && finds_target_first(p, &target, &value))
    return assigned_to_found_target(p, target, value);
  const char *first = NULL;
  if (order_matters) value = stored(p, value_of(p, value), &first);
  if (order_matters && is_plain) value = converted(p, value, stored_type(&target));
  expression result =
      is_plain ? result_of(p, &target, CODE(p, "%s = %s", written_code(p, &target), assigned_code(p, &target, &value)))
               : compound_assigned(p, sign, target, value);
  if (first) result.code = CODE(p, "(%s, %s)", first, result.code);
  return result;
}
