#include "translator/loops/loop_function.h"

#include "core/types.h"
#include "translator/loops/loop_body.h"
#include "translator/loops/loop_name.h"
#include "translator/support/arena.h"

#include <stdlib.h>
#include <string.h>

// Each loop has a unit of its own, whose list of declarations goes on into that of its file. So all loops can have one
// name, and the file's unit does not change.
typedef struct made_loop {
  arena memory;
  impel_unit unit;
  impel_declaration function, totals;
  impel_member indices[IMPEL_MAX_INDICES];

  // Only while it is made.
  const impel_for_source *source;
  const impel_site *site;
  uint32_t facts;
} made_loop;

#define WRITE(loop, to, ...) buffer_add(&(loop)->memory, to, __VA_ARGS__)

// A pointer has no type here, so that the captures can be read even if what it points to is not shared.
static const char *captures_text(made_loop *loop) {
  static const char *const types[] = {
      [impel_listed_as_pointer] = "void *",
      [impel_listed_as_in] = "impel_span",
      [impel_listed_as_inout] = "impel_writable_span",
      [impel_listed_as_appended] = "struct { impel_writable_span room, counter; size_t count; }",
      [impel_listed_as_max] = NULL,
  };
  buffer fields = {0};
  for (int k = 0; k < loop->source->listed_count; k++) {
    const impel_listed *entry = &loop->source->listed[k];
    if (types[entry->role])
      WRITE(loop, &fields, "%s %s;", types[entry->role], entry->name);
    else
      WRITE(loop, &fields, "__typeof__(%s) %s;", entry->type, entry->name);
  }
  return fields.data;
}

static int appended_before(const impel_for_source *source, const impel_listed *entry) {
  int count = 0;
  while (entry > source->listed) count += (--entry)->role == impel_listed_as_appended;
  return count;
}

static void write_copy(made_loop *loop, buffer *to, const impel_listed *entry) {
  const char *name = entry->name, *type = entry->type;
  switch (entry->role) {
  case impel_listed_as_nothing: break;
  case impel_listed_as_value: WRITE(loop, to, "const __typeof__(env.%s) %s = env.%s;", name, name, name); break;
  case impel_listed_as_pointer: WRITE(loop, to, "const __typeof__(%s) %s = (%s)env.%s;", type, name, type, name); break;
  case impel_listed_as_in:
  case impel_listed_as_inout:
    WRITE(loop, to, "const __typeof__(%s) %s = (%s)env.%s.memory.data;", type, name, type, name);
    break;
  case impel_listed_as_appended:
    WRITE(loop, to, "const __typeof__(%s) %s = (%s)env.%s.room.memory.data;", type, name, type, name);
    WRITE(loop, to, "const impel_writable_span %s_impel_counter = env.%s.counter;", name, name);
    WRITE(loop, to, "const int64_t %s_impel_room = env.%s.room.length;", name, name);
    WRITE(loop, to, "enum { %s_impel_list = %d };", name, appended_before(loop->source, entry));
    break;
  case impel_listed_as_sum: WRITE(loop, to, "%s %s = (%s)-0.0;", type, name, type); break;
  case impel_listed_as_min:
  case impel_listed_as_max: WRITE(loop, to, "%s %s = env.%s;", type, name, name); break;
  }
}

static const char *body_text(made_loop *loop) {
  const impel_for_source *source = loop->source;
  buffer body = {0}, results = {0};
  WRITE(loop, &body, "{");
  for (const impel_listed *entry = source->listed; entry < source->listed + source->listed_count; entry++) {
    write_copy(loop, &body, entry);
    if (is_reduction(entry)) WRITE(loop, &results, "%s,", entry->name);
  }
  WRITE(loop, &body, strstr(source->text, "continue") ? "do {%s} while (0);" : "{%s}", source->text);
  if (results.data) WRITE(loop, &body, "return (impel_for_totals){%s};", results.data);
  WRITE(loop, &body, "}");
  return body.data;
}

