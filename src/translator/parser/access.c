#include "translator/parser/access.h"

#include "translator/guards/hoisting.h"
#include "translator/guards/markers.h"
#include "translator/parser/operators.h"

// The way to an lvalue: a pointer, and members of what it points to.
typedef struct route {
  const char *pointer, *members;
  c_type *whole;
  memory_access model; // of the part that is touched
  bool is_in_variable; // the pointer was just taken from one
  bool is_variable;    // it only serves to make a variable volatile
} route;

static bool starts_with(const char *name, const char *prefix) { return strncmp(name, prefix, strlen(prefix)) == 0; }

bool code_is_step(const parser *p) {
  const char *suffix = strstr(p->at.function->function->name, "_impel_step");
  return suffix && strcmp(suffix, "_impel_step") == 0;
}

// The draws of random numbers get a pointer from the user.
bool code_is_trusted(const parser *p) {
  const char *name = p->at.function->function->name;
  return p->at.item->origin ? code_is_step(p) : starts_with(name, "impel_") && !starts_with(name, "impel_next_");
}

// ---- Accesses

static memory_access access_by(parser *p, access_kind kind, const expression *address) {
  function_state *function = p->at.function;
  if (!function) return (memory_access){0};
  const memory_access access = {kind,
                                .pointer = address->formula,
                                .provenance = address->provenance,
                                .span = address->span_access,
                                .is_guarded = p->guards && !code_is_trusted(p),
                                .may_have_stopped = function->may_have_stopped,
                                .region = p->checks.region,
                                .branch_depth = p->checks.branch_depth};
  function->may_have_stopped |= access.is_guarded;
  return access;
}

static memory_access *kept_access(parser *p, memory_access model, pointer_use use) {
  memory_access *kept = ARENA_NEW(&p->memory, memory_access);
  *kept = model;
  kept->use = use;
  return kept;
}

// A thread that waits on memory gives up once another has met a fault.
static const char *watched(parser *p, const char *pointer) {
  p->checks.uses_guards = p->checks.has_effects = true;
  return CODE(p, "impel_watched(self, %s)", pointer);
}

static void note_write(parser *p, const route *way) {
  if (way->model.provenance)
    way->model.provenance->flags |= IS_WRITTEN;
  else if (!way->is_variable && !way->is_in_variable)
    p->checks.has_effects = true;
}

static const char *followed(parser *p, const route *way, pointer_use use) {
  if (use != USE_READ) note_write(p, way);
  if (!way->model.is_guarded && !way->model.may_have_stopped) return way->pointer;
  const char *code =
      CODE(p, "%s(%s *)(%s))", marker(p, MARK_ACCESS, kept_access(p, way->model, use)), way->whole->code, way->pointer);
  return way->model.is_guarded && use == USE_ATOMIC ? watched(p, code) : code;
}

void note_followed(parser *p, memory_access *access) {
  (void)p;
  if (access->span && access->use == USE_READ) access->span->is_read = true;
  if (access->is_guarded && access->provenance) access->provenance->flags |= IS_FOLLOWED;
}

// The host has checked the memory of a captured span.
bool needs_guard(const memory_access *access) {
  const bool is_in_span = access->span || access->kind == ACCESS_SPAN_INDEX || access->kind == ACCESS_WHOLE_SPAN;
  return access->is_guarded && !access->is_plainly_inside &&
         (!is_in_span || !access->provenance || (access->provenance->flags & MAY_BE_UNVERIFIED));
}

void settle_access(parser *p, memory_access *access) {
  if (access->is_settled) return;
  access->is_settled = true;
  const bool is_plain = access->kind == ACCESS_OBJECT && !access->span;
  access->is_plainly_inside = is_plain && access->is_guarded && is_plainly_inside(access);
  p->checks.has_checks |= access->kind == ACCESS_SPAN_INDEX || needs_guard(access);
  if (needs_guard(access)) {
    p->checks.uses_guards = true;
    p->checks.looks_up |= lookup_for(p, access->provenance) != LOOKUP_NONE;
  }
  if (access->kind == ACCESS_SPAN_INDEX || (is_plain && needs_guard(access))) hoist(p, access);
  p->checks.has_loose_guards |= needs_guard(access) && !access->is_stretch_indexed;
}

