#include "translator/guards/provenance.h"

#include "translator/guards/hoisting.h"
#include "translator/guards/markers.h"
#include "translator/parser/access.h"

typedef struct flow {
  provenance *other;
  struct flow *next;
} flow;

enum { UNKNOWN = MAY_BE_UNKNOWN | MAY_BE_UNVERIFIED | MAY_BE_SHARED };

bool is_span(const parser *p, const c_type *type) {
  return type->shape == SHAPE_RECORD && type->home == &p->library && type->name &&
         (strcmp(type->name, "impel_span") == 0 || strcmp(type->name, "impel_writable_span") == 0);
}

static bool has_bounds(const parser *p, const c_type *type) {
  return p->guards && (type->shape == SHAPE_POINTER ? type->target->shape != SHAPE_FUNCTION : is_span(p, type));
}

static bool tracks(const parser *p, const c_type *type) { return p->at.function && has_bounds(p, type); }

static provenance *new_provenance(parser *p, const char *bounds, unsigned flags) {
  provenance *made = ARENA_NEW(&p->memory, provenance);
  *made = (provenance){.bounds = bounds, .flags = flags, .next = p->checks.provenances};
  return p->checks.provenances = made;
}

static const char *new_bounds(parser *p) {
  const char *name = unique_name(p, "bounds");
  buffer_add(&p->memory, &p->at.function->variables, "impel_bounds %s = {}; ", name);
  return name;
}

static provenance *new_holder(parser *p) { return new_provenance(p, new_bounds(p), 0); }

static void push(parser *p, flow **list, provenance *other) {
  flow *added = ARENA_NEW(&p->memory, flow);
  *added = (flow){other, *list};
  *list = added;
}

static void add_flow(parser *p, provenance *from, provenance *to) {
  push(p, &from->targets, to);
  push(p, &to->sources, from);
}

// ---- Making provenances

provenance *provenance_of_object(parser *p, symbol *object) {
  if (p->guards && !object->address_provenance)
    object->address_provenance = new_provenance(p, object_bounds(p, object), MAY_BE_UNVERIFIED);
  return object->address_provenance;
}

// Returns its number among the function's captured addresses, or -1 if there are too many.
static int captured_number(parser *p, size_t offset, const c_type *type) {
  check_state *checks = &p->checks;
  for (int k = 0; k < checks->captured_count; k++)
    if (checks->captured[k].offset == offset) return k;
  if (checks->captured_count == MAX_CAPTURED_ADDRESSES) return -1;
  checks->captured[checks->captured_count] = (captured_address){offset, .is_span = is_span(p, type)};
  return checks->captured_count++;
}

static provenance *provenance_of_field(parser *p, const c_member *member) {
  const char *key = CODE(p, "%p", (const void *)member);
  provenance *found = dictionary_get(&p->checks.fields, key);
  if (!found) dictionary_set(&p->memory, &p->checks.fields, key, found = new_provenance(p, NULL, UNKNOWN));
  return found;
}

provenance *provenance_of_member(parser *p, const c_member *member, const symbol *variable, size_t offset) {
  if (!tracks(p, member->type)) return NULL;
  const int number = variable && variable == p->checks.env ? captured_number(p, offset, member->type) : -1;
  if (number < 0) return provenance_of_field(p, member);
  provenance *captured = new_provenance(p, CODE(p, "impel_captured(self, %d)", number), MAY_BE_SHARED);
  captured->variable = variable;
  captured->capture = &p->checks.captured[number];
  return captured;
}

provenance *provenance_of_cast(parser *p, const expression *operand, const c_type *type) {
  if (tracks(p, type) && operand->is_constant && operand->integer == 0) return new_provenance(p, "impel_bounds{}", 0);
  if (has_bounds(p, type)) return operand->provenance;
  if (type->shape != SHAPE_VOID && type->kind != IMPEL_KIND_BOOL) note_stored(p, operand);
  return NULL;
}

