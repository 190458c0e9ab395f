// Calls. C leaves the order of their arguments to the compiler, so where it can matter, the host's is spelled out.
#include "translator/guards/hoisting.h"
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

typedef struct argument {
  expression value;
  bool has_effects;
} argument;

typedef struct argument_list {
  argument *items;
  size_t count, capacity;
  bool has_effects;
} argument_list;

static bool calls(const expression *callee, const char *prefix) {
  return callee->within && callee->within->name && strncmp(callee->within->name, prefix, strlen(prefix)) == 0;
}

static argument_list parse_arguments(parser *p, const char *end) {
  argument_list list = {0};
  while (!take(p, end)) {
    if (list.count > 0) expect(p, ",");
    const int effects_before = p->effects_read;
    expression value = parse_assignment(p);
    if (value.type->shape != SHAPE_RECORD) value = value_of(p, value);
    list.items = arena_reserve(&p->memory, list.items, &list.capacity, list.count + 1, sizeof *list.items);
    list.items[list.count++] = (argument){value, p->effects_read != effects_before};
    list.has_effects |= p->effects_read != effects_before;
  }
  return list;
}

// Evaluates a value into a variable, and keeps what is known about it.
static expression evaluated(parser *p, expression value, buffer *assignments) {
  const char *assignment;
  value.code = stored(p, computed(p, value.type, value.code), &assignment).code;
  buffer_add(&p->memory, assignments, "%s, ", assignment);
  return value;
}

// Compilers find a struct in its turn, but copy it only when all arguments are known.
static const char *evaluate_in_order(parser *p, argument_list *list) {
  buffer assignments = {0};
  for (size_t k = 0; k < list->count && list->has_effects && p->at.function; k++) {
    argument *one = &list->items[has_fact(p, IMPEL_FACT_LAST_ARGUMENT_FIRST) ? list->count - 1 - k : k];
    const bool is_record = one->value.type->shape == SHAPE_RECORD;
    if (is_record && one->value.route)
      one->value = dereferenced(p, evaluated(p, address_of(p, one->value), &assignments));
    else if (is_record ? one->has_effects : !one->value.is_constant)
      one->value = evaluated(p, value_of(p, one->value), &assignments);
  }
  return buffer_text(&assignments);
}

static bool is_writable_pointer(const c_type *type) { return type->shape == SHAPE_POINTER && !type->target_is_const; }

static const char *argument_code(parser *p, const expression *callee, expression *given, c_type *type, size_t index) {
  expression value = *given = converted(p, *given, type);
  if (callee->is_device_function && is_writable_pointer(type) && !value.points_into) p->writes_through_pointer = true;
  if (p->at.function && index == 0 && calls(callee, "impel_local_elements")) value.code = handed_span(p, value);
  return passed_code(p, callee, index, &value);
}

// The types of these arguments pick a template's instance, so they must be C's exactly. Each template writes through
// the typed pointers that it gets, but for printf, which alone knows what it reads.
static const char *template_argument_code(parser *p, const expression *callee, expression value, size_t index) {
  value = value_of(p, value);
  check_device_has(p, value.type);
  if (is_half(value.type)) value = converted(p, value, promoted_type(value.type));
  if (value.type->shape == SHAPE_RECORD || is_complex(value.type))
    refuse(p, "passes a struct or a complex number to `%s`. Pass its parts.", callee->within->name);
  const c_type *number = value.type->shape == SHAPE_POINTER ? value.type->target : value.type;
  if (number->shape == SHAPE_INTEGER && number->size > sizeof(long) && !calls(callee, "printf"))
    refuse(p, "passes an `__int128` to `%s`, which takes up to 64 bits on a GPU.", callee->within->name);
  if (calls(callee, "printf")) note_stored(p, &value);
  if (value.type->shape != SHAPE_POINTER || value.type->target == void_type() || calls(callee, "printf"))
    return CODE(p, "(%s)(%s)", value.type->code, value.code);
  if (is_under_aligned(value.type->target) && !p->distrusts_alignment)
    refuse(p, "hands an atomic or a built-in function a pointer that may be misaligned. Use an aligned number.");
  value.type = pointer_type(&p->memory, natural_type(value.type->target), false);
  p->writes_through_pointer |= !value.points_into;
  return CODE(p, "(%s)(%s)", value.type->code,
              handed_pointer(p, value, NULL, index == 0 && calls(callee, "impel_device_") ? USE_ATOMIC : USE_WRITE));
}

// Whether printf gets any pointer but a literal format.
static bool may_print_string(const argument_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    const expression *value = &list->items[i].value;
    const bool is_literal = value->points_into && value->points_into->is_static && !value->points_into->name;
    if (value->type->shape == SHAPE_POINTER && (i > 0 || !is_literal)) return true;
  }
  return false;
}

static const char *printf_code(parser *p, const argument_list *list) {
  p->checks.has_effects = true;
  if (!p->guards || !may_print_string(list)) return "impel_printf";
  p->checks.uses_guards = p->checks.looks_up = true;
  return "impel_guarded_printf";
}

