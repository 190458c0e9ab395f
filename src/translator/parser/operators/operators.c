#include "translator/parser/operators.h"

#include "translator/guards/formulas.h"
#include "translator/parser/access.h"

// A constant of type long double is fine while it stays a constant: GCC spells DBL_MAX with one.
void check_device_has(parser *p, const c_type *type) {
  if (is_complex(type)) type = type->target;
  if (type->kind == IMPEL_KIND_LONG_DOUBLE) refuse(p, "computes in `long double`, which a GPU lacks. Use double.");
  if (type->shape == SHAPE_FLOAT && has_fact(p, IMPEL_FACT_EXCESS_PRECISION))
    refuse(p, "was compiled to keep floats in excess precision, which a GPU lacks. Drop -mfpmath=387.");
}

expression computed(parser *p, c_type *type, const char *code) {
  check_device_has(p, type);
  return (expression){.type = type, .code = code};
}

void note_copy(parser *p, const c_type *type) {
  enum { MAX_LIGHT_BYTES = 32 };
  if (type->size > MAX_LIGHT_BYTES) p->copied_bytes += type->size;
}

static expression pointer_to(parser *p, const expression *object, c_type *target, const char *code) {
  if (object->within) note_address_taken(p, object->within);
  c_type *type = pointer_type(&p->memory, target, false);
  type->target_is_volatile = object->is_volatile;
  expression pointer = {.type = type, .code = code, .points_into = object->within};
  locate_object(p, object, &pointer);
  return pointer;
}

// Copies a record into the same record with another alignment.
static const char *twin_code(parser *p, const char *value, const c_type *twin) {
  note_copy(p, twin);
  return CODE(p, is_copied_by_loop(twin) ? "(impel_result<%s>((%s)).get())" : "impel_as<%s>((%s))", twin->code, value);
}

// GCC and Clang let the initialiser of a static read other constants. C++ does not, so only known numbers can be read.
static expression read_by_compiler(parser *p, const expression *object) {
  if (object->route || !object->within->known_value)
    refuse(p, "initialises a static from a table, a struct or a pointer. Write out the value, or use a macro.");
  return *object->within->known_value;
}

expression value_of(parser *p, expression operand) {
  if (operand.unrounded && rounds_halves_late(p, operand.type)) return without_rounding(p, operand);
  if (operand.type->shape == SHAPE_ARRAY) return pointer_to(p, &operand, operand.type->target, operand.code);
  if (operand.type->shape == SHAPE_FUNCTION) return pointer_to(p, &operand, operand.type, operand.code);
  if (p->at.initialises_static && !operand.is_constant && (operand.within || operand.route))
    return read_by_compiler(p, &operand);
  if (!operand.is_constant) check_device_has(p, operand.type);
  if (operand.is_volatile && is_complex(operand.type)) refuse(p, "reads a volatile complex number. Read its parts.");
  if (operand.holder && operand.bit_field_type) // C++ has its own rules for promoting one
    operand.code = CODE(p, "((%s)%s)", operand.type->code, operand.code);
  if (operand.type->shape == SHAPE_RECORD && is_under_aligned(operand.type))
    operand.code = twin_code(p, operand.code, operand.type->natural);
  operand.type = natural_type(operand.type);
  operand.within = NULL;
  operand.route = NULL;
  operand.holder = NULL;
  operand.is_volatile = false;
  return operand;
}

static expression converted_record(parser *p, expression value, c_type *type) {
  if (natural_type(complete(p, type)) != value.type) refuse_syntax(p);
  if (is_under_aligned(type)) note_stored(p, &value);
  return is_under_aligned(type) ? computed(p, type, twin_code(p, value.code, type)) : value;
}

expression converted(parser *p, expression operand, c_type *type) {
  operand = value_of(p, operand);
  if (is_aggregate(type)) return converted_record(p, operand, type);
  type = natural_type(type);
  if (is_complex(type) || is_complex(operand.type)) return complex_converted(p, operand, type);
  const bool is_pointer = type->shape == SHAPE_POINTER;
  // All else is cast even to its own type, since C++ may see a pointer to a constant.
  if (operand.is_constant && operand.type == type) return operand;
  expression result;
  if (fold_conversion(p, &operand, type, &result)) return result;
  const bool is_address =
      operand.type->shape == SHAPE_POINTER && type->shape == SHAPE_INTEGER && type->kind != IMPEL_KIND_BOOL;
  result =
      computed(p, type, CODE(p, "((%s)%s(%s))", type->code, is_address ? "(unsigned long long)" : "", operand.code));
  if (is_address && p->at.initialises_static)
    refuse(p, "initialises a static number from an address. Use offsetof, or keep it a pointer.");
  if (type->bits) result.code = CODE(p, "impel_narrowed<%d>%s", type->bits, result.code);
  if (is_pointer) note_pointer_conversion(p, operand.type, type);
  result.is_null = is_pointer && operand.is_constant && operand.integer == 0;
  result.formula = cast_formula(p, &operand, type);
  result.provenance = provenance_of_cast(p, &operand, type);
  if (operand.span_access && is_pointer &&
      (operand.type->target == void_type() || operand.type->target == type->target))
    result.span_access = operand.span_access;
  if (operand.points_into && is_pointer && type->target_is_const)
    operand.points_into->exposures--;
  else if (is_pointer)
    result.points_into = operand.points_into;
  return result;
}

