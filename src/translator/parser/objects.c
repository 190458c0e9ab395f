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
  object->is_listed = true;
  object->next_listed = *list;
  *list = object;
}

const char *object_code(parser *p, const symbol *object, const char *next) {
  const char *kind = object->is_static ? "constant" : "local variable";
  const char *title = object->name ? CODE(p, "the %s `%s`", kind, object->name) : "a literal";
  return CODE(p, "{&%s, sizeof(%s), %s, %s, %s}", object->value.code, object->value.code,
              object->is_static ? "true" : "false", quoted(p, title, strlen(title)), next);
}

const char *enter_local_objects(parser *p) {
  buffer code = {0};
  for (const symbol *object = p->local_objects; p->guards && object; object = object->next_listed)
    if (object->addresses > 0)
      buffer_add(&p->memory, &code, "const impel_local %s(self, %s); ", unique_name(p, "local"),
                 object_code(p, object, "nullptr"));
  p->local_objects = NULL;
  return buffer_text(&code);
}

const char *static_objects(parser *p) {
  buffer constants = {0}, functions = {0};
  const char *last = "nullptr";
  for (const symbol *object = p->static_objects; object; object = object->next_listed) {
    if (is_function(object)) {
      buffer_add(&p->memory, &functions, "code == (const void *)%s || ", object->value.code);
    } else if (object->addresses > 0) {
      const char *name = unique_name(p, "constant");
      buffer_add(&p->memory, &constants, "__device__ const impel_object %s = %s;\n", name,
                 object_code(p, object, last));
      last = CODE(p, "&%s", name);
      p->can_fault = true; // so that the kernel has a report, in which it tells later ones about its constants
    }
  }
  return CODE(p,
              "%s__device__ const impel_object constants = {.next = %s};\n"
              "static __forceinline__ bool is_function(const void *code) { return %sfalse; }\n",
              buffer_text(&constants), last, buffer_text(&functions));
}
