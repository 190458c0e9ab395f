#include "call/functions.h"

#include "call/keys/strings.h"
#include "call/operands.h"
#include "translator/units.h"

#include <math.h>
#include <string.h>

static const char *const builtin_names[] = {[FUNCTION_PLUS] = "impel_plus",
                                            [FUNCTION_TIMES] = "impel_times",
                                            [FUNCTION_MIN] = "impel_min",
                                            [FUNCTION_MAX] = "impel_max",
                                            [FUNCTION_BIT_AND] = "impel_bit_and",
                                            [FUNCTION_BIT_OR] = "impel_bit_or",
                                            [FUNCTION_BIT_XOR] = "impel_bit_xor",
                                            [FUNCTION_LOGICAL_AND] = "impel_logical_and",
                                            [FUNCTION_LOGICAL_OR] = "impel_logical_or",
                                            [FUNCTION_MINUS] = "impel_minus",
                                            [FUNCTION_EXACT_PLUS] = "impel_exact_plus",
                                            [FUNCTION_LESS] = "<",
                                            [FUNCTION_EQUAL] = "==",
                                            [FUNCTION_NOT] = "!",
                                            [FUNCTION_HASH] = "the built-in hash",
                                            [FUNCTION_PROBE] = "impel_lookup",
                                            [FUNCTION_LOOKUP] = "impel_lookup"};

const char *function_name(const function *named) {
  return named->user ? named->user->declaration->name : builtin_names[named->kind];
}

__attribute__((cold)) static function *no_function(call *c) {
  const impel_type *type = type_of_kind(IMPEL_KIND_INT64);
  c->no_function = (function){.kind = FUNCTION_PLUS, .arity = 2, .result = type, .parameters = {type, type}};
  return &c->no_function;
}

bool refuse_complex_order(call *c, const impel_type *type) {
  return REFUSE(c, TYPE,
                "the elements are %s, and complex numbers have no order. Map them to a real number, such as cabs.",
                type->name);
}

static bool check_builtin(call *c, function_kind kind, const impel_type *type) {
  switch (kind) {
  case FUNCTION_MIN:
  case FUNCTION_MAX:
  case FUNCTION_LESS:
  case FUNCTION_EQUAL:
  case FUNCTION_HASH:
    if (type_is_complex(type) && kind != FUNCTION_EQUAL) return refuse_complex_order(c, type);
    return (kind == FUNCTION_EQUAL ? type->has_equality : type->has_order) ||
           REFUSE(c, TYPE,
                  "%s has no built-in %s. Define one with %s, or declare a struct of numbers with IMPEL_STRUCT.",
                  type->name, kind == FUNCTION_EQUAL ? "equality" : "order",
                  kind == FUNCTION_EQUAL ? "IMPEL_EQUAL" : "IMPEL_LESS");
  case FUNCTION_BIT_AND:
  case FUNCTION_BIT_OR:
  case FUNCTION_BIT_XOR:
    return (type->has_equality && type_is_exact(type)) ||
           REFUSE(c, TYPE, "`%s` takes integers or structs of them, not %s.", builtin_names[kind], type->name);
  default:
    return type->has_equality ||
           REFUSE(c, TYPE,
                  "`%s` takes numbers or an IMPEL_STRUCT of them, not %s. Define an operator with IMPEL_OP, and pass "
                  "it as `.op`.",
                  builtin_names[kind], type->name);
  }
}

static inline function *copy_of_function(call *c, const function *model) {
  function *made = call_memory(c, sizeof *made);
  if (!made) return no_function(c);
  *made = *model;
  return made;
}

GENERAL_CASE static function *new_any_builtin(call *c, function_kind kind, const impel_type *type) {
  if (type_is_string(type) && string_function(kind))
    return copy_of_function(c, function_declared(c, string_function(kind), NULL));
  function *made = call_is_ok(c) && check_builtin(c, kind, type) ? call_memory(c, sizeof *made) : NULL;
  return made ? describe_builtin(made, kind, type) : no_function(c);
}

// Real numbers have every built-in function but those on bits.
IMPEL_INLINE function *new_builtin(call *c, function_kind kind, const impel_type *type) {
  const bool exists =
      call_is_ok(c) && type_is_number(type) && type->has_order && (kind < FUNCTION_BIT_AND || kind > FUNCTION_BIT_XOR);
  function *made = exists ? call_memory_in_arena(c, sizeof *made) : NULL;
  return made ? describe_builtin(made, kind, type) : new_any_builtin(c, kind, type);
}

const function *builtin_function(call *c, function_kind kind, const impel_type *type) {
  return new_builtin(c, kind, type);
}

__attribute__((cold)) static const function *refuse_large_elements(call *c, const user_function *user) {
  const char *name = user->declaration->name;
  for (int i = 0; i < user->arity; i++)
    if (user->parameters[i]->size > MAX_ELEMENT_BYTES)
      REFUSE(c, LIMIT, "parameter %d of `%s` is past the limit of 1 MiB for an element.", i + 1, name);
  REFUSE(c, LIMIT, "the result of `%s` is past the limit of 1 MiB for an element.", name);
  return user->unbound;
}