expression stored(parser *p, expression value, const char **assignment) {
  note_copy(p, value.type);
  note_stored(p, &value);
  const expression variable = computed(p, value.type, new_variable(p, "value", value.type->code, 0));
  *assignment = CODE(p, "%s = (%s)", variable.code, converted(p, value, value.type).code);
  return variable;
}

expression address_of(parser *p, expression operand) {
  expression pointer = pointer_to(p, &operand, operand.type, NULL);
  pointer.span_access = span_access_of(&operand);
  const bool decays = operand.type->shape == SHAPE_ARRAY;
  const char *object = untouched_code(p, operand.holder ? operand.holder : &operand);
  pointer.code = CODE(p, "((%s)%s%s)", pointer.type->code, decays ? "" : "&", object);
  return pointer;
}

// Steps into the impel_unaligned around an under-aligned number or pointer.
static expression unwrapped(parser *p, expression object) {
  if (is_aggregate(object.type) || !is_under_aligned(object.type)) return object;
  expression *holder = ARENA_NEW(&p->memory, expression);
  *holder = object;
  object = narrowed(p, object, object.type, object.type->members);
  object.holder = holder;
  object.member = object.type->members;
  return object;
}

expression dereferenced(parser *p, expression pointer) {
  pointer = value_of(p, pointer);
  if (pointer.type->shape != SHAPE_POINTER) refuse_syntax(p);
  if (pointer.points_into) {
    pointer.points_into->exposures--;
    pointer.points_into->addresses--;
  }
  if (pointer.type->target->shape == SHAPE_RECORD) complete(p, pointer.type->target);
  if (p->distrusts_alignment) pointer = without_trust_in_alignment(p, pointer);
  return unwrapped(p, pointed_to(p, pointer));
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

// A bit-field that fits in an int acts as one. GCC computes with a wider one in its own width, and Clang in its type's.
static c_type *promoted_bit_field(parser *p, const c_member *member) {
  const int int_bits = sizeof(int) * CHAR_BIT, long_bits = sizeof(long) * CHAR_BIT;
  if (member->bits <= int_bits) return integer_type(sizeof(int), member->bits == int_bits && member->type->is_unsigned);
  if (!has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES)) return member->type;
  c_type *whole = integer_type(member->bits <= long_bits ? sizeof(long) : 2 * sizeof(long), member->type->is_unsigned);
  if (member->bits % long_bits == 0) return whole;
  c_type *narrow = ARENA_NEW(&p->memory, c_type);
  *narrow = *whole;
  narrow->bits = member->bits;
  return narrow;
}

static expression bit_field_of(parser *p, expression record, const c_member *member) {
  expression *holder = ARENA_NEW(&p->memory, expression);
  *holder = record;
  record.type = promoted_bit_field(p, member);
  expression field = narrowed(p, record, holder->type, member);
  field.holder = holder;
  field.member = member;
  field.bit_field_type = member->type;
  return field;
}

expression member_of(parser *p, expression record, const char *name) {
  record.call = NULL;
  for (;;) {
    const c_member *member = find_member(p, record.type, name);
    const c_type *whole = record.type;
    if (member->is_bit_field) return bit_field_of(p, record, member);
    if (p->guards && p->at.function && member->type->shape == SHAPE_ARRAY && !record.within && !record.route)
      record = kept_in_variable(p, record);
    record.type = member->type;
    record = narrowed(p, record, whole, member);
    if (member->name) return unwrapped(p, record);
  }
}

// A null pointer constant takes the type of the other pointer, and any other pointer to void prevails.
static c_type *type_of_choice(const expression *a, const expression *b) {
  if (is_number(a->type) && is_number(b->type)) return common_type(a->type, b->type);
  if (a->type->shape == SHAPE_VOID || b->type->shape == SHAPE_VOID) return void_type();
  if (is_complex(a->type) || is_complex(b->type)) return common_complex_type(a->type, b->type);
  if (a->type->shape != SHAPE_POINTER || b->type->shape != SHAPE_POINTER)
    return b->type->shape == SHAPE_POINTER ? b->type : a->type;
  const bool a_is_untyped = a->type->target->shape == SHAPE_VOID, b_is_untyped = b->type->target->shape == SHAPE_VOID;
  return (a_is_untyped && a->is_null) || (b_is_untyped && !b->is_null) ? b->type : a->type;
}

expression chosen(parser *p, expression condition, expression yes, expression no) {
  yes = value_of(p, yes);
  no = value_of(p, no);
  c_type *type = type_of_choice(&yes, &no);
  c_type *half = common_half_type(yes.type, no.type);
  if (half && !rounds_halves_late(p, half)) type = half;
  yes = converted(p, yes, type);
  no = converted(p, no, type);
  if (condition.is_constant && (constant_is_true(&condition) ? yes : no).is_constant)
    return constant_is_true(&condition) ? yes : no;
  provenance *either = provenance_of_choice(p, &yes, &no);
  expression result = computed(p, type, CODE(p, "%s ? %s : %s", value_of(p, condition).code, yes.code, no.code));
  result.provenance = either;
  return result;
}
