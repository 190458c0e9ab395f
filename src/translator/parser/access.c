#include "translator/parser/access.h"

typedef enum caution { TRUSTS, STEPS_ASIDE, GUARDS } caution;

// The way to an lvalue: a pointer, and members of what it points to.
typedef struct route {
  const char *pointer, *members;
  c_type *whole;
  size_t offset, bytes; // of the part that is touched
  caution caution;
  bool is_span_element;
  const symbol *bounds; // the variable that the pointer must stay in, if that is known
} route;

static caution caution_for(parser *p, const expression *pointer) {
  if (!p->at.function) return TRUSTS;
  if (!p->guards && (!p->at.function->may_have_stopped || pointer->is_span_element)) return TRUSTS;
  p->can_fault |= p->guards;
  p->steps_aside |= !p->guards;
  return p->guards ? GUARDS : STEPS_ASIDE;
}

static const char *followed(parser *p, const route *way, pointer_use use) {
  if (way->caution == TRUSTS) return way->pointer;
  const char *part = CODE(p, "%zu, %zu", way->offset, way->bytes);
  const char *pointer = CODE(p, "(%s *)(%s)", way->whole->code, way->pointer);
  if (way->caution == STEPS_ASIDE) return CODE(p, "impel_follow<can_fault, %s>(self, %s)", part, pointer);
  if (!way->bounds) return CODE(p, "impel_guarded<%d, %s>(self, %s)", use, part, pointer);
  return CODE(p, "impel_guarded<%d, %s>(self, %s, %s)", use, part, pointer, object_code(p, way->bounds, "nullptr"));
}

const char *untouched_code(parser *p, const expression *object) {
  return object->route ? CODE(p, "(*(%s))%s", object->route->pointer, object->route->members) : object->code;
}

bool is_in_span_element(const expression *object) { return object->route && object->route->is_span_element; }

static const char *touched_code(parser *p, const expression *object, pointer_use use) {
  const route *way = object->route;
  const c_type *type = object->type;
  if (!way || type->shape == SHAPE_ARRAY || type->shape == SHAPE_VOID) return untouched_code(p, object);
  const char *pointer = followed(p, way, use);
  if (!object->is_volatile) return CODE(p, "(*(%s))%s", pointer, way->members);
  if (way->caution == GUARDS && use == USE_READ) pointer = CODE(p, "impel_watched(self, %s)", pointer);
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

static route route_from(parser *p, const expression *pointer) {
  c_type *target = pointer->type->target;
  return (route){pointer->code,       "", target, 0, target->size, caution_for(p, pointer), pointer->is_span_element,
                 pointer->points_into};
}

expression pointed_to(parser *p, expression pointer) {
  c_type *type = pointer.type->target;
  if (type->shape == SHAPE_FUNCTION) return (expression){.type = type, .code = CODE(p, "(*(%s))", pointer.code)};
  const expression object = {
      .type = type, .within = pointer.points_into, .is_volatile = pointer.type->target_is_volatile};
  return by_route(p, object, route_from(p, &pointer));
}

static route route_to_variable(parser *p, const char *code, c_type *type) {
  return (route){CODE(p, "&%s", code), "", type, .caution = TRUSTS};
}

expression named(parser *p, symbol *variable) {
  expression object = variable->value;
  object.within = variable;
  object.is_volatile = variable->is_volatile && !variable->is_static;
  return object.is_volatile ? by_route(p, object, route_to_variable(p, object.code, object.type)) : object;
}

expression narrowed(parser *p, expression object, const c_type *record, const c_member *member) {
  const char *name = member_code(p, record, member);
  object.is_volatile |= member->is_volatile;
  const bool needs_route = object.is_volatile && object.within && !object.within->is_static;
  if (!object.route && !needs_route) {
    object.code = CODE(p, "%s.%s", object.code, name);
    return object;
  }
  route way = object.route ? *object.route : route_to_variable(p, object.code, (c_type *)record);
  way.members = CODE(p, "%s.%s", way.members, name);
  // Which bytes around a bit-field are touched is the compiler's choice.
  if (!member->is_bit_field) {
    way.offset += member->offset;
    way.bytes = member->type->size;
  }
  return by_route(p, object, way);
}

const char *handed_pointer(parser *p, expression pointer, const char *bytes, pointer_use use) {
  const route way = route_from(p, &pointer);
  if (!bytes) return followed(p, &way, use);
  return CODE(p, "impel_guarded_bytes(self, %s, %s, %d)", way.pointer, bytes, use);
}

const char *called_code(parser *p, const expression *callee) {
  if (names_function(callee)) return callee->code;
  switch (caution_for(p, callee)) {
  case STEPS_ASIDE: return CODE(p, "impel_follow_function<can_fault>(self, %s)", callee->code);
  case GUARDS: return CODE(p, "impel_guarded_function<is_function>(self, %s)", callee->code);
  default: return callee->code;
  }
}
