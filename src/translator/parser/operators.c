#include "translator/parser/operators.h"

#include "translator/parser/access.h"

// A constant of type long double is fine while it stays a constant: GCC spells DBL_MAX with one.
void check_device_has(parser *p, const c_type *type) {
  if (type->kind == IMPEL_KIND_LONG_DOUBLE) refuse(p, "computes in `long double`, which a GPU lacks. Use double.");
}

expression computed(parser *p, c_type *type, const char *code) {
  check_device_has(p, type);
  return (expression){.type = type, .code = code};
}

static expression pointer_to(parser *p, const expression *object, c_type *target, const char *code) {
  if (object->within) note_address_taken(p, object->within);
  c_type *type = pointer_type(&p->memory, target, false);
  type->target_is_volatile = object->is_volatile;
  return (expression){.type = type, .code = code, .points_into = object->within};
}

expression value_of(parser *p, expression operand) {
  if (operand.type->shape == SHAPE_ARRAY) return pointer_to(p, &operand, operand.type->target, operand.code);
  if (operand.type->shape == SHAPE_FUNCTION) return pointer_to(p, &operand, operand.type, operand.code);
  if (!operand.is_constant) check_device_has(p, operand.type);
  operand.within = NULL;
  operand.route = NULL;
  operand.is_volatile = false;
  return operand;
}

expression converted(parser *p, expression operand, c_type *type) {
  operand = value_of(p, operand);
  const bool is_pointer = type->shape == SHAPE_POINTER;
  if (is_aggregate(type) && complete(p, type) != operand.type) refuse_syntax(p);
  // All else is cast even to its own type, since C++ may see a pointer to a constant, or a bit-field.
  if (is_aggregate(type) || (operand.is_constant && operand.type == type)) return operand;
  expression result;
  if (fold_conversion(p, &operand, type, &result)) return result;
  const bool is_address = operand.type->shape == SHAPE_POINTER && type->shape == SHAPE_INTEGER;
  result =
      computed(p, type, CODE(p, "((%s)%s(%s))", type->code, is_address ? "(unsigned long long)" : "", operand.code));
  result.is_span_element = operand.is_span_element;
  if (operand.points_into && is_pointer && type->target_is_const)
    operand.points_into->exposures--;
  else if (is_pointer)
    result.points_into = operand.points_into;
  return result;
}

expression stored(parser *p, expression value, const char **assignment) {
  const expression variable = computed(p, value.type, new_variable(p, "value", value.type->code, 0));
  *assignment = CODE(p, "%s = (%s)", variable.code, converted(p, value, value.type).code);
  return variable;
}

expression address_of(parser *p, expression operand) {
  expression pointer = pointer_to(p, &operand, operand.type, NULL);
  pointer.is_span_element = is_in_span_element(&operand);
  const bool decays = operand.type->shape == SHAPE_ARRAY;
  pointer.code = CODE(p, "((%s)%s%s)", pointer.type->code, decays ? "" : "&", untouched_code(p, &operand));
  return pointer;
}

expression dereferenced(parser *p, expression pointer) {
  pointer = value_of(p, pointer);
  if (pointer.type->shape != SHAPE_POINTER) refuse_syntax(p);
  if (pointer.points_into) {
    pointer.points_into->exposures--;
    pointer.points_into->addresses--;
  }
  if (pointer.type->target->shape == SHAPE_RECORD) complete(p, pointer.type->target);
  return pointed_to(p, pointer);
}

c_type *with_fields(parser *p, c_type *record) {
  if (record->shape != SHAPE_RECORD) refuse_syntax(p);
  if (complete(p, record)->is_opaque)
    refuse(
        p,
        "uses the fields of `%s`, which is not shared. Declare it with IMPEL_STRUCT, or describe it with IMPEL_ADOPT.",
        record->name);
  return record;
}

const c_member *find_member(parser *p, c_type *record, const char *name) {
  const c_member *member = member_holding(with_fields(p, record), name);
  if (!member) refuse(p, "uses a field `%s` that the shared declaration of its struct lacks.", name);
  return member;
}

// A guard knows only variables, so the struct in `f().items[i]` becomes one.
static expression kept_in_variable(parser *p, expression record) {
  const char *assignment;
  expression variable = stored(p, record, &assignment);
  variable.within = unnamed_object(p, variable, false);
  variable.code = CODE(p, "(%s, %s)", assignment, variable.code);
  return variable;
}

expression member_of(parser *p, expression record, const char *name) {
  for (;;) {
    const c_member *member = find_member(p, record.type, name);
    const c_type *whole = record.type;
    if (p->guards && p->at.function && member->type->shape == SHAPE_ARRAY && !record.within && !record.route)
      record = kept_in_variable(p, record);
    const bool acts_as_int =
        member->is_bit_field && member->bits < (int)sizeof(int) * CHAR_BIT && member->type->size >= sizeof(int);
    record.type = acts_as_int ? int_type() : member->type;
    record = narrowed(p, record, whole, member);
    if (member->name) return record;
  }
}