static void declare_totals(made_loop *loop) {
  impel_spelling type = {.text = "impel_for_totals", .alignment = 1};
  buffer fields = {0};
  for (int k = 0; k < loop->source->listed_count; k++) {
    const impel_listed *entry = &loop->source->listed[k];
    if (!is_reduction(entry)) continue;
    const impel_type *number = type_of_kind(entry->kind);
    type.size = round_up(type.size, number->alignment) + number->size;
    if (number->alignment > type.alignment) type.alignment = (uint32_t)number->alignment;
    WRITE(loop, &fields, "%s impel_%d;", entry->type, k);
  }
  if (!fields.data) return;
  type.size = round_up(type.size, type.alignment);
  loop->totals = loop->function;
  loop->totals.form = IMPEL_FORM_SHARED;
  loop->totals.text = arena_format(&loop->memory, "typedef struct {%s} %s;", fields.data, type.text);
  loop->function.form = IMPEL_FORM_MAP;
  loop->function.type = type;
  loop->function.next = &loop->totals;
}

static void declare(void *context) {
  made_loop *loop = context;
  const impel_for_source *source = loop->source;
  const char *headers = loop->facts & IMPEL_FACT_HEADERS ? strchr(source->text, 0) + 1 : "";
  impel_declaration *function = &loop->function;
  *function = (impel_declaration){.form = IMPEL_FORM_EFFECT,
                                  .char_kind = (impel_kind)loop->facts,
                                  .file = arena_format(&loop->memory, "%s%c%s", loop->site->file, 0, headers),
                                  .line = loop->site->line,
                                  .unit = &loop->unit,
                                  .next = source->unit->declarations};
  declare_totals(loop);
  for (int k = 0; k < source->index_count; k++)
    loop->indices[k].type =
        (impel_spelling)IMPEL_SPELLING(arena_format(&loop->memory, "const long %s", source->indices[k]), int64_t);
  function->name = LOOP_BODY_NAME;
  function->members = loop->indices;
  function->member_count = source->index_count;
  function->captures = source->captures;
  function->captures.text = captures_text(loop);
  function->text = body_text(loop);
  loop->unit = (impel_unit){.declarations = function, .loaded_count = 1};
}

static bool check_list(const impel_for_source *source, failure *why) {
  int reductions = 0;
  bool names_env = false;
  for (int k = 0; k < source->index_count; k++) names_env |= strcmp(source->indices[k], "env") == 0;
  for (int k = 0; k < source->listed_count; k++) {
    reductions += is_reduction(&source->listed[k]);
    names_env |= strcmp(source->listed[k].name, "env") == 0;
  }
  if (names_env) return fail(why, IMPEL_ERROR_ARGUMENT, "`env` is the name of a function's captures. Use another.");
  if (reductions > IMPEL_MAX_REDUCTIONS)
    return fail(why, IMPEL_ERROR_LIMIT, "the loop has %d reductions, and the limit is %d.", reductions,
                IMPEL_MAX_REDUCTIONS);
  if (source->captures.size > IMPEL_MAX_LISTED_BYTES)
    return fail(
        why, IMPEL_ERROR_LIMIT,
        "the listed variables take %zu bytes, and the limit is %d. List a pointer to large data, with impel_in.",
        source->captures.size, IMPEL_MAX_LISTED_BYTES);
  return true;
}

// Two threads may make one at the same time. The first to finish wins.
impel_declaration *loop_function(impel_for_source *source, uint32_t facts, const impel_site *site, failure *why) {
  void *known = __atomic_load_n(&source->state, __ATOMIC_ACQUIRE);
  if (known) return &((made_loop *)known)->function;
  if (!check_list(source, why) || !check_loop_body(source, &facts, why)) return NULL;
  made_loop *loop = malloc(sizeof *loop);
  if (!loop) return fail_for_memory(why);
  *loop = (made_loop){.source = source, .site = site, .facts = facts};
  if (arena_run(&loop->memory, why, declare, loop) &&
      __atomic_compare_exchange_n(&source->state, &known, loop, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return &loop->function;
  arena_free(&loop->memory);
  free(loop);
  return known ? &((made_loop *)known)->function : NULL;
}
