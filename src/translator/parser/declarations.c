// Gives each declared name its meaning: a type, a variable, a constant table or a function.
#include "core/process/debugging.h"
#include "translator/guards/hoisting.h"
#include "translator/parser/operators.h"

bool skip_static_assertion(parser *p) {
  if (!take(p, "_Static_assert")) return false;
  skip_brackets(p);
  expect(p, ";");
  return true;
}

static const char *alignment_code(parser *p, size_t alignment) {
  return alignment ? CODE(p, " __attribute__((aligned(%zu)))", alignment) : "";
}

static void add_variable(parser *p, const char *name, const char *type_code, size_t alignment) {
  buffer_add(&p->memory, &p->at.function->variables, "%s %s%s; ", type_code, name, alignment_code(p, alignment));
  if (wants_debug_info()) buffer_add(&p->memory, &p->at.function->variables, "impel_keep(&%s); ", name);
}

const char *new_variable(parser *p, const char *name, const char *type_code, size_t alignment) {
  if (!p->at.function) refuse(p, "gives a static an initialiser that is not constant.");
  name = unique_name(p, name);
  add_variable(p, name, type_code, alignment);
  return name;
}

// Reads the initialiser of a constant that lives in device memory. Returns the value of a single number, or null.
static const expression *define_constant(parser *p, expression *object, size_t alignment) {
  const position outer = p->at;
  p->at.function = NULL;
  p->at.initialises_static = true;
  const struct filling *filling = parse_initializer(p, &object->type);
  const char *value = filling_code(p, filling, object->type);
  p->at.function = outer.function;
  p->at.initialises_static = outer.initialises_static;
  buffer_add(&p->memory, &p->constants, "%s__device__ %s const %s%s = %s;\n", line_directive(p), object->type->code,
             object->code, alignment_code(p, alignment), value);
  return filling_value(p, filling, object->type);
}

// Reads the initialiser of a variable, and returns the assignment that sets it. An array sits in a box, which C++ can
// assign. `object` may be visible to its own initialiser.
static const char *define_variable(parser *p, expression *object, const char *name, size_t alignment) {
  const bool is_boxed = object->type->shape == SHAPE_ARRAY;
  const char *code = unique_name(p, name);
  object->code = is_boxed ? CODE(p, "%s.value", code) : code;
  const struct filling *filling = parse_initializer(p, &object->type);
  add_variable(p, code, is_boxed ? CODE(p, "impel_box<%s>", object->type->code) : object->type->code, alignment);
  note_copy(p, object->type);
  return filling_assignment(p, filling, object->type, code);
}

expression parse_compound_literal(parser *p, c_type *type) {
  expression object = {.type = natural_unless_record(type)};
  if (p->at.function) {
    const char *assignment = define_variable(p, &object, "literal", 0);
    object.within = unnamed_object(p, object, false);
    object.code = CODE(p, "(%s, %s)", assignment, object.code);
  } else {
    object.code = unique_name(p, "literal");
    define_constant(p, &object, 0);
    object.within = unnamed_object(p, object, true);
  }
  return object;
}

static void declare_static(parser *p, declared one) {
  const bool has_value = take(p, "=");
  if (!one.is_const) {
    declare(p, one.name, SYMBOL_MUTABLE_STATIC, (expression){.type = one.type});
    while (has_value && !next_is(p, ",") && !next_is(p, ";") && p->at.token->kind != TOKEN_END) skip_brackets(p);
  } else if (has_value) {
    const expression object = {.type = one.type, .code = unique_name(p, one.name)};
    symbol *constant = declare(p, one.name, SYMBOL_VALUE, object);
    constant->is_static = true;
    constant->known_value = define_constant(p, &constant->value, one.alignment);
  }
}

static symbol *declare_variable(parser *p, declared one, const char *code) {
  symbol *variable = declare(p, one.name, SYMBOL_VALUE, (expression){.type = one.type, .code = code});
  variable->is_volatile = one.is_volatile;
  return variable;
}

// Checks may follow such a variable back to its value.
static bool is_followed_back(const parser *p, const c_type *type) {
  return type->shape == SHAPE_INTEGER || type->shape == SHAPE_POINTER || is_span(p, type);
}

// Reads the initialiser of a variable that is declared already, and returns the assignment that sets it.
static const char *initialize(parser *p, symbol *variable) {
  expression target = variable->value;
  target.within = variable;
  const expression value = converted(p, parse_assignment(p), target.type);
  note_change(p, &target, &value, true);
  return CODE(p, "%s = %s", target.code, assigned_code(p, &target, &value));
}

// A constant copy of a captured struct stands for that capture, so that its pointers keep the bounds that are known.
static bool declare_alias(parser *p, declared one) {
  const token *at = p->at.token;
  if (!one.is_const || one.is_volatile || one.alignment || one.type->shape != SHAPE_RECORD || !p->checks.env ||
      !token_is(at, "env") || !token_is(at + 1, ".") || at[2].kind != TOKEN_NAME || !token_is(at + 3, ";") ||
      find_name(p, at->text) != p->checks.env)
    return false;
  expression *captured = ARENA_NEW(&p->memory, expression);
  *captured = parse_assignment(p);
  declare(p, one.name, SYMBOL_VALUE, *captured)->alias = captured;
  return true;
}