static void attach(symbol *variable, provenance *holder) {
  variable->value.provenance = holder;
  holder->variable = variable;
}

// A pointer that is never set would let the compiler drop its guard.
void track_variable(parser *p, symbol *variable) {
  if (!tracks(p, variable->value.type) || variable->is_volatile) return;
  attach(variable, new_holder(p));
  buffer_add(&p->memory, &p->at.function->variables, "%s = {}; ", variable->value.code);
}

// ---- Flows

// Impel's own code checks its ranges as a whole, so the pointers that it keeps in memory need no more checks.
static const char *bounds_of(parser *p, const expression *value) {
  if (value->provenance && value->provenance->bounds) return marker(p, MARK_BOUNDS, value->provenance);
  return code_is_trusted(p) && !code_is_step(p) ? "impel_no_bounds()" : NULL;
}

static void flow_into(parser *p, const expression *value, const char *bounds, provenance *target) {
  if (!bounds) target->flags |= UNKNOWN;
  if (!value->provenance || !value->provenance->bounds) target->flags |= MAY_BE_SHARED;
  if (value->provenance && (value->provenance->bounds || !bounds)) add_flow(p, value->provenance, target);
}

static const char *kept_in(parser *p, const expression *value, provenance *holder) {
  const char *bounds = bounds_of(p, value);
  flow_into(p, value, bounds, holder);
  if (!bounds) return CODE(p, "impel_track(%s, (%s))", holder->bounds, value->code);
  return CODE(p, "impel_track(%s, (%s), %s)", holder->bounds, value->code, bounds);
}

expression with_bounds(parser *p, expression pointer) {
  if (!tracks(p, pointer.type) || (pointer.provenance && pointer.provenance->bounds) || code_is_trusted(p))
    return pointer;
  provenance *holder = new_holder(p);
  pointer.code = kept_in(p, &pointer, holder);
  pointer.provenance = holder;
  return pointer;
}

void note_stored(parser *p, const expression *value) {
  if (value->provenance && !(p->at.function && code_is_trusted(p))) value->provenance->flags |= IS_STORED;
}

const char *assigned_code(parser *p, const expression *target, const expression *value) {
  const symbol *variable = target->within;
  if (variable && target->provenance && target->provenance == variable->value.provenance &&
      target->type == variable->value.type)
    return kept_in(p, value, target->provenance);
  note_stored(p, value);
  return value->code;
}

provenance *provenance_of_choice(parser *p, expression *yes, expression *no) {
  if (!tracks(p, yes->type)) return NULL;
  provenance *holder = new_holder(p);
  yes->code = kept_in(p, yes, holder);
  no->code = kept_in(p, no, holder);
  return holder;
}

provenance *provenance_of_part(parser *p, const expression *whole) {
  if (!whole->provenance || is_span(p, whole->type)) return whole->provenance;
  provenance *part = new_provenance(p, whole->provenance->bounds, MAY_BE_UNVERIFIED);
  part->variable = whole->provenance->variable;
  add_flow(p, whole->provenance, part);
  return part;
}

// ---- Functions

const char *passed_type(parser *p, const c_type *type) {
  return has_bounds(p, type) ? CODE(p, "impel_bounded<%s>", type->code) : result_code(&p->memory, type);
}

c_type *passing_bounds(parser *p, c_type *function) {
  if (!p->guards) return function;
  buffer list = {0};
  for (const c_member *each = function->members; each && each < function->members + function->member_count; each++)
    buffer_add(&p->memory, &list, ", %s",
               has_bounds(p, each->type) ? passed_type(p, each->type) : parameter_code(&p->memory, each->type));
  function->code = CODE(p, "impel_signature<%s%s>", passed_type(p, function->target), buffer_text(&list));
  return function;
}

// The last one is the result's.
static provenance *provenance_of_parameter(parser *p, symbol *function, size_t index) {
  if (!function->passed)
    function->passed = arena_take(&p->memory, (function->value.type->member_count + 1) * sizeof(provenance *));
  if (!function->passed[index]) function->passed[index] = new_provenance(p, NULL, 0);
  return function->passed[index];
}

