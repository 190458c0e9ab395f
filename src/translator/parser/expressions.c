// The grammar of expressions, from postfix operators up to the comma.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

static expression parse_unary(parser *p);

// A large argument is passed by reference, so it is copied if the callee could change it through a pointer.
static bool takes_writable_pointer(const c_type *function) {
  for (size_t i = 0; i < function->member_count; i++) {
    const c_type *type = function->members[i].type;
    if (type->shape == SHAPE_POINTER && !type->target_is_const) return true;
  }
  return false;
}

static const char *parse_argument(parser *p, const c_type *function, size_t index) {
  if (index >= function->member_count) refuse(p, "calls a function that has no prototype. List its parameters.");
  const expression argument = converted(p, parse_assignment(p), function->members[index].type);
  if (!is_passed_by_reference(argument.type) || !takes_writable_pointer(function)) return argument.code;
  const char *assignment;
  stored(p, argument, &assignment);
  return assignment;
}

static bool calls(const expression *callee, const char *prefix) {
  return callee->within && callee->within->name && strncmp(callee->within->name, prefix, strlen(prefix)) == 0;
}

// The types of these arguments pick a template's instance, so they must be C's exactly. Each template writes through
// the typed pointers that it gets, but for printf, which alone knows what it reads.
static const char *parse_any_argument(parser *p, const expression *callee, size_t index) {
  expression argument = value_of(p, parse_assignment(p));
  check_device_has(p, argument.type);
  if (argument.type->shape == SHAPE_POINTER && argument.type->target != void_type() && !calls(callee, "printf"))
    argument.code =
        handed_pointer(p, argument, NULL, index == 0 && calls(callee, "impel_device_") ? USE_ATOMIC : USE_WRITE);
  return CODE(p, "(%s)(%s)", argument.type->code, argument.code);
}

static const char *callee_code(parser *p, const expression *callee) {
  if (!p->guards || !callee->takes_anything || !calls(callee, "printf")) return called_code(p, callee);
  p->can_fault = true;
  return "impel_guarded_printf";
}

// Every function takes the state of its thread first, but of the prelude's only printf.
static expression parse_call(parser *p, expression callee) {
  const c_type *function = callee.type->shape == SHAPE_POINTER ? callee.type->target : callee.type;
  if (function->shape != SHAPE_FUNCTION) refuse_syntax(p);
  const char *name = callee_code(p, &callee);
  note_call(p, &callee);
  buffer arguments = {0};
  if (!callee.takes_anything || calls(&callee, "printf")) buffer_add(&p->memory, &arguments, "self");
  for (size_t i = 0; !take(p, ")"); i++) {
    if (i > 0) expect(p, ",");
    const char *argument = callee.takes_anything ? parse_any_argument(p, &callee, i) : parse_argument(p, function, i);
    buffer_add(&p->memory, &arguments, "%s%s", arguments.length > 0 ? ", " : "", argument);
  }
  if (p->at.function) p->at.function->may_have_stopped = true;
  expression result = computed(p, complete(p, function->target), CODE(p, "%s(%s)", name, buffer_text(&arguments)));
  result.is_span_element = calls(&callee, "impel_span_element");
  return result;
}

static expression parse_subscript(parser *p, expression array) {
  expression index = parse_expression(p);
  expect(p, "]");
  expression address = binary_operation(p, &(token){.kind = TOKEN_PUNCTUATOR, .text = "+"}, array, &index);
  address.code = CODE(p, "%s + (%s)", array.code, index.code);
  return dereferenced(p, address);
}

static bool starts_increment(const parser *p) { return next_is(p, "++") || next_is(p, "--"); }

static expression parse_postfix(parser *p, expression operand) {
  for (;;) {
    if (take(p, "("))
      operand = parse_call(p, operand);
    else if (take(p, "["))
      operand = parse_subscript(p, operand);
    else if (take(p, "."))
      operand = member_of(p, operand, expect_name(p));
    else if (take(p, "->"))
      operand = member_of(p, dereferenced(p, operand), expect_name(p));
    else if (starts_increment(p))
      operand = incremented(p, advance(p), operand, true);
    else
      return operand;
  }
}