bool access_is_proven(const memory_access *access) {
  if (access->span) access = access->span;
  return access->is_plainly_inside || (access->prover && access->prover->is_proven);
}

const char *access_code(parser *p, const memory_access *access) {
  if (access_is_proven(access)) return "(";
  if (!needs_guard(access))
    return access->kind == ACCESS_OBJECT && access->may_have_stopped && p->can_fault
               ? CODE(p, "impel_follow<%zu, %zu>(self, ", access->offset, access->bytes)
               : "(";
  const char *form = access->kind == ACCESS_BYTES ? "_bytes" : access->kind == ACCESS_WHOLE_SPAN ? "_span" : "";
  const char *part = access->kind == ACCESS_OBJECT ? CODE(p, ", %zu, %zu", access->offset, access->bytes) : "";
  return CODE(p, "impel_guarded%s<%d, %d%s>(self, %s, ", form, lookup_for(p, access->provenance), access->use, part,
              settled_bounds(access->provenance));
}

// ---- Lvalues

const char *untouched_code(parser *p, const expression *object) {
  return object->route ? CODE(p, "(*(%s))%s", object->route->pointer, object->route->members) : object->code;
}

memory_access *span_access_of(const expression *object) { return object->route ? object->route->model.span : NULL; }

static const char *touched_code(parser *p, const expression *object, pointer_use use) {
  const route *way = object->route;
  const c_type *type = object->type;
  if (!way || type->shape == SHAPE_ARRAY || type->shape == SHAPE_VOID) return untouched_code(p, object);
  const char *pointer = followed(p, way, use);
  if (!object->is_volatile) return CODE(p, "(*(%s))%s", pointer, way->members);
  if (way->model.is_guarded && use == USE_READ) pointer = watched(p, pointer);
  if (type->shape != SHAPE_RECORD) return CODE(p, "(*(%s volatile *)(%s))%s", way->whole->code, pointer, way->members);
  // C++ cannot copy a volatile struct.
  return CODE(p, "impel_volatile<%s>{&(*(%s))%s}%s", type->code, pointer, way->members,
              use == USE_READ ? ".read()" : "");
}

const char *written_code(parser *p, const expression *object) { return touched_code(p, object, USE_WRITE); }

static expression by_route(parser *p, expression object, route way) {
  route *kept = ARENA_NEW(&p->memory, route);
  *kept = way;
  object.route = kept;
  object.code = touched_code(p, &object, USE_READ);
  return object;
}

static route route_from(parser *p, expression pointer) {
  pointer = with_bounds(p, pointer);
  route way = {pointer.code, "", pointer.type->target, .model = access_by(p, ACCESS_OBJECT, &pointer)};
  way.is_in_variable = pointer.points_into != NULL;
  way.model.bytes = way.whole->size;
  way.model.alignment = way.whole->alignment ? way.whole->alignment : 1;
  return way;
}

expression pointed_to(parser *p, expression pointer) {
  c_type *type = pointer.type->target;
  if (type->shape == SHAPE_FUNCTION) return (expression){.type = type, .code = CODE(p, "(*(%s))", pointer.code)};
  const expression object = {
      .type = type, .within = pointer.points_into, .is_volatile = pointer.type->target_is_volatile};
  return by_route(p, object, route_from(p, pointer));
}

static route route_to_variable(parser *p, const char *code, c_type *type) {
  return (route){CODE(p, "&%s", code), "", type, .is_variable = true};
}

expression named(parser *p, symbol *variable) {
  if (variable->alias) return *variable->alias;
  expression object = variable->value;
  object.within = variable;
  object.is_volatile = variable->is_volatile && !variable->is_static;
  object.formula = variable_formula(p, variable);
  return object.is_volatile ? by_route(p, object, route_to_variable(p, object.code, object.type)) : object;
}

