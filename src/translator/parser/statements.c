// Statements and function bodies. Before each statement stands IMPEL_STOP, which returns once the thread has met a
// fault; so no loop, goto or recursion outlives one, and no statement runs after a failed assert.
#include "core/process/debugging.h"
#include "translator/guards/hoisting.h"
#include "translator/guards/markers.h"
#include "translator/loops/loop_name.h"
#include "translator/parser/operators.h"

#define EMIT(p, ...) buffer_add(&(p)->memory, &(p)->at.function->statements, __VA_ARGS__)

static void parse_statement(parser *p);

static bool returns_nothing(const function_state *state) {
  return state->in_statement_expression || state->function->type->target->shape == SHAPE_VOID;
}

static void emit_stop(parser *p) {
  p->at.function->may_have_stopped = false;
  EMIT(p, "IMPEL_STOP(%s) ", returns_nothing(p->at.function) ? "" : "{}");
}

static void parse_inner_statement(parser *p) {
  EMIT(p, "{ ");
  parse_statement(p);
  EMIT(p, "} ");
}

// Reads an expression that steers a statement. It may run right after another, with no IMPEL_STOP between.
static expression parse_control(parser *p) {
  const token *first = p->at.token;
  p->at.function->may_have_stopped = true;
  expression control = value_of(p, parse_expression(p));
  if (keeps_sites(p) && !control.is_constant)
    control.code = CODE(p, "(%s%s)", site_mark(p, first, p->at.token), control.code);
  return control;
}

static expression parse_in_parentheses(parser *p) {
  expect(p, "(");
  const expression inner = parse_control(p);
  expect(p, ")");
  return inner;
}

// Reads a part of a `for`, if it is there, and the token that ends it.
static expression parse_up_to(parser *p, const char *end) {
  const expression part = next_is(p, end) ? (expression){.code = ""} : parse_control(p);
  expect(p, end);
  return part;
}

static void parse_block(parser *p) {
  open_scope(p);
  while (!take(p, "}")) parse_statement(p);
  close_scope(p);
}

static void parse_if(parser *p) {
  const int outer_depth = p->checks.branch_depth;
  bool has_else;
  do {
    const char *condition = parse_in_parentheses(p).code;
    EMIT(p, "if (%s) ", condition);
    p->checks.branch_depth = outer_depth + 1;
    parse_inner_statement(p);
    has_else = take(p, "else");
    if (has_else) EMIT(p, "else ");
  } while (has_else && take(p, "if"));
  if (has_else) parse_inner_statement(p);
  p->checks.branch_depth = outer_depth;
}

static void parse_loop_body(parser *p) {
  p->loops_read++;
  p->at.function->loops++;
  parse_inner_statement(p);
  p->at.function->loops--;
}

// What the body that was just read ends with, if it is a block.
static const formula *last_in_body(const parser *p, const region *loop) {
  return loop->after_last == p->at.token - 1 ? loop->last_statement : NULL;
}

static void parse_while(parser *p) {
  region *loop = open_region(p, true);
  const expression condition = parse_in_parentheses(p);
  EMIT(p, "while (%s) ", condition.code);
  parse_loop_body(p);
  note_counter(loop, condition.formula, last_in_body(p, loop));
  close_region(p, loop);
}

// Reads `++i < n` as `++i, i < n`.
static expression parse_last_condition(parser *p, const formula **step) {
  const token *first = p->at.token + next_is(p, "(");
  const bool counts = (token_is(first, "++") || token_is(first, "--")) && first[1].kind == TOKEN_NAME &&
                      first[2].kind == TOKEN_PUNCTUATOR && strchr("<>", first[2].text[0]);
  if (!counts) return parse_in_parentheses(p);
  p->at.token = first + 1;
  const expression moved = incremented(p, first, parse_primary(p), false);
  *step = moved.formula;
  p->at.token = first + 1;
  expression condition = parse_control(p);
  expect(p, ")");
  condition.code = CODE(p, "%s, %s", moved.code, condition.code);
  return condition;
}

static void parse_do(parser *p) {
  region *loop = open_region(p, true);
  loop->always_runs = true;
  EMIT(p, "do ");
  parse_loop_body(p);
  const formula *step = last_in_body(p, loop);
  expect(p, "while");
  const expression condition = parse_last_condition(p, &step);
  note_counter(loop, condition.formula, step);
  expect(p, ";");
  EMIT(p, "while (%s); ", condition.code);
  close_region(p, loop);
  if (condition.is_constant && !constant_is_true(&condition)) p->loops_read--; // the block of a macro
}