static inline const function *bind_captures(call *c, const user_function *user, const void *captures) {
  if (user->captures->has_addresses) c->is_ordinary = false;
  void *copy = call_memory(c, user->captures->size + 1);
  if (!copy) return no_function(c);
  function *made = copy_of_function(c, user->unbound);
  made->captures = memcpy(copy, captures, user->captures->size);
  return made;
}

IMPEL_INLINE const function *open_declared(call *c, impel_declaration *declaration, const void *captures) {
  const user_function *user = call_is_ok(c) ? user_function_of(declaration, &c->why) : NULL;
  if (!user) return no_function(c);
  if (!user->is_within_limits) return refuse_large_elements(c, user);
  return user->captures ? bind_captures(c, user, captures) : user->unbound;
}

const function *function_declared(call *c, impel_declaration *declaration, const void *captures) {
  return open_declared(c, declaration, captures);
}

GENERAL_CASE static const function *open_any_function(call *c, const impel_function *given, int argument,
                                                      const impel_type *type) {
  if (!given ||
      (!given->declaration && (given->builtin <= IMPEL_BUILTIN_NONE || given->builtin > IMPEL_BUILTIN_EXACT_PLUS)))
    REFUSE(c, ARGUMENT, "%s is a function that was never set.", argument_text(c, argument));
  if (!given || !call_is_ok(c)) return no_function(c);
  const bool is_exact_sum = given->builtin == IMPEL_BUILTIN_EXACT_PLUS; // which, of two terms, is the plain one
  if (!given->declaration) return new_builtin(c, is_exact_sum ? FUNCTION_PLUS : (function_kind)given->builtin, type);

  const char *name = given->declaration->name;
  if (given->declaration->captures.size > 0 && !given->is_bound)
    REFUSE(c, ARGUMENT, "`%s` has no values for its captures. Write impel_bind(%s, ...).", name, name);
  const function *made = open_declared(c, given->declaration, given->captures);
  add_operand(c, (operand){.function = made, .argument = argument});
  return made;
}

// Most are users' functions that were read before and capture nothing.
const function *open_function(call *c, const impel_function *given, int argument, const impel_type *type) {
  const user_function *user =
      call_is_ok(c) && given && given->declaration ? known_user_function(given->declaration) : NULL;
  operand *added = user && user->is_within_limits && !user->captures ? call_memory_in_arena(c, sizeof *added) : NULL;
  if (!added) return open_any_function(c, given, argument, type);
  *added = (operand){.function = user->unbound, .argument = argument};
  link_operand(c, added);
  return user->unbound;
}

const function *open_option(call *c, const impel_function *given, int option, impel_form form, const impel_type *type) {
  static const char *const macros[] = {
      [IMPEL_FORM_OP] = "IMPEL_OP", [IMPEL_FORM_LESS] = "IMPEL_LESS", [IMPEL_FORM_EQUAL] = "IMPEL_EQUAL"};
  if (given->declaration ? given->declaration->form != form : form != IMPEL_FORM_OP)
    REFUSE(c, ARGUMENT, "%s needs a function that was defined with %s.", argument_text(c, option), macros[form]);
  return open_function(c, given, option, type);
}

const function *open_less(call *c, const impel_type *type) {
  const function *given =
      CALL_HAS(c, LESS) ? open_option(c, &c->options->less, OPTION_LESS, IMPEL_FORM_LESS, type) : NULL;
  if (given && !CALL_HAS(c, DESCENDING)) return given;
  function *less = given ? copy_of_function(c, given) : new_builtin(c, FUNCTION_LESS, type);
  less->descending = CALL_HAS(c, DESCENDING);
  return less;
}

const function *open_equal(call *c, const impel_type *type) {
  return CALL_HAS(c, EQUAL) ? open_option(c, &c->options->equal, OPTION_EQUAL, IMPEL_FORM_EQUAL, type)
                            : new_builtin(c, FUNCTION_EQUAL, type);
}

const void *converted_value(call *c, const void *value, const impel_type *from, const impel_type *to) {
  void *converted = call_is_ok(c) ? call_memory(c, to->size) : NULL;
  if (converted) type_convert_one(converted, to, value, from);
  return converted;
}

// A bare number passes through a long double, and becomes a float if no integer of 64 bits holds it.
static bool may_have_lost_digits(const impel_value *given, const impel_type *type) {
  return type_is_integer(type) && type->size > sizeof(uint64_t) && type_is_float(given->type) &&
         !number_fits(given->bytes, given->type, type_of_kind(IMPEL_KIND_INT64));
}

const void *open_value(call *c, const impel_value *given, int argument, const impel_type *type) {
  if (!value_is_set(given)) {
    REFUSE(c, ARGUMENT, "%s is not a value. Write impel_value(T, ...).", argument_text(c, argument));
    return NULL;
  }
  if (!type_converts(given->type, type))
    REFUSE(c, TYPE, "%s is %s, but %s is needed here.", argument_text(c, argument), given->type->name, type->name);
  if (argument == OPTION_INIT && may_have_lost_digits(given, type))
    REFUSE(c, TYPE, "%s has more than 64 bits, which a bare number cannot keep. Write impel_value(%s, ...).",
           argument_text(c, argument), type->name);
  return converted_value(c, given->large ? given->large : given->bytes, given->type, type);
}
