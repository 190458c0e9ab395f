#include "translator/guards/markers.h"
#include "translator/parser/access.h"

symbol *unnamed_object(parser *p, expression object, bool is_static) {
  symbol *made = ARENA_NEW(&p->memory, symbol);
  *made = (symbol){.kind = SYMBOL_VALUE, .value = object, .is_static = is_static};
  return made;
}

static bool is_function(const symbol *object) { return object->value.type->shape == SHAPE_FUNCTION; }

void note_address_taken(parser *p, symbol *object) {
  object->exposures++;
  object->addresses++;
  if (object->is_listed) return;
  symbol **list = object->is_static || is_function(object) ? &p->static_objects : &p->local_objects;
  p->checks.points_to_functions |= is_function(object);
  p->checks.has_local_arrays |= list == &p->local_objects && is_aggregate(object->value.type);
  object->is_listed = true;
  object->next_listed = *list;
  *list = object;
}

// The number of a constant is negative.
const char *object_bounds(parser *p, const symbol *object) {
  const int number = ++p->checks.label_count;
  const char *kind = object->is_static ? "constant" : "local variable";
  if (number == p->checks.wanted_label)
    p->checks.label = object->name ? CODE(p, "the %s `%s`", kind, object->name) : "a literal";
  return CODE(p, "impel_bounds{&%s, sizeof(%s), %d}", object->value.code, object->value.code,
              object->is_static ? -number : number);
}

const char *enter_local_objects(parser *p) {
  buffer code = {0};
  for (const symbol *object = p->local_objects; object; object = object->next_listed) {
    p->at.function->function->symbol->frame_bytes += object->value.type->size;
    if (p->guards) buffer_add(&p->memory, &code, "%s", marker(p, MARK_LOCAL, object));
  }
  p->local_objects = NULL;
  return buffer_text(&code);
}

static bool may_be_stored(const symbol *object) {
  return object->address_provenance && (object->address_provenance->flags & IS_STORED);
}

// A listed variable cannot stay in registers.
const char *listing_code(parser *p, const symbol *object) {
  if (!p->checks.looks_up || p->checks.copy == COPY_QUICK || !may_be_stored(object)) return "";
  return CODE(p, "const impel_local %s(self, %s); ", unique_name(p, "local"), object->address_provenance->bounds);
}

const char *static_objects(parser *p) {
  buffer constants = {0}, functions = {0};
  const char *last = "nullptr";
  for (const symbol *object = p->static_objects; object; object = object->next_listed) {
    if (is_function(object)) {
      buffer_add(&p->memory, &functions, "code == (const void *)%s || ", object->value.code);
    } else if (p->checks.looks_up && may_be_stored(object)) {
      const char *name = unique_name(p, "constant");
      buffer_add(&p->memory, &constants, "__device__ const impel_object %s = {%s, %s};\n", name,
                 object->address_provenance->bounds, last);
      last = CODE(p, "&%s", name);
    }
  }
  return CODE(p,
              "%sconstexpr const impel_object *constants = %s;\n"
              "static __forceinline__ bool is_function(const void *code) { return %sfalse; }\n",
              buffer_text(&constants), last, buffer_text(&functions));
}