static provenance *provenance_of_result(parser *p, symbol *function) {
  return provenance_of_parameter(p, function, function->value.type->member_count);
}

const char *parameter_declaration(parser *p, symbol *parameter, size_t index) {
  symbol *function = p->at.function->function->symbol;
  const c_type *type = parameter->value.type;
  const char *name = parameter->value.code;
  if (index == 0 && p->subject->captures.text && function->is_entry) p->checks.env = parameter;
  if (!has_bounds(p, type))
    return CODE(p, "%s %s%s", parameter_code(&p->memory, type), name, is_passed_by_reference(type) ? "_given" : "");
  provenance *holder = provenance_of_parameter(p, function, index);
  holder->bounds = CODE(p, "%s_given.bounds", name);
  holder->is_loose = parameter->is_volatile;
  attach(parameter, holder);
  buffer_add(&p->memory, &p->at.function->variables, "%s %s = %s_given.value; ", type->code, name, name);
  return CODE(p, "%s %s_given", passed_type(p, type), name);
}

static const char *bounded_code(parser *p, const expression *value, provenance *target) {
  const char *bounds = bounds_of(p, value);
  flow_into(p, value, bounds, target);
  return bounds ? CODE(p, "{(%s), %s}", value->code, bounds) : value->code;
}

// A function that is called through a pointer may do anything with its arguments.
const char *passed_code(parser *p, const expression *callee, size_t index, const expression *argument) {
  if (!tracks(p, argument->type)) return argument->code;
  if (!names_function(callee))
    return bounded_code(p, argument, new_provenance(p, NULL, code_is_trusted(p) ? 0 : IS_STORED));
  provenance *parameter = provenance_of_parameter(p, callee->within, index);
  passed_pointer *passed = ARENA_NEW(&p->memory, passed_pointer);
  *passed = (passed_pointer){argument->formula, parameter->arguments};
  parameter->arguments = passed;
  return bounded_code(p, argument, parameter);
}

const char *returned_code(parser *p, const expression *value) {
  if (!tracks(p, value->type)) return value->code;
  return bounded_code(p, value, provenance_of_result(p, p->at.function->function->symbol));
}

expression call_result(parser *p, const expression *callee, expression result) {
  if (!tracks(p, result.type) || callee->takes_anything) return result;
  result.provenance = new_holder(p);
  result.code = CODE(p, "impel_unpack(%s, %s)", result.provenance->bounds, result.code);
  if (names_function(callee))
    add_flow(p, provenance_of_result(p, callee->within), result.provenance);
  else
    result.provenance->flags |= UNKNOWN;
  return result;
}

static void pass_anything(parser *p, symbol *function) {
  for (size_t i = 0; i < function->value.type->member_count; i++)
    provenance_of_parameter(p, function, i)->flags |= UNKNOWN;
}

void note_entry(parser *p, symbol *body) {
  body->is_entry = true;
  pass_anything(p, body);
}

// ---- Once all is read

static void spread(parser *p, unsigned flags, bool is_forward) {
  flow *pending = NULL;
  for (provenance *each = p->checks.provenances; each; each = each->next)
    if (each->flags & flags) push(p, &pending, each);
  while (pending) {
    const provenance *from = pending->other;
    pending = pending->next;
    for (const flow *link = is_forward ? from->targets : from->sources; link; link = link->next) {
      if (!(from->flags & flags & ~link->other->flags)) continue;
      link->other->flags |= from->flags & flags;
      push(p, &pending, link->other);
    }
  }
}

static bool is_loose(const parser *p, const provenance *holder) {
  const symbol *variable = holder->variable;
  if (!variable) return false;
  if (variable == p->checks.env) return !captures_are_fixed(p);
  return variable->addresses > 0 || variable->value.provenance->is_loose;
}