// The parser itself does what impel_at and impel_read_only call, so that it can follow the span.
static expression span_call(parser *p, const expression *callee, argument_list *list) {
  const bool is_element = calls(callee, "impel_span_element");
  if (list->count != (is_element ? 4 : 1) || !is_span(p, list->items[0].value.type)) refuse_syntax(p);
  const char *before = is_element ? evaluate_in_order(p, list) : "";
  expression result = value_of(p, list->items[0].value);
  if (is_element) {
    c_type *word = number_type(IMPEL_KIND_UINT64);
    result = span_element(p, result, converted(p, list->items[1].value, number_type(IMPEL_KIND_INT64)),
                          converted(p, list->items[2].value, word), converted(p, list->items[3].value, word));
  } else if (result.type != callee->type->target) {
    result.type = callee->type->target;
    result.code = CODE(p, "impel_as<%s>(%s)", result.type->code, result.code);
  }
  result.code = CODE(p, "(%s%s)", before, result.code);
  result.call = NULL;
  return result;
}

static expression axis_call(parser *p, argument_list *list) {
  enum { AXES, INDEX, AXIS, INDEX_COUNT, SITE, ARGUMENT_COUNT };
  if (list->count != ARGUMENT_COUNT || list->items[AXES].value.type->shape != SHAPE_RECORD) refuse_syntax(p);
  const char *before = evaluate_in_order(p, list);
  expression result = axis_index(p, value_of(p, list->items[AXES].value),
                                 converted(p, list->items[INDEX].value, number_type(IMPEL_KIND_INT64)),
                                 (int)list->items[AXIS].value.integer, (int)list->items[INDEX_COUNT].value.integer,
                                 converted(p, list->items[SITE].value, number_type(IMPEL_KIND_UINT64)));
  result.code = CODE(p, "(%s%s)", before, result.code);
  return result;
}

static bool makes_part_of_argument(const expression *callee) {
  return calls(callee, "impel_span_part") || calls(callee, "impel_writable_part") || calls(callee, "impel_array_part");
}

// The library changes nothing but through the pointers that it is given.
static bool may_have_effects(const expression *callee, const c_type *function) {
  if (!callee->is_in_library) return true;
  if (callee->takes_anything) return !calls(callee, "__builtin_is");
  for (size_t i = 0; i < function->member_count; i++)
    if (is_writable_pointer(function->members[i].type)) return true;
  return false;
}

// Every function takes the state of its thread first, but of the prelude's only printf.
expression parse_call(parser *p, expression callee, const char *end) {
  const c_type *function = callee.type->shape == SHAPE_POINTER ? callee.type->target : callee.type;
  if (function->shape != SHAPE_FUNCTION) refuse_syntax(p);
  if (p->at.initialises_static) refuse(p, "calls a function in the initialiser of a static. Write its value.");
  argument_list list = parse_arguments(p, end);
  if (callee.takes_anything && calls(&callee, "impel_span_axis")) return axis_call(p, &list);
  if (callee.takes_anything && (calls(&callee, "impel_span_") || calls(&callee, "impel_same_span")))
    return span_call(p, &callee, &list);
  const char *name =
      callee.takes_anything && calls(&callee, "printf") ? printf_code(p, &list) : called_code(p, &callee);
  note_call(p, &callee);
  if (!callee.is_in_library || !(calls(&callee, "impel_rsqrtf") || calls(&callee, "rsqrtf"))) note_heavy_code(p);
  p->writes_through_pointer |= !names_function(&callee);
  if (!callee.takes_anything && list.count != function->member_count)
    refuse(p, "calls a function with other arguments than its shared declaration lists. Give it a prototype.");

  call_parts *parts = ARENA_NEW(&p->memory, call_parts);
  parts->arguments = list.count > 1 || !callee.is_in_library ? evaluate_in_order(p, &list) : "";
  buffer arguments = {0};
  if (!callee.takes_anything || calls(&callee, "printf")) buffer_add(&p->memory, &arguments, "self");
  for (size_t i = 0; i < list.count; i++) {
    expression *value = &list.items[i].value;
    const char *code = callee.takes_anything ? template_argument_code(p, &callee, *value, i)
                                             : argument_code(p, &callee, value, function->members[i].type, i);
    buffer_add(&p->memory, &arguments, "%s%s", arguments.length > 0 ? ", " : "", code);
  }
  const char *invocation =
      CODE(p, "%s(%s)%s", name, buffer_text(&arguments), is_copied_by_loop(function->target) ? ".get()" : "");

  if (p->at.function) p->at.function->may_have_stopped = true;
  expression result = call_result(p, &callee, computed(p, function->target, invocation));
  parts->invocation = result.code;
  if (*parts->arguments) result.code = CODE(p, "(%s%s)", parts->arguments, parts->invocation);
  if (list.count > 0 && makes_part_of_argument(&callee))
    result.provenance = provenance_of_part(p, &list.items[0].value);
  if (may_have_effects(&callee, function)) {
    p->effects_read++;
    result.call = parts;
  }
  return result;
}
