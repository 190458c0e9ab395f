// The grammar of expressions, from postfix operators up to the comma.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

static expression parse_unary(parser *p);

static expression parse_subscript(parser *p, expression array) {
  array = with_bounds(p, array);
  expression index = value_of(p, parse_expression(p));
  expect(p, "]");
  index.code = CODE(p, "(%s)", index.code);
  return dereferenced(p, binary_operation(p, &(token){.kind = TOKEN_PUNCTUATOR, .text = "+"}, array, index));
}

static bool starts_increment(const parser *p) { return next_is(p, "++") || next_is(p, "--"); }

static expression parse_postfix(parser *p, expression operand) {
  for (;;) {
    if (take(p, "("))
      operand = parse_call(p, operand, ")");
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

expression parse_unevaluated(parser *p, expression (*parse)(parser *p)) {
  const bool initialises_static = p->at.initialises_static;
  p->at.initialises_static = false;
  const expression operand = parse(p);
  p->at.initialises_static = initialises_static;
  return operand;
}

static expression parse_measure(parser *p) {
  const bool is_size = token_is(advance(p), "sizeof");
  c_type *type = take_type_in_parentheses(p);
  if (!type)
    type = parse_unevaluated(p, parse_unary).type;
  else if (next_is(p, "{"))
    type = parse_postfix(p, parse_compound_literal(p, type)).type;
  complete(p, type);
  return integer_constant(p, number_type(IMPEL_KIND_OF(size_t)), is_size ? type->size : type->alignment);
}

static expression parse_prefixed(parser *p) {
  if (next_is(p, "sizeof") || next_is(p, "_Alignof")) return parse_measure(p);
  if (take(p, "__real__")) return complex_part(p, parse_unary(p), false);
  if (take(p, "__imag__")) return complex_part(p, parse_unary(p), true);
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

static bool commutes(const token *sign) {
  return precedence_of(sign) > precedence_of(&(token){.text = "&&"}) && !strchr("-/%", sign->text[0]) &&
         !token_is(sign, "<<") && !token_is(sign, ">>");
}

// In `x + f(&x)`, compilers read x first. But where the operands commute, GCC puts a variable last if it needs no
// conversion.
static expression in_host_order(parser *p, const token *sign, expression left, expression right) {
  const bool is_variable = left.within && left.code == left.within->value.code;
  left = value_of(p, left);
  right = value_of(p, right);
  const bool swaps = is_variable && commutes(sign) && has_fact(p, IMPEL_FACT_CALL_BEFORE_VARIABLE) &&
                     operation_type(sign, left.type, right.type) == left.type;
  const char *assignment;
  expression *first = swaps ? &right : &left;
  *first = stored(p, *first, &assignment);
  expression result = binary_operation(p, sign, left, right);
  result.code = CODE(p, "(%s, %s)", assignment, result.code);
  return result;
}

// Reads the operators that bind more tightly than `floor`.
static expression parse_binary(parser *p, int floor) {
  chain left = {.value = parse_unary(p)};
  while (precedence_of(p->at.token) > floor) {
    const token *sign = advance(p);
    const int effects_before = p->effects_read;
    const bool is_branch = token_is(sign, "&&") || token_is(sign, "||");
    descend(p);
    p->checks.branch_depth += is_branch;
    const expression right = parse_binary(p, precedence_of(sign));
    p->checks.branch_depth -= is_branch;
    ascend(p);
    const bool is_number_in_memory =
        (left.value.within || left.value.route) && !left.value.is_constant && is_number(left.value.type);
    if (is_number_in_memory && p->effects_read != effects_before && operation_type(sign, left.value.type, right.type))
      left = (chain){.value = in_host_order(p, sign, left.value, right)};
    else
      extend_chain(p, &left, sign, right);
  }
  return end_chain(p, &left);
}

expression parse_conditional(parser *p) {
  expression condition = parse_binary(p, 0), yes;
  if (!take(p, "?")) return condition;
  descend(p);
  p->checks.branch_depth++;
  if (next_is(p, ":")) { // GNU's a ?: b
    const char *assignment;
    yes = stored(p, value_of(p, condition), &assignment);
    condition = computed(p, yes.type, CODE(p, "(%s)", assignment));
  } else {
    yes = parse_expression(p);
  }
  expect(p, ":");
  const expression no = parse_conditional(p);
  p->checks.branch_depth--;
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
  const int effects_before = p->effects_read;
  const expression value = parse_assignment(p);
  ascend(p);
  return assigned(p, sign, target, value, p->effects_read != effects_before);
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
  expression result = computed(p, last.type, CODE(p, "%s%s", list.data, last.code));
  result.bit_field_type = last.bit_field_type;
  result.provenance = last.provenance;
  return result;
}

expression parse_constant(parser *p, const char *role) {
  const expression value = parse_conditional(p);
  if (!value.is_constant || value.type->shape != SHAPE_INTEGER)
    refuse(p, "has %s that is not an integer constant. Use a number, a macro or a shared enum constant.", role);
  return value;
}