void settle_provenance(parser *p) {
  if (!p->guards) return;
  for (symbol *object = p->static_objects; object; object = object->next_listed) {
    if (object->value.type->shape != SHAPE_FUNCTION) continue;
    pass_anything(p, object);
    p->checks.entry_is_called |= object->is_entry;
    provenance_of_result(p, object)->flags |= IS_STORED;
  }
  for (provenance *each = p->checks.provenances; each; each = each->next) {
    each->is_loose = is_loose(p, each);
    if (each->is_loose) each->flags |= UNKNOWN | IS_STORED;
  }
  spread(p, UNKNOWN, true);
  spread(p, IS_FOLLOWED | IS_STORED, false);
  for (const provenance *each = p->checks.provenances; each; each = each->next) {
    p->checks.has_effects |= (each->flags & IS_WRITTEN) && (each->flags & MAY_BE_SHARED);
    p->checks.stores_objects |= (each->flags & (IS_STORED | UNKNOWN)) == (IS_STORED | MAY_BE_UNVERIFIED);
  }
}

const char *settled_bounds(const provenance *from) {
  return from && from->bounds && !from->is_loose ? from->bounds : "impel_unknown_bounds()";
}

lookup_kind lookup_for(const parser *p, const provenance *from) {
  if (from && !(from->flags & MAY_BE_UNKNOWN)) return LOOKUP_NONE;
  return p->checks.copy == COPY_QUICK ? LOOKUP_QUICK : p->checks.stores_objects ? LOOKUP_FULL : LOOKUP_ARRAYS;
}

typedef void address_visitor(parser *p, const c_member *member, const c_type *type, size_t offset, void *context);

// Visits the pointers and spans in an object, but for those in unions, which may hold anything.
static void visit_addresses(parser *p, const c_member *member, const c_type *type, size_t offset,
                            address_visitor *visit, void *context) {
  if (has_bounds(p, type)) {
    visit(p, member, type, offset, context);
  } else if (type->shape == SHAPE_ARRAY && !is_number(type->target)) {
    for (size_t i = 0; i < type->length; i++)
      visit_addresses(p, member, type->target, offset + i * type->target->size, visit, context);
  } else if (type->shape == SHAPE_RECORD && !type->is_union) {
    for (const c_member *part = type->members; part < type->members + type->member_count; part++)
      visit_addresses(p, part, part->type, offset + part->offset, visit, context);
  }
}

static void add_captured(parser *p, const c_member *member, const c_type *type, size_t offset, void *context) {
  (void)member;
  (void)context;
  captured_number(p, offset, type);
}

typedef struct parameter_visit {
  used_addresses *result;
  int index;
  const provenance *whole;
} parameter_visit;

static void add_followed(parser *p, const c_member *member, const c_type *type, size_t offset, void *context) {
  const parameter_visit *parameter = context;
  used_addresses *to = parameter->result;
  const provenance *found = member ? provenance_of_field(p, member) : parameter->whole;
  if (!(found->flags & IS_FOLLOWED) || to->followed_count == MAX_FOLLOWED_FIELDS) return;
  to->followed[to->followed_count++] = (followed_field){parameter->index, offset, is_span(p, type)};
}

void describe_addresses(parser *p, const symbol *body, used_addresses *to) {
  if (!p->checks.uses_guards) return;
  const c_type *type = body->value.type;
  const size_t first = p->subject->captures.text != NULL;
  // A lookup tries the captured arrays first.
  if (first && p->checks.looks_up) visit_addresses(p, NULL, type->members[0].type, 0, add_captured, NULL);
  to->captured_count = p->checks.captured_count;
  memcpy(to->captured, p->checks.captured, sizeof to->captured);
  for (size_t i = first; i < type->member_count; i++)
    visit_addresses(p, NULL, type->members[i].type, 0, add_followed,
                    &(parameter_visit){to, (int)(i - first), body->passed[i]});
}