static void parse_for(parser *p) {
  expect(p, "(");
  open_scope(p);
  const token *first = p->at.token;
  const int time = p->tokens_read;
  parse_statement(p);
  const token *end = p->at.token;
  region *loop = open_region(p, true);
  const expression condition = parse_up_to(p, ";"), step = parse_up_to(p, ")");
  note_counter(loop, condition.formula, step.formula);
  note_start(loop, first, end, time);
  EMIT(p, "for (; %s; %s) ", condition.code, step.code);
  parse_loop_body(p);
  close_region(p, loop);
  close_scope(p);
}

static bool may_have_case_ranges(const parser *p) {
  if (!next_is(p, "{")) return true;
  for (const token *at = p->at.token, *end = token_skip(at); at < end; at++)
    if (token_is(at, "...")) return true;
  return false;
}

// GNU's `case 1 ... 5` becomes `case 1`, and a function maps each value of the range to its first.
static void parse_switch(parser *p) {
  function_state *state = p->at.function;
  const expression value = parse_in_parentheses(p);
  c_type *outer_type = state->switch_type, *type = state->switch_type = promoted_type(value.type);
  buffer *outer_ranges = state->case_ranges, *ranges = state->case_ranges = ARENA_NEW(&p->memory, buffer);
  const char *code = converted(p, value, type).code;
  const char *mapping = may_have_case_ranges(p) ? unique_name(p, "first_case") : "";
  EMIT(p, "switch (%s(%s)) ", mapping, code);
  region *outer_region = state->switch_region;
  state->switch_region = p->checks.region;
  p->checks.branch_depth++;
  parse_inner_statement(p);
  p->checks.branch_depth--;
  state->switch_region = outer_region;
  if (*mapping)
    buffer_add(&p->memory, &p->forward_declarations, "static inline %s %s(%s value) { %sreturn value; }\n", type->code,
               mapping, type->code, buffer_text(ranges));
  state->switch_type = outer_type;
  state->case_ranges = outer_ranges;
}

static expression parse_case_value(parser *p) {
  const c_type *type = p->at.function->switch_type;
  if (!type || type->shape != SHAPE_INTEGER) refuse_syntax(p);
  return converted(p, parse_constant(p, "a case label"), integer_type(type->size, type->is_unsigned));
}

static void parse_case(parser *p) {
  const expression first = parse_case_value(p);
  if (take(p, "...")) {
    const expression last = parse_case_value(p);
    const expression is_empty = binary_operation(p, &(token){.kind = TOKEN_PUNCTUATOR, .text = "<"}, last, first);
    if (is_empty.is_constant && constant_is_true(&is_empty)) return;
    buffer_add(&p->memory, p->at.function->case_ranges, "if (value >= %s && value <= %s) return %s; ", first.code,
               last.code, first.code);
  }
  EMIT(p, "case %s: ", first.code);
}

static void check_jump(parser *p, const char *keyword, bool stays_inside) {
  if (p->at.function->in_statement_expression && !stays_inside)
    refuse(p, "uses `%s` inside a statement expression. Use a plain block, or a helper in IMPEL_SHARED.", keyword);
}

// The hash keeps apart labels that differ only in characters that C++ is not given.
static const char *parse_label(parser *p) {
  const char *name = expect_name(p);
  return numbered_name(p, name, string_hash(name));
}

static void parse_goto(parser *p) {
  check_jump(p, "goto", false);
  if (next_is(p, "*")) refuse(p, "uses a computed goto. Use a switch.");
  const char *label = parse_label(p);
  expect(p, ";");
  EMIT(p, "goto %s; ", label);
}

static void parse_break(parser *p) {
  check_jump(p, "break", p->at.function->loops > 0 || p->at.function->switch_type);
  expect(p, ";");
  EMIT(p, "break; ");
}

static void parse_continue(parser *p) {
  check_jump(p, "continue", p->at.function->loops > 0);
  expect(p, ";");
  EMIT(p, "continue; ");
}

static void emit_site(parser *p, const token *first) {
  if (!keeps_sites(p)) return;
  const token *end = first;
  while (end->kind != TOKEN_END && !token_is(end, ";")) end = token_skip(end);
  EMIT(p, "%s(void)0; ", site_mark(p, first, end));
}

static void parse_return(parser *p) {
  emit_site(p, p->at.token - 1);
  check_jump(p, "return", false);
  const char *value = returns_nothing(p->at.function) ? "" : "{}";
  region *statement = open_region(p, false);
  if (!next_is(p, ";")) {
    const expression result = converted(p, parse_expression(p), p->at.function->function->type->target);
    value = returned_code(p, &result);
  }
  expect(p, ";");
  EMIT(p, "return %s; ", value);
  close_region(p, statement);
}