// Reads `(type)` if it is next; else returns null.
static c_type *take_type_in_parentheses(parser *p) {
  if (!next_is(p, "(") || !starts_declaration(p, p->at.token + 1)) return NULL;
  advance(p);
  c_type *type = parse_type_name(p).type;
  expect(p, ")");
  return type;
}

static expression parse_measure(parser *p) {
  const bool is_size = token_is(advance(p), "sizeof");
  c_type *type = take_type_in_parentheses(p);
  if (!type)
    type = parse_unary(p).type;
  else if (next_is(p, "{"))
    type = parse_postfix(p, parse_compound_literal(p, type)).type;
  complete(p, type);
  return integer_constant(p, number_type(IMPEL_KIND_OF(size_t)), is_size ? type->size : type->alignment);
}

static expression parse_prefixed(parser *p) {
  if (next_is(p, "sizeof") || next_is(p, "_Alignof")) return parse_measure(p);
  if (take(p, "&")) return address_of(p, parse_unary(p));
  if (take(p, "*")) return dereferenced(p, parse_unary(p));
  const token *sign = p->at.token;
  if (take(p, "++") || take(p, "--")) return incremented(p, sign, parse_unary(p), false);
  if (take(p, "+") || take(p, "-") || take(p, "~") || take(p, "!")) return unary_operation(p, sign, parse_unary(p));
  c_type *type = take_type_in_parentheses(p);
  if (type && !next_is(p, "{")) return converted(p, parse_unary(p), type);
  return parse_postfix(p, type ? parse_compound_literal(p, type) : parse_primary(p));
}

static expression parse_unary(parser *p) {
  descend(p);
  const expression result = parse_prefixed(p);
  ascend(p);
  return result;
}

// 0 for a token that is no binary operator.
static int precedence_of(const token *sign) {
  static const struct {
    char text[3];
    char precedence;
  } operators[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
                   {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
    if (token_is(sign, operators[i].text)) return operators[i].precedence;
  return 0;
}

// Reads the operators that bind more tightly than `floor`.
static expression parse_binary(parser *p, int floor) {
  expression left = parse_unary(p);
  buffer chain = {0};
  while (precedence_of(p->at.token) > floor) {
    const token *sign = advance(p);
    descend(p);
    expression right = parse_binary(p, precedence_of(sign));
    ascend(p);
    if (chain.length == 0) buffer_add(&p->memory, &chain, "%s", left.code);
    left = binary_operation(p, sign, left, &right);
    if (left.is_constant) {
      chain.length = 0;
    } else {
      buffer_add(&p->memory, &chain, " %s %s", sign->text, right.code);
      left.code = chain.data;
    }
  }
  return left;
}

expression parse_conditional(parser *p) {
  expression condition = parse_binary(p, 0), yes;
  if (!take(p, "?")) return condition;
  descend(p);
  if (next_is(p, ":")) { // GNU's a ?: b
    const char *assignment;
    yes = stored(p, value_of(p, condition), &assignment);
    condition = computed(p, yes.type, CODE(p, "(%s)", assignment));
  } else {
    yes = parse_expression(p);
  }
  expect(p, ":");
  const expression no = parse_conditional(p);
  ascend(p);
  return chosen(p, condition, yes, no);
}

static bool is_assignment(const token *sign) {
  return sign->kind == TOKEN_PUNCTUATOR && sign->text[strlen(sign->text) - 1] == '=' && precedence_of(sign) == 0;
}

expression parse_assignment(parser *p) {
  const expression target = parse_conditional(p);
  if (!is_assignment(p->at.token)) return target;
  const token *sign = advance(p);
  descend(p);
  const expression value = parse_assignment(p);
  ascend(p);
  return assigned(p, sign, target, value);
}

expression parse_expression(parser *p) {
  expression last = parse_assignment(p);
  if (!next_is(p, ",")) return last;
  buffer list = {0};
  while (take(p, ",")) {
    buffer_add(&p->memory, &list, "%s, ", last.code);
    last = parse_assignment(p);
  }
  last = value_of(p, last);
  return computed(p, last.type, CODE(p, "%s%s", list.data, last.code));
}

expression parse_constant(parser *p, const char *role) {
  const expression value = parse_conditional(p);
  if (!value.is_constant || value.type->shape != SHAPE_INTEGER)
    refuse(p, "has %s that is not an integer constant. Use a number, a macro or a shared enum constant.", role);
  return value;
}
