#include "translator/guards/formulas.h"

#include "translator/guards/provenance.h"
#include "translator/parser/operators.h"

enum { MAX_FORMULA_NODES = 40, MAX_STEP = 1 << 20 };

static bool is_index(const c_type *type) {
  return type->shape == SHAPE_INTEGER && type->size <= sizeof(int64_t) && type->kind != IMPEL_KIND_BOOL && !type->bits;
}

static formula *made(parser *p, formula model) {
  model.size = 1 + (model.left ? model.left->size : 0) + (model.right ? model.right->size : 0);
  if (model.size > MAX_FORMULA_NODES || !p->at.function) return NULL;
  formula *kept = ARENA_NEW(&p->memory, formula);
  *kept = model;
  return kept;
}

const formula *formula_of(parser *p, const expression *value) {
  if (value->is_constant && is_index(value->type))
    return made(p, (formula){FORMULA_CONSTANT, value->type, (int64_t)value->integer, .code = value->code});
  const formula *known = value->formula;
  return known && known->kind != FORMULA_COMPARISON && known->kind != FORMULA_STEP ? known : NULL;
}

static const formula *index_formula(parser *p, const expression *value) {
  return is_index(value->type) ? formula_of(p, value) : NULL;
}

const formula *variable_formula(parser *p, symbol *variable) {
  const expression *value = &variable->value;
  if (variable->is_volatile || value->is_constant || value->type->shape == SHAPE_FLOAT) return NULL;
  return made(p, (formula){FORMULA_VARIABLE, value->type, .code = value->code, .variable = variable,
                           .provenance = value->provenance, .region = p->checks.region});
}

formula *member_formula(parser *p, const formula *record, const c_member *member, const expression *result) {
  if (!record || record->kind != FORMULA_VARIABLE || result->is_volatile || member->is_bit_field) return NULL;
  return made(p, (formula){FORMULA_VARIABLE, result->type, record->value + (int64_t)member->offset, result->code,
                           .variable = record->variable, .region = record->region,
                           .is_in_union = record->is_in_union || record->type->is_union});
}

const formula *offset_formula(parser *p, const formula *pointer, const formula *count, int64_t step) {
  if (!pointer || !count || !is_index(count->type)) return NULL;
  return made(p, (formula){FORMULA_OFFSET, pointer->type, step, .left = pointer, .right = count});
}

const formula *moved_formula(parser *p, const formula *pointer, size_t bytes) {
  if (!pointer || bytes == 0) return pointer;
  const expression count = integer_constant(p, number_type(IMPEL_KIND_INT64), bytes);
  return offset_formula(p, pointer, formula_of(p, &count), 1);
}

const formula *address_formula(parser *p, const expression *object) {
  symbol *variable = object->within;
  if (!variable || (!object->formula && object->type != variable->value.type)) return NULL;
  const formula *start = made(p, (formula){FORMULA_ADDRESS, object->type, .code = CODE(p, "&%s", variable->value.code),
                                           .variable = variable, .provenance = provenance_of_object(p, variable)});
  return moved_formula(p, start, object->formula ? (size_t)object->formula->value : 0);
}

const formula *cast_formula(parser *p, const expression *operand, c_type *type) {
  if (type->shape == SHAPE_POINTER) return operand->type->shape == SHAPE_POINTER ? operand->formula : NULL;
  const formula *inner = is_index(type) ? index_formula(p, operand) : NULL;
  return !inner || inner->type == type ? inner : made(p, (formula){FORMULA_CAST, type, .left = inner});
}

static const formula *pointer_formula(parser *p, const token *sign, const expression *left, const expression *right) {
  const expression *pointer = left->type->shape == SHAPE_POINTER ? left : right,
                   *count = pointer == left ? right : left;
  if (!token_is(sign, "+") && !token_is(sign, "-")) return NULL;
  const int64_t size = (int64_t)pointer->type->target->size;
  return offset_formula(p, pointer->formula, index_formula(p, count), token_is(sign, "-") ? -size : size);
}

const formula *binary_formula(parser *p, const token *sign, const expression *left, const expression *right,
                              c_type *type) {
  if (left->type->shape == SHAPE_POINTER || right->type->shape == SHAPE_POINTER)
    return pointer_formula(p, sign, left, right);
  if (!is_index(type)) return NULL;
  const char *text = sign->text;
  const bool is_shift = token_is(sign, "<<") || token_is(sign, ">>"), compares = strchr("<>", *text) && !is_shift;
  // A formula is computed even where the code is not, so it must be defined for any values.
  const uint64_t limit = is_shift ? type->size * CHAR_BIT : INT64_MAX;
  const bool is_defined =
      is_shift || strchr("/%", *text) ? right->is_constant && right->integer - 1 < limit - 1 : !text[1];
  const formula *a = cast_formula(p, left, type), *b = cast_formula(p, right, type);
  if (!a || !b || (!compares && !is_defined)) return NULL;
  return made(p, (formula){compares ? FORMULA_COMPARISON : FORMULA_OPERATION, type,
                           is_shift ? (int64_t)right->integer : 0, .sign = text, .left = a, .right = b});
}

const formula *step_formula(parser *p, const token *sign, const expression *target, const expression *amount) {
  const formula *counter = index_formula(p, target);
  if (!counter || !counter->variable || counter->type != counter->variable->value.type) return NULL;
  if (!strchr("+-", sign->text[0])) return NULL;
  if (amount && (!amount->is_constant || !is_index(amount->type) || amount->integer - 1 >= MAX_STEP)) return NULL;
  const int64_t step = amount ? (int64_t)amount->integer : 1;
  return made(p, (formula){FORMULA_STEP, counter->type, sign->text[0] == '-' ? -step : step, .left = counter});
}