expression narrowed(parser *p, expression object, const c_type *record, const c_member *member) {
  const char *name = member_code(p, record, member);
  provenance *of_span = is_number(member->type) ? NULL : object.provenance; // its address is a member of a member
  object.is_volatile |= member->is_volatile;
  const bool needs_route = object.is_volatile && object.within && !object.within->is_static;
  if (!object.route && !needs_route) {
    object.code = CODE(p, "%s.%s", object.code, name);
    formula *part = member_formula(p, object.formula, member, &object);
    const bool has_place = part && !part->is_in_union;
    object.provenance = of_span ? of_span
                                : provenance_of_member(p, member, has_place ? part->variable : NULL,
                                                       has_place ? (size_t)part->value : 0);
    if (part) part->provenance = object.provenance;
    object.formula = part;
    return object;
  }
  route way = object.route ? *object.route : route_to_variable(p, object.code, (c_type *)record);
  way.members = CODE(p, "%s.%s", way.members, name);
  // Which bytes around a bit-field are touched is the compiler's choice.
  if (!member->is_bit_field) {
    way.model.offset += member->offset;
    way.model.bytes = member->type->size;
  }
  object.formula = NULL;
  object.provenance = of_span ? of_span : provenance_of_member(p, member, NULL, 0);
  return by_route(p, object, way);
}

void locate_object(parser *p, const expression *object, expression *address) {
  const route *way = object->route;
  if (way && !way->is_variable) {
    address->provenance = way->model.provenance;
    address->formula = moved_formula(p, way->model.pointer, way->model.offset);
  } else if (object->within && !names_function(object)) {
    address->provenance = provenance_of_object(p, object->within);
    address->formula = way ? NULL : address_formula(p, object);
  }
}

// ---- What is handed to other code

const char *handed_pointer(parser *p, expression pointer, const char *bytes, pointer_use use) {
  route way = route_from(p, pointer);
  if (!bytes) return followed(p, &way, use);
  way.model.kind = ACCESS_BYTES;
  if (use != USE_READ) note_write(p, &way);
  return CODE(p, "%s%s, %s)", marker(p, MARK_ACCESS, kept_access(p, way.model, use)), way.pointer, bytes);
}

const char *handed_span(parser *p, expression span) {
  const memory_access model = access_by(p, ACCESS_WHOLE_SPAN, &span);
  return CODE(p, "%s(%s))", marker(p, MARK_ACCESS, kept_access(p, model, USE_READ)), span.code);
}

expression span_element(parser *p, expression span, expression index, expression element, expression site) {
  if (!p->at.function) refuse(p, "gives a static an initialiser that is not constant.");
  span = with_bounds(p, span);
  const size_t size = element.is_constant ? element.integer >> CHAR_BIT : 0;
  expression pointer = {.type = pointer_type(&p->memory, void_type(), false), .provenance = span.provenance};
  if (size > 0) pointer.formula = offset_formula(p, span.formula, formula_of(p, &index), (int64_t)size);
  memory_access *access = kept_access(p, access_by(p, ACCESS_SPAN_INDEX, &pointer), USE_READ);
  access->element = element.code;
  access->bytes = size;
  access->alignment = 1;
  p->at.function->may_have_stopped = true;
  pointer.span_access = access;
  pointer.code = CODE(p, "impel_span_at<%s>(self, %s, %s, %s, %s)", marker(p, MARK_SPAN, access), span.code, index.code,
                      element.code, site.code);
  return pointer;
}

expression axis_index(parser *p, expression axes, expression index, int axis, int index_count, expression site) {
  if (!p->at.function) refuse(p, "gives a static an initialiser that is not constant.");
  const formula *value = formula_of(p, &index);
  memory_access *access = ARENA_NEW(&p->memory, memory_access);
  *access = (memory_access){ACCESS_SPAN_INDEX,
                            .bytes = 1,
                            .pointer = offset_formula(p, axes.formula, value, 1),
                            .element = CODE(p, "impel_axis<%d, %d>{}", axis, index_count),
                            .region = p->checks.region,
                            .branch_depth = p->checks.branch_depth};
  p->at.function->may_have_stopped = true;
  const char *code = CODE(p, "impel_axis_at<%s>(self, %s, %s, %s, %s)", marker(p, MARK_SPAN, access), axes.code,
                          index.code, access->element, site.code);
  return (expression){.type = index.type, .code = code, .formula = value};
}

const char *called_code(parser *p, const expression *callee) {
  if (names_function(callee) || !p->at.function) return callee->code;
  if (p->guards && !code_is_trusted(p)) {
    p->checks.uses_guards = true;
    return CODE(p, "impel_guarded_function<is_function>(self, %s)", callee->code);
  }
  if (!p->at.function->may_have_stopped) return callee->code;
  return CODE(p, "%s(%s)", marker(p, MARK_STATEMENT, "impel_step_aside{self}"), callee->code);
}