static void declare_local(parser *p, declared one) {
  const bool has_value = take(p, "=");
  if (has_value && declare_alias(p, one)) return;
  const char *assignment = NULL;
  symbol *variable;
  if (has_value && one.takes_type_of_value) {
    expression value = parse_assignment(p);
    value.unrounded = NULL;
    variable = declare(p, one.name, SYMBOL_VALUE, stored(p, value_of(p, value), &assignment));
  } else if (has_value && (next_is(p, "{") || !is_followed_back(p, one.type))) {
    variable = declare_variable(p, one, NULL);
    assignment = define_variable(p, &variable->value, one.name, one.alignment);
  } else {
    variable = declare_variable(p, one, new_variable(p, one.name, complete(p, one.type)->code, one.alignment));
    if (is_copied_by_loop(one.type)) note_copy(p, one.type);
    track_variable(p, variable);
    if (has_value) buffer_add(&p->memory, &p->at.function->statements, "%s; ", initialize(p, variable));
    if (has_value) return;
  }
  note_change(p, &(expression){.type = variable->value.type, .within = variable}, NULL, false);
  if (assignment) buffer_add(&p->memory, &p->at.function->statements, "%s; ", assignment);
}

// `body` is null for one of the library's functions that the device has under the same name.
static void define_function(parser *p, declared one, const token *body) {
  pending_function *function = ARENA_NEW(&p->memory, pending_function);
  *function = (pending_function){.next = p->pending,
                                 .name = one.name,
                                 .code_name = unique_name(p, one.name),
                                 .linkage = one.is_always_inline ? "static __forceinline__" : "static inline",
                                 .type = one.type,
                                 .body = body,
                                 .item = p->at.item,
                                 .home = p->at.scope};
  p->pending = function;
  buffer_add(&p->memory, &p->forward_declarations, "%s %s %s;\n", function->linkage, one.type->code,
             function->code_name);
  function->symbol = declare(p, one.name, SYMBOL_VALUE,
                             (expression){.type = one.type,
                                          .code = function->code_name,
                                          .is_in_library = p->at.scope == &p->library,
                                          .is_device_function = !body});
}

// In the library, `int __builtin_isnan();` stands for the prelude's template impel_isnan.
static void declare_intrinsic(parser *p, declared one) {
  if (!one.type->takes_anything) {
    define_function(p, one, NULL);
    return;
  }
  const char *name = without_builtin_prefix(one.name);
  const char *code = strncmp(name, "impel_", strlen("impel_")) == 0 ? name : CODE(p, "impel_%s", name);
  declare(p, one.name, SYMBOL_VALUE,
          (expression){.type = one.type, .code = code, .takes_anything = true, .is_in_library = true});
}

// On a typedef, an alignment may also be lower than the type's own.
static void declare_type(parser *p, declared one) {
  if (one.type->shape == SHAPE_RECORD && !one.type->name) one.type->name = one.name;
  if (one.alignment) one.type = realigned(p, one.type, one.alignment);
  symbol *name = declare(p, one.name, SYMBOL_TYPE, (expression){.type = one.type});
  name->is_const = one.is_const;
  name->is_volatile = one.is_volatile;
  name->says_signed = one.says_signed;
  name->is_enum = one.is_enum;
}

// What a variable must ask for beyond the alignment of its type in C++, which knows of none that a typedef raised.
static size_t raised_alignment(c_type *type, size_t asked) {
  if (type->alignment > asked) asked = type->alignment;
  while (type->shape == SHAPE_ARRAY) type = type->target;
  return asked > natural_type(type)->alignment || asked > type->alignment ? asked : 0;
}

// A user's prototypes and extern declarations add nothing: a name is looked up where it is defined.
static void declare_one(parser *p, declared one) {
  if (one.is_typedef) {
    declare_type(p, one);
  } else if (one.type->shape == SHAPE_FUNCTION) {
    if (p->at.scope == &p->library) declare_intrinsic(p, one);
  } else if (!one.is_extern || next_is(p, "=")) {
    one.type = variable_type(p, one.type);
    one.alignment = raised_alignment(one.type, one.alignment);
    (one.is_static || !p->at.function ? declare_static : declare_local)(p, one);
  }
}

void parse_declaration(parser *p) {
  if (skip_static_assertion(p)) return;
  const declared specifiers = parse_specifiers(p);
  if (take(p, ";")) return;
  do {
    const declared one = parse_declarator(p, specifiers);
    if (!one.name) refuse_syntax(p);
    if (one.type->shape == SHAPE_FUNCTION && next_is(p, "{")) {
      if (p->at.function) refuse(p, "defines `%s` inside another function. Move it into IMPEL_SHARED.", one.name);
      define_function(p, one, p->at.token);
      return;
    }
    declare_one(p, one);
  } while (take(p, ","));
  expect(p, ";");
}