static void parse_local_label(parser *p) { refuse(p, "uses `__label__`. Give each label a name of its own."); }
static void parse_assembly(parser *p) { refuse(p, "uses inline assembly. Write it in C."); }

static const struct {
  const char *first;
  void (*parse_rest)(parser *p);
} statement_forms[] = {
    {"{", parse_block},          {"if", parse_if},
    {"while", parse_while},      {"do", parse_do},
    {"for", parse_for},          {"goto", parse_goto},
    {"switch", parse_switch},    {"break", parse_break},
    {"return", parse_return},    {"continue", parse_continue},
    {"__asm__", parse_assembly}, {"__label__", parse_local_label},
};

static bool starts_label(const parser *p) {
  return next_is(p, "case") || next_is(p, "default") ||
         (p->at.token->kind == TOKEN_NAME && token_is(p->at.token + 1, ":"));
}

static void parse_labels(parser *p) {
  while (starts_label(p)) {
    note_label(p, next_is(p, "case") || next_is(p, "default") ? p->at.function->switch_region : NULL);
    if (take(p, "case"))
      parse_case(p);
    else
      EMIT(p, "%s: ", take(p, "default") ? "default" : parse_label(p));
    expect(p, ":");
  }
}

// Leaves an expression statement to the caller, and then returns false.
static bool parse_all_but_expression(parser *p) {
  if (p->at.token->line > 0) EMIT(p, "\n%s", line_directive(p));
  const bool is_labelled = starts_label(p);
  parse_labels(p);
  if (is_labelled) EMIT(p, "; ");
  emit_stop(p);
  parse_attributes(p, &(declared){0});
  if (take(p, ";") || (is_labelled && next_is(p, "}"))) return true;
  for (size_t i = 0; i < sizeof statement_forms / sizeof *statement_forms; i++) {
    if (!take(p, statement_forms[i].first)) continue;
    descend(p);
    statement_forms[i].parse_rest(p);
    ascend(p);
    return true;
  }
  emit_site(p, p->at.token);
  if (!next_is(p, "_Static_assert") && !starts_declaration(p, p->at.token)) return false;
  region *statement = open_region(p, false);
  parse_declaration(p);
  close_region(p, statement);
  return true;
}

static void parse_statement(parser *p) {
  if (parse_all_but_expression(p)) return;
  region *statement = open_region(p, false);
  const expression whole = parse_expression(p);
  expect(p, ";");
  EMIT(p, "%s; ", whole.code);
  close_region(p, statement);
  if (!statement->outer) return;
  statement->outer->last_statement = whole.formula;
  statement->outer->after_last = p->at.token;
}

// GNU's ({ ... }) becomes a lambda that leaves its last value in a variable.
expression parse_statement_expression(parser *p) {
  function_state *state = p->at.function;
  if (!state) refuse(p, "has a statement expression outside a function.");
  const function_state outer = *state;
  *state = (function_state){.function = outer.function, .variables = outer.variables, .in_statement_expression = true};
  expression result = computed(p, void_type(), "(void)0");
  expect(p, "{");
  EMIT(p, "%s", site_keeper(p));
  open_scope(p);
  while (!take(p, "}")) {
    if (parse_all_but_expression(p)) continue;
    expression value = value_of(p, parse_expression(p));
    expect(p, ";");
    if (value.bit_field_type && !has_fact(p, IMPEL_FACT_BIT_FIELD_TYPES))
      value = converted(p, value, value.bit_field_type);
    const char *code = value.code;
    if (next_is(p, "}") && value.type->shape != SHAPE_VOID) result = stored(p, value, &code);
    EMIT(p, "%s; ", code);
  }
  close_scope(p);
  result.code = CODE(p, "[&] { %s}(), %s", buffer_text(&state->statements), result.code);
  const buffer variables = state->variables;
  *state = outer;
  state->variables = variables;
  state->may_have_stopped = true;
  return result;
}

// A large parameter stays the caller's own object if nothing can change either: not the body, and no write through a
// pointer anywhere in the translation, which is known only at the end. Captures are constant.
static void bind_large_parameter(parser *p, buffer *to, const symbol *parameter) {
  const bool is_captures = strcmp(parameter->name, "env") == 0 && strstr(p->at.function->function->name, "_impel_body");
  const char *type = parameter->value.type->code, *name = parameter->value.code;
  const char *copies = parameter->exposures > 0 ? "true" : is_captures ? "false" : "writes_through_pointer";
  if (parameter->exposures > 0) note_copy(p, parameter->value.type);
  p->asks_about_writes |= parameter->exposures == 0 && !is_captures;
  buffer_add(&p->memory, to, "impel_parameter<%s, %s> %s_kept(%s_given); %s &%s = %s_kept.value; ", type, copies, name,
             name, type, name, name);
}

