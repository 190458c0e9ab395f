// The smallest expressions: names, and the built-in forms that the headers of C and of Impel expand to.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

#include <math.h>

static expression parse_offsetof(parser *p) {
  expect(p, "(");
  c_type *type = parse_type_name(p).type;
  expect(p, ",");
  uint64_t offset = 0;
  do {
    const char *name = expect_name(p);
    for (const c_member *member = NULL; !member || !member->name; type = member->type) {
      member = find_member(p, type, name);
      offset += member->offset;
    }
    while (type->shape == SHAPE_ARRAY && take(p, "[")) {
      type = type->target;
      offset += parse_constant(p, "an index in offsetof").integer * type->size;
      expect(p, "]");
    }
  } while (take(p, "."));
  expect(p, ")");
  return integer_constant(p, number_type(IMPEL_KIND_OF(size_t)), offset);
}

// The device's side of IMPEL_ELEMENT_CODE.
static expression parse_element_tag(parser *p) {
  expect(p, "(");
  const c_type *type = complete(p, dereferenced(p, parse_assignment(p)).type);
  expect(p, ")");
  return integer_constant(p, number_type(IMPEL_KIND_UINT64),
                          (uint64_t)type->size << CHAR_BIT | kind_in_program(p, type));
}

// Only the library names the thread's state, and only to raise a fault.
static expression parse_thread(parser *p) {
  p->can_fault = true;
  return computed(p, pointer_type(&p->memory, void_type(), false), "((char *)&self)");
}

static expression parse_function_name(parser *p) {
  const char *name = p->at.function ? p->at.function->function->name : "";
  return string_expression(p, name, strlen(name));
}

static expression parse_special_real(parser *p, impel_kind kind, double value) {
  if (!next_is(p, "(")) refuse_syntax(p);
  skip_brackets(p);
  return real_constant(p, number_type(kind), value);
}

static expression parse_infinity(parser *p) { return parse_special_real(p, IMPEL_KIND_DOUBLE, INFINITY); }
static expression parse_float_infinity(parser *p) { return parse_special_real(p, IMPEL_KIND_FLOAT, INFINITY); }
static expression parse_nan(parser *p) { return parse_special_real(p, IMPEL_KIND_DOUBLE, NAN); }
static expression parse_float_nan(parser *p) { return parse_special_real(p, IMPEL_KIND_FLOAT, NAN); }

static void skip_argument(parser *p) {
  while (!next_is(p, ",") && !next_is(p, ")") && p->at.token->kind != TOKEN_END) skip_brackets(p);
}

// The C library's macros ask this to pick the quicker of two equal ways, and 0 is always a true answer.
static expression parse_constant_test(parser *p) {
  expect(p, "(");
  const bool is_constant = parse_assignment(p).is_constant;
  expect(p, ")");
  return integer_constant(p, int_type(), is_constant);
}

static expression parse_choice(parser *p) {
  const token *end = token_skip(p->at.token);
  expect(p, "(");
  if (!parse_constant(p, "a condition of __builtin_choose_expr").integer) {
    expect(p, ",");
    skip_argument(p);
  }
  expect(p, ",");
  expression selected = parse_assignment(p);
  if (!selected.is_constant) selected.code = CODE(p, "(%s)", selected.code);
  p->at.token = end;
  return selected;
}

static expression parse_complex_number(parser *p) {
  expect(p, "(");
  const expression real = parse_assignment(p);
  expect(p, ",");
  const expression imaginary = value_of(p, parse_assignment(p));
  if (imaginary.type->shape != SHAPE_FLOAT) refuse_syntax(p);
  expect(p, ")");
  return complex_number(p, real, imaginary);
}

static const struct {
  const char *name;
  expression (*parse)(parser *p);
} special_forms[] = {
    {"__builtin_offsetof", parse_offsetof},
    {"__builtin_constant_p", parse_constant_test},
    {"__builtin_choose_expr", parse_choice},
    {"__builtin_complex", parse_complex_number},
    {"__builtin_inf", parse_infinity},
    {"__builtin_huge_val", parse_infinity},
    {"__builtin_inff", parse_float_infinity},
    {"__builtin_huge_valf", parse_float_infinity},
    {"__builtin_nan", parse_nan},
    {"__builtin_nanf", parse_float_nan},
    {"nan", parse_nan},
    {"nanf", parse_float_nan},
    {"__func__", parse_function_name},
    {"__FUNCTION__", parse_function_name},
    {"__PRETTY_FUNCTION__", parse_function_name},
    {"impel_element_tag", parse_element_tag},
    {"impel_this_thread", parse_thread},
};

// __builtin_sqrt is the library's sqrt, whatever the file calls so.
static symbol *find_builtin(parser *p, const char *name) {
  const char *plain = without_builtin_prefix(name);
  if (plain == name) return NULL;
  scope *current = p->at.scope;
  p->at.scope = &p->library;
  symbol *found = find_name(p, plain);
  p->at.scope = current;
  return found;
}

_Noreturn static void refuse_unshared(parser *p, const char *name) {
  refuse_if_unlisted_macro(p, name);
  if (strcmp(name, "__builtin_tgmath") == 0) refuse(p, "uses <tgmath.h>. Call sqrt or sqrtf from <math.h>.");
  if (next_is(p, "("))
    refuse(p,
           "calls `%s`, which is not shared. Define it inside IMPEL_SHARED; of the C library, a GPU has only the parts "
           "that docs/functions.md lists.",
           name);
  refuse(p,
         "uses `%s`, which is not shared. Declare a type, an enum or a constant inside IMPEL_SHARED, and pass a "
         "variable as a capture.",
         name);
}

