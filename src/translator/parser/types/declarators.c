// The second half of a declaration: the stars, brackets and parameter lists around a name.
#include "translator/guards/provenance.h"
#include "translator/parser/operators.h"

static declared parse_any_declarator(parser *p, declared base, bool is_parameter);

void check_object(parser *p, uint64_t size, int depth) {
  if (size > MAX_OBJECT_BYTES || depth > MAX_NESTING)
    refuse(p, "has a type of more than %d bytes or %d levels. Put large data in a range and capture a span of it.",
           MAX_OBJECT_BYTES, MAX_NESTING);
}

c_type *checked_array_type(parser *p, c_type *item, uint64_t length) {
  complete(p, item);
  check_object(p, length > MAX_OBJECT_BYTES ? length : length * item->size, item->depth + 1);
  return array_type(&p->memory, item, length);
}

// The qualifiers so far pass to the target.
static void make_pointer(parser *p, declared *one, c_type *target) {
  one->type = pointer_type(&p->memory, target, one->is_const);
  one->type->target_is_volatile = one->is_volatile;
  one->is_const = one->is_volatile = one->is_enum = false;
}

static c_member parse_parameter(parser *p) {
  declared one = parse_any_declarator(p, parse_specifiers(p), true);
  if (one.type->shape == SHAPE_ARRAY) make_pointer(p, &one, one.type->target);
  if (one.type->shape == SHAPE_FUNCTION) make_pointer(p, &one, one.type);
  return (c_member){
      .name = one.name, .type = natural_unless_record(complete(p, one.type)), .is_volatile = one.is_volatile};
}

static c_type *parse_parameters(parser *p, c_type *result) {
  complete(p, result);
  c_member *parameters = NULL;
  size_t count = 0, capacity = 0;
  bool takes_anything = next_is(p, ")");
  if (next_is(p, "void") && token_is(p->at.token + 1, ")")) advance(p);
  while (!take(p, ")")) {
    if (count > 0) expect(p, ",");
    if (next_is(p, "...")) refuse(p, "takes a variable number of arguments. Pass an array and its length.");
    const c_member parameter = parse_parameter(p);
    parameters = arena_reserve(&p->memory, parameters, &capacity, count + 1, sizeof parameter);
    parameters[count++] = parameter;
  }
  return passing_bounds(p, function_type(&p->memory, natural_unless_record(result), parameters, count, takes_anything));
}

// A parameter's first length means nothing, and may name another parameter.
static uint64_t parse_length(parser *p, bool is_parameter) {
  if (is_parameter || token_is(p->at.token + 1, "]")) {
    skip_brackets(p);
    return 0;
  }
  expect(p, "[");
  const expression length = parse_assignment(p);
  if (!length.is_constant || length.type->shape != SHAPE_INTEGER)
    refuse(p, "uses a variable-length array. Give the length as a number, a macro or a shared enum constant.");
  expect(p, "]");
  return length.integer;
}

static c_type *parse_suffixes(parser *p, c_type *type, bool is_parameter) {
  descend(p);
  if (take(p, "(")) {
    type = parse_parameters(p, type);
  } else if (next_is(p, "[")) {
    const uint64_t length = parse_length(p, is_parameter);
    type = checked_array_type(p, parse_suffixes(p, type, false), length);
  }
  ascend(p);
  return type;
}

static bool starts_inner_declarator(parser *p) {
  const token *inside = p->at.token + 1;
  return next_is(p, "(") && !token_is(inside, ")") && !starts_declaration(p, inside);
}

// In `int (*name)[3]` the suffixes after the parentheses apply first.
static declared parse_inner_declarator(parser *p, declared base, bool is_parameter) {
  const token *inside = p->at.token + 1;
  skip_brackets(p);
  base.type = parse_suffixes(p, base.type, false);
  const token *end = p->at.token;
  p->at.token = inside;
  base = parse_any_declarator(p, base, is_parameter);
  expect(p, ")");
  p->at.token = end;
  return base;
}

static declared parse_any_declarator(parser *p, declared base, bool is_parameter) {
  descend(p);
  parse_attributes(p, &base);
  if (take(p, "*")) {
    make_pointer(p, &base, base.type);
    parse_attributes(p, &base);
    while (token_is_qualifier(p->at.token))
      *(token_is(advance(p), "const") ? &base.is_const : &base.is_volatile) = true;
    base = parse_any_declarator(p, base, is_parameter);
  } else if (starts_inner_declarator(p)) {
    base = parse_inner_declarator(p, base, is_parameter);
  } else {
    if (p->at.token->kind == TOKEN_NAME) base.name = advance(p)->text;
    base.type = parse_suffixes(p, base.type, is_parameter);
  }
  parse_attributes(p, &base);
  ascend(p);
  return base;
}

declared parse_declarator(parser *p, declared specifiers) { return parse_any_declarator(p, specifiers, false); }

declared parse_type_name(parser *p) { return parse_declarator(p, parse_specifiers(p)); }