expression unary_operation(parser *p, const token *sign, expression operand) {
  operand = value_of(p, operand);
  if (operand.is_constant) operand = converted(p, operand, promoted_type(operand.type));
  expression result;
  if (fold_unary(p, sign, &operand, &result)) return result;
  c_type *type = token_is(sign, "!") ? int_type() : promoted_type(operand.type);
  return computed(p, type, CODE(p, "(%s %s)", sign->text, operand.code));
}

static void check_steps(parser *p, const c_type *type) {
  if (type->shape == SHAPE_POINTER) complete(p, type->target);
}

static void note_write(const expression *target) {
  if (target->within) target->within->exposures++;
}

expression incremented(parser *p, const token *sign, expression operand, bool is_postfix) {
  note_write(&operand);
  check_steps(p, operand.type);
  const char *target = written_code(p, &operand);
  const char *code = is_postfix ? CODE(p, "(%s%s)", target, sign->text) : CODE(p, "(%s%s)", sign->text, target);
  if (operand.type->kind == IMPEL_KIND_BOOL) // C++ has no ++ for it
    code = CODE(p, is_postfix ? "impel_step_after(%s, %c1)" : "(%s %c= 1)", target, sign->text[0]);
  return computed(p, operand.type, code);
}

expression assigned(parser *p, const token *sign, expression target, expression value) {
  note_write(&target);
  if (token_is(sign, "=")) {
    value = converted(p, value, target.type);
  } else {
    check_steps(p, target.type);
    check_device_has(p, value.type);
  }
  return computed(p, target.type, CODE(p, "%s %s %s", written_code(p, &target), sign->text, value.code));
}

static c_type *type_of_choice(c_type *a, c_type *b) {
  if (is_number(a) && is_number(b)) return common_type(a, b);
  if (a->shape == SHAPE_VOID || b->shape == SHAPE_VOID) return void_type();
  // A pointer to void or a zero beside another pointer is most often NULL.
  const bool a_gives_way = a->shape != SHAPE_POINTER || a->target->shape == SHAPE_VOID;
  return a_gives_way && b->shape == SHAPE_POINTER ? b : a;
}

expression chosen(parser *p, expression condition, expression yes, expression no) {
  yes = value_of(p, yes);
  no = value_of(p, no);
  c_type *type = type_of_choice(yes.type, no.type);
  yes = converted(p, yes, type);
  no = converted(p, no, type);
  if (condition.is_constant && (constant_is_true(&condition) ? yes : no).is_constant)
    return constant_is_true(&condition) ? yes : no;
  return computed(p, type, CODE(p, "%s ? %s : %s", value_of(p, condition).code, yes.code, no.code));
}

static bool is_logical(const token *sign) { return token_is(sign, "&&") || token_is(sign, "||"); }
static bool is_shift(const token *sign) { return token_is(sign, "<<") || token_is(sign, ">>"); }
static bool is_comparison(const token *sign) { return strchr("<>=!", sign->text[0]) && !is_shift(sign); }

static expression pointer_operation(parser *p, const token *sign, expression left, expression *right) {
  if (is_logical(sign)) return computed(p, int_type(), NULL);
  if (is_comparison(sign)) {
    if (left.type->shape == SHAPE_POINTER) *right = converted(p, *right, left.type);
    return computed(p, int_type(), NULL);
  }
  check_steps(p, left.type);
  check_steps(p, right->type);
  if (left.type->shape == right->type->shape) return computed(p, number_type(IMPEL_KIND_INT64), NULL);
  const expression *pointer = left.type->shape == SHAPE_POINTER ? &left : right;
  return (expression){.type = pointer->type, .points_into = pointer->points_into};
}

expression binary_operation(parser *p, const token *sign, expression left, expression *right) {
  left = value_of(p, left);
  *right = value_of(p, *right);
  if (!is_number(left.type) || !is_number(right->type)) return pointer_operation(p, sign, left, right);
  if (is_logical(sign) && left.is_constant && constant_is_true(&left) == token_is(sign, "||"))
    return integer_constant(p, int_type(), constant_is_true(&left));
  c_type *type = is_shift(sign) ? promoted_type(left.type) : common_type(left.type, right->type);
  if (left.is_constant && right->is_constant) {
    const expression a = converted(p, left, type), b = is_shift(sign) ? *right : converted(p, *right, type);
    expression result;
    if (fold_binary(p, sign, &a, &b, &result)) return result;
  }
  check_device_has(p, type);
  return computed(p, is_logical(sign) || is_comparison(sign) ? int_type() : type, NULL);
}