// The GNU C library's macros look a letter up as in `(*__ctype_b_loc())[c]`. A GPU does better to compute the entry.
static const char *function_for_table(const token *at) {
  static const char *const tables[][2] = {
      {"__ctype_b_loc", "impel_classes_of"}, {"__ctype_tolower_loc", "tolower"}, {"__ctype_toupper_loc", "toupper"}};
  for (size_t i = 0; token_is(at, "(") && token_is(at + 1, "*") && i < sizeof tables / sizeof *tables; i++)
    if (token_is(at + 2, tables[i][0])) return tables[i][1];
  return NULL;
}

static expression parse_letter_table(parser *p) {
  const char *function = CODE(p, "__builtin_%s", function_for_table(p->at.token));
  skip_brackets(p);
  expect(p, "[");
  return parse_call(p, named(p, find_builtin(p, function)), "]");
}

static expression parse_name(parser *p) {
  const char *name = advance(p)->text;
  symbol *found = find_name(p, name);
  if (!found || found == dictionary_get(&p->library.names, name)) refuse_if_own_function(p, name);
  for (size_t i = 0; !found && i < sizeof special_forms / sizeof *special_forms; i++)
    if (strcmp(name, special_forms[i].name) == 0) return special_forms[i].parse(p);
  if (!found) found = find_builtin(p, name);
  if (!found) refuse_unshared(p, name);
  if (found->kind == SYMBOL_TYPE) refuse_syntax(p);
  if (found->kind == SYMBOL_MUTABLE_STATIC)
    refuse(p, "uses `%s`, a static variable that can change. Make it const, or pass it as a capture.", name);
  return named(p, found);
}

// The parser takes char for signed or unsigned char, long for long long, and an enum for its integer type. It also
// forgets most qualifiers.
static bool is_told_apart(const parser *p, const declared *listed) {
  const c_type *type = listed->type;
  return type->shape != SHAPE_POINTER && type != char_type(p) && !listed->is_enum &&
         !(type->shape == SHAPE_INTEGER && type->size == sizeof(long));
}

// Returns the first token of the association that `type` selects.
static const token *select_association(parser *p, const c_type *type) {
  const token *match = NULL, *fallback = NULL;
  int candidates = 0;
  bool is_sure = true;
  for (; take(p, ","); skip_argument(p)) {
    const bool is_default = take(p, "default");
    const declared listed = is_default ? (declared){0} : parse_type_name(p);
    expect(p, ":");
    if (is_default) {
      fallback = p->at.token;
    } else if (!listed.is_const && !listed.is_volatile &&
               (natural_type(complete(p, listed.type)) == type ||
                (listed.type->shape == SHAPE_POINTER && type->shape == SHAPE_POINTER))) {
      match = p->at.token;
      candidates++;
      is_sure &= is_told_apart(p, &listed);
    }
  }
  if (candidates > 1 || (!is_sure && fallback))
    refuse(p, "uses `_Generic` on a pointer, a char, an enum or a 64-bit integer. Name the function or value for the "
              "type.");
  if (!match && !fallback) refuse_syntax(p);
  return match ? match : fallback;
}

static const c_type *parse_selector(parser *p) {
  expression value = parse_assignment(p);
  value.unrounded = NULL;
  value = value_of(p, value);
  if (value.bit_field_type && has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES))
    refuse(p, "uses `_Generic` on a bit-field, which has no standard type in GCC. Cast it first.");
  return value.bit_field_type ? value.bit_field_type : value.type;
}

// IMPEL_NATIVE_ELSE is `_Generic((impel_unit *)0, impel_unit *: native, default: device)`.
static const token *select_device_branch(parser *p) {
  for (; !take(p, "default"); expect(p, ",")) skip_argument(p);
  expect(p, ":");
  return p->at.token;
}

static expression parse_generic(parser *p) {
  const token *end = token_skip(p->at.token);
  expect(p, "(");
  const bool is_native_else = next_is(p, "(") && token_is(p->at.token + 1, "impel_unit");
  p->at.token = is_native_else ? select_device_branch(p) : select_association(p, parse_selector(p));
  const expression selected = parse_assignment(p);
  p->at.token = end - 1;
  return selected;
}

expression parse_primary(parser *p) {
  switch (p->at.token->kind) {
  case TOKEN_NAME: return parse_name(p);
  case TOKEN_NUMBER: return parse_number(p);
  case TOKEN_CHARACTER: return parse_character(p);
  case TOKEN_STRING: {
    const buffer bytes = parse_string_bytes(p);
    return string_expression(p, bytes.data, bytes.length);
  }
  default: break;
  }
  if (function_for_table(p->at.token)) return parse_letter_table(p);
  expression inner;
  if (take(p, "_Generic")) {
    inner = parse_generic(p);
  } else {
    expect(p, "(");
    inner = next_is(p, "{") ? parse_statement_expression(p) : parse_expression(p);
  }
  expect(p, ")");
  const bool is_bare_variable = inner.within && inner.code == inner.within->value.code;
  if (!inner.is_constant && !inner.takes_anything && !is_bare_variable) inner.code = CODE(p, "(%s)", inner.code);
  return inner;
}