// A pointer to void is one of memcpy's or memset's, whose last parameter is the size.
static void guard_device_pointers(parser *p, symbol *const *parameters) {
  const c_type *type = p->at.function->function->type;
  bool takes_pointer = false;
  for (size_t i = type->member_count; i-- > 0;) {
    const expression *pointer = &parameters[i]->value;
    if (pointer->type->shape != SHAPE_POINTER) continue;
    takes_pointer = true;
    const char *bytes = pointer->type->target == void_type() ? parameters[type->member_count - 1]->value.code : NULL;
    p->checks.has_effects |= !p->guards && !pointer->type->target_is_const;
    if (p->guards)
      EMIT(p, "%s; ", handed_pointer(p, *pointer, bytes, pointer->type->target_is_const ? USE_READ : USE_WRITE));
  }
  if (takes_pointer) emit_stop(p);
}

// The library's function of the same name, with each argument converted as C's prototype says.
static void call_device_function(parser *p, symbol *const *parameters) {
  const pending_function *function = p->at.function->function;
  guard_device_pointers(p, parameters);
  const bool moves_bytes = strncmp(function->name, "mem", strlen("mem")) == 0;
  buffer arguments = {0};
  for (size_t i = 0; i < function->type->member_count; i++)
    buffer_add(&p->memory, &arguments, "%s%s", i > 0 ? ", " : "", parameters[i]->value.code);
  c_type *type = function->type->target;
  expression result = computed(
      p, type,
      CODE(p, "(%s)::%s%s(%s)", type->code, moves_bytes ? "impel_" : "", function->name, buffer_text(&arguments)));
  if (type->shape == SHAPE_POINTER) result.provenance = parameters[0]->value.provenance;
  EMIT(p, "return %s; ", returned_code(p, &result));
}

static void parse_function(parser *p, const pending_function *function) {
  const c_type *type = function->type;
  function_state *state = ARENA_NEW(&p->memory, function_state);
  state->function = function;
  p->at = (position){.token = function->body, .item = function->item, .scope = function->home, .function = state};
  const char *first_line = line_directive(p);
  open_scope(p);
  buffer head = {0};
  symbol **parameters = arena_take(&p->memory, type->member_count * sizeof(symbol *));
  for (size_t i = 0; i < type->member_count; i++) {
    const c_member *given = &type->members[i];
    const char *name = given->name ? given->name : "", *code = unique_name(p, name);
    parameters[i] = declare(p, name, SYMBOL_VALUE, computed(p, given->type, code));
    parameters[i]->is_volatile = given->is_volatile;
    buffer_add(&p->memory, &head, ", %s", parameter_declaration(p, parameters[i], i));
    if (wants_debug_info() && !is_passed_by_reference(given->type))
      buffer_add(&p->memory, &state->variables, "impel_keep(&%s); ", code);
  }
  check_device_has(p, type->target);
  if (function->body) {
    if (keeps_sites(p)) EMIT(p, "%s%s", marker(p, MARK_STACK, NULL), function->symbol->is_entry ? "" : site_keeper(p));
    const bool is_loop_body = function->symbol->is_entry && strcmp(p->subject->name, LOOP_BODY_NAME) == 0;
    const size_t first = p->checks.env != NULL;
    const bool is_effect_of_index =
        function->symbol->is_entry && returns_nothing(state) && type->member_count == first + 1 &&
        type->members[first].type->shape == SHAPE_INTEGER && type->members[first].type->size == sizeof(int64_t);
    region *stretch = is_loop_body || is_effect_of_index ? open_stretch(p, parameters[first]) : NULL;
    p->checks.has_stretch |= stretch != NULL;
    parse_statement(p);
    if (stretch) close_region(p, stretch);
    if (!returns_nothing(state)) EMIT(p, "return {}; ");
  } else {
    call_device_function(p, parameters);
  }
  for (size_t i = 0; i < type->member_count; i++)
    if (is_passed_by_reference(type->members[i].type)) bind_large_parameter(p, &state->variables, parameters[i]);
  buffer_add(&p->memory, &state->variables, "%s", enter_local_objects(p));
  buffer_add(&p->memory, &p->definitions, "%s%s %s %s(impel_thread &self%s) { %s%s}\n", first_line, function->linkage,
             passed_type(p, type->target), function->code_name, buffer_text(&head), buffer_text(&state->variables),
             buffer_text(&state->statements));
}

void parse_pending_functions(parser *p) {
  while (p->pending) {
    const pending_function *function = p->pending;
    p->pending = function->next;
    parse_function(p, function);
  }
}
