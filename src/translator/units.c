// Keeps track of the loaded source files, and remembers what was read from them. One lock guards all of it.
#include "translator/units.h"

#include "core/function.h"
#include "core/text.h"
#include "translator/describe.h"
#include "translator/fusion.h"
#include "translator/generate.h"
#include "translator/library.h"

#include <pthread.h>
#include <stdlib.h>

// What was read from a unit. It can be dropped at any time, and is made again on demand.
typedef struct unit_state {
  arena memory;
  catalog catalog;
  dictionary types; // of impel_type, by their spelling
  const impel_unit *unit;
} unit_state;

// It is the `state` of its declaration, which user_function_of takes for the first member.
typedef struct known_function {
  user_function function;
  function unbound;
  const translation *plain, *guarded;
  bool is_unloaded;
} known_function;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static impel_unit *loaded_units;
static unit_state *library;
static impel_unit empty_unit; // stands for every unit with no declarations, since no destructor would free its state
static known_function **functions;
static uint32_t function_count, function_capacity;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// This runs after the constructor in core/types.c, so a fork takes the two locks in the order in which they nest.
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

static void free_state(unit_state *state) {
  if (state) arena_free(&state->memory);
  free(state);
}

static void forget_state(impel_unit *unit) {
  free_state(unit->state);
  unit->state = NULL;
}

// The lists run through the user's own objects, so a constructor allocates nothing and cannot fail.
void impel_unit_add(impel_declaration *declaration) {
  impel_unit *unit = declaration->unit;
  take_lock();
  if (unit->loaded_count++ == 0) {
    unit->next = loaded_units;
    loaded_units = unit;
  }
  declaration->next = unit->declarations;
  unit->declarations = declaration;
  forget_state(unit);
  drop_lock();
}

// The unit keeps its declarations, since at exit a later destructor may still call into it.
void impel_unit_remove(impel_declaration *declaration) {
  impel_unit *unit = declaration->unit;
  take_lock();
  if (--unit->loaded_count == 0) {
    for (const impel_declaration *one = unit->declarations; one; one = one->next)
      if (one->state) ((known_function *)one->state)->is_unloaded = true;
    impel_unit **link = &loaded_units;
    while (*link != unit) link = &(*link)->next;
    *link = unit->next;
    forget_state(unit);
  }
  drop_lock();
}

static void fill_state(void *context) {
  unit_state *state = context;
  if (!state->unit) library_add_all(&state->memory, &state->catalog);
  for (const impel_declaration *one = state->unit ? state->unit->declarations : NULL; one; one = one->next)
    catalog_add_declaration(&state->memory, &state->catalog, one);
}

// Without a unit, it is the library's.
static unit_state *new_state(const impel_unit *unit, failure *why) {
  unit_state *state = calloc(1, sizeof *state);
  if (!state) return fail_for_memory(why);
  state->unit = unit;
  if (arena_run(&state->memory, why, fill_state, state)) return state;
  free_state(state);
  return NULL;
}

static unit_state *state_of(impel_unit *unit, failure *why) {
  if (!unit || !unit->declarations) unit = &empty_unit;
  if (!library) library = new_state(NULL, why);
  if (library && !unit->state) unit->state = new_state(unit, why);
  return unit->state;
}

typedef struct finding {
  unit_state *state;
  const char *text;
  const impel_type *type;
} finding;

static void remember(void *context) {
  const finding *found = context;
  arena *memory = &found->state->memory;
  dictionary_set(memory, &found->state->types, arena_copy(memory, found->text, strlen(found->text)),
                 (void *)found->type);
}

// One spelling can stand for several types in a file, if blocks declare their own. Only the first is remembered.
static const impel_type *type_in(impel_unit *unit, const impel_spelling *spelling, failure *why) {
  if (spelling->kind != IMPEL_KIND_OTHER) return type_of_kind(spelling->kind);
  unit_state *state = state_of(unit, why);
  if (!state) return NULL;
  const impel_type *known = dictionary_get(&state->types, spelling->text);
  if (known && known->size == spelling->size && known->alignment == spelling->alignment) return known;
  finding found = {state, spelling->text, describe(&state->catalog, &library->catalog, spelling, false, why)};
  if (found.type && !known && !arena_run(&state->memory, why, remember, &found)) return NULL;
  return found.type;
}

GENERAL_CASE static const impel_type *struct_spelled(impel_unit *unit, const impel_spelling *spelling) {
  if (!spelling->text) {
    const impel_type nameless = {.class = TYPE_NAMELESS,
                                 .size = spelling->size,
                                 .alignment = spelling->alignment,
                                 .name = "a struct",
                                 .definition = ""};
    return type_intern(&nameless);
  }
  failure ignored;
  ignored.status = IMPEL_OK;
  take_lock();
  const impel_type *type = type_in(unit, spelling, &ignored);
  drop_lock();
  return type;
}

const impel_type *impel_type_spelled(impel_unit *unit, const impel_spelling *spelling) {
  if (!spelling) return NULL;
  return spelling->kind != IMPEL_KIND_OTHER ? number_of_kind(spelling->kind) : struct_spelled(unit, spelling);
}

static const impel_type *captures_of(const impel_declaration *declaration, failure *why) {
  const unit_state *state = state_of(declaration->unit, why);
  if (!state) return NULL;
  text name = {0};
  text_add(&name, "%s_impel_captures", declaration->name);
  if (name.out_of_memory) return fail_for_memory(why);
  impel_spelling spelling = declaration->captures;
  spelling.text = name.data;
  failure unread = {.status = IMPEL_OK};
  const impel_type *captures = describe(&state->catalog, &library->catalog, &spelling, true, &unread);
  text_free(&name);
  if (unread.status == IMPEL_ERROR_MEMORY) return fail_for_memory(why);
  if (!captures)
    fail(why, IMPEL_ERROR_TYPE,
         "The function `%s` (%s:%d) captures a span, but Impel cannot read its captures to check it. %s",
         declaration->name, declaration->file, declaration->line, unread.message);
  return captures;
}

typedef struct assert_search {
  arena memory;
  const catalog *catalog;
  user_function *function;
} assert_search;

static void search_for_assert(void *context) {
  assert_search *job = context;
  const char *body = arena_format(&job->memory, "%s_impel_body", job->function->declaration->name);
  job->function->may_assert = catalog_leads_to_assert(&job->memory, job->catalog, body);
}

// Most files have none, and then nothing needs to be parsed.
static bool look_for_assert(user_function *user, failure *why) {
  const impel_declaration *one = user->declaration->unit->declarations;
  while (one && !one->shared_file && !(one->text && strstr(one->text, "__assert_fail"))) one = one->next;
  if (!one) return true;
  const unit_state *state = state_of(one->unit, why);
  if (!state) return false;
  assert_search job = {.catalog = &state->catalog, .function = user};
  const bool has_searched = arena_run(&job.memory, why, search_for_assert, &job);
  arena_free(&job.memory);
  return has_searched;
}

static bool choose_loops(user_function *user, failure *why) {
  const impel_loops *given = user->declaration->loops;
  if (given) memcpy(&user->loops, given, given->size < sizeof *given ? given->size : sizeof *given);
  if (given && !loops_may_fuse(user->declaration)) return true; // a loop in place has none, and runs in its caller
  const unit_state *state = state_of(user->declaration->unit, why);
  return state && drop_fusing_loops(&state->catalog, user, why);
}

static bool read_signature(user_function *user, failure *why) {
  const impel_declaration *declaration = user->declaration;
  for (int i = 0; i < user->arity; i++) {
    user->parameters[i] = type_in(declaration->unit, &declaration->members[i].type, why);
    if (!user->parameters[i]) return false;
  }
  if (declaration->type.text) user->result = type_in(declaration->unit, &declaration->type, why);
  if (declaration->captures.text) user->captures = captures_of(declaration, why);
  return (user->result || !declaration->type.text) && (user->captures || !declaration->captures.text);
}

static bool make_room_for_function(void) {
  if (function_count < function_capacity) return true;
  const uint32_t capacity = 2 * function_capacity + 1;
  known_function **grown = realloc(functions, capacity * sizeof(known_function *));
  if (!grown) return false;
  functions = grown;
  function_capacity = capacity;
  return true;
}

// Works out once what every call of the function needs.
static void prepare_for_calls(user_function *user, function *unbound) {
  static max_align_t no_captures;
  *unbound = (function){
      .kind = FUNCTION_USER, .arity = user->arity, .result = user->result, .user = user, .captures = &no_captures};
  unbound->can_fault = user->may_assert || (user->captures && user->captures->has_addresses);
  user->is_within_limits = !user->result || user->result->size <= MAX_ELEMENT_BYTES;
  for (int i = 0; i < user->arity; i++) {
    unbound->parameters[i] = user->parameters[i];
    unbound->can_fault |= user->parameters[i]->has_addresses;
    user->is_within_limits &= user->parameters[i]->size <= MAX_ELEMENT_BYTES;
  }
  user->unbound = unbound;
}

static known_function *known_function_of(impel_declaration *declaration, failure *why) {
  if (declaration->state) return declaration->state;
  user_function user = {.id = function_count + 1, .declaration = declaration, .arity = declaration->member_count};
  if (!read_signature(&user, why) || !look_for_assert(&user, why) || !choose_loops(&user, why)) return NULL;
  known_function *known = make_room_for_function() ? malloc(sizeof *known) : NULL;
  if (!known) return fail_for_memory(why);
  *known = (known_function){.function = user, .is_unloaded = declaration->unit->loaded_count == 0};
  prepare_for_calls(&known->function, &known->unbound);
  functions[function_count++] = known;
  __atomic_store_n(&declaration->state, known, __ATOMIC_RELEASE);
  return known;
}

const user_function *read_user_function(impel_declaration *declaration, failure *why) {
  take_lock();
  const known_function *known = known_function_of(declaration, why);
  drop_lock();
  return known ? &known->function : NULL;
}

const user_function *user_function_at(uint32_t id) {
  take_lock();
  const known_function *known = id > 0 && id <= function_count ? functions[id - 1] : NULL;
  if (known && known->is_unloaded) known = NULL;
  drop_lock();
  return known ? &known->function : NULL;
}

static bool is_built_in(const impel_declaration *declaration) { return declaration->char_kind & IMPEL_FACT_BUILT_IN; }

static bool each_function(bool built_in, function_visitor *visit, void *context, failure *why) {
  bool ok = true;
  take_lock();
  for (const impel_unit *unit = loaded_units; unit; unit = unit->next)
    for (impel_declaration *one = unit->declarations; one && ok; one = one->next)
      if (one->form >= IMPEL_FORM_MAP && is_built_in(one) == built_in) ok = known_function_of(one, why);
  const uint32_t count = function_count;
  drop_lock();
  for (uint32_t id = 1; id <= count && ok; id++) {
    const user_function *user = user_function_at(id);
    // A loop in place has no loops of its own, and nothing says whether its file is still loaded.
    if (user && user->declaration->loops && is_built_in(user->declaration) == built_in) ok = visit(user, context, why);
  }
  return ok;
}

bool each_user_function(function_visitor *visit, void *context, failure *why) {
  return each_function(false, visit, context, why);
}

bool each_built_in_function(function_visitor *visit, void *context, failure *why) {
  return each_function(true, visit, context, why);
}

// The plain translation stands in for a guarded one that has no guards.
static const translation *make_translation(const known_function *known, bool guards, failure *why) {
  const impel_declaration *declaration = known->function.declaration;
  const unit_state *state = state_of(declaration->unit, why);
  translation *made = state ? generate(&state->catalog, &library->catalog, declaration, guards, why) : NULL;
  if (made && guards) made->weight = known->plain->weight;
  if (!made || !guards || made->has_guards) return made;
  free(made);
  return known->plain;
}

static const translation *translation_of(const user_function *user, bool guards, failure *why) {
  known_function *known = (known_function *)user;
  const translation **kept = guards ? &known->guarded : &known->plain;
  const translation *made = __atomic_load_n(kept, __ATOMIC_ACQUIRE);
  if (made || (guards && !translate(user, why))) return made;
  find_replaced_functions();
  take_lock();
  made = *kept ? *kept : make_translation(known, guards, why);
  __atomic_store_n(kept, made, __ATOMIC_RELEASE);
  drop_lock();
  return made;
}

void translation_label(const user_function *user, const translation *translated, int number, char label[LABEL_BYTES]) {
  failure ignored = {.status = IMPEL_OK};
  take_lock();
  const unit_state *state =
      ((const known_function *)user)->is_unloaded ? NULL : state_of(user->declaration->unit, &ignored);
  if (state)
    generate_label(&state->catalog, &library->catalog, user->declaration, translated->has_guards, number, label);
  drop_lock();
}

const translation *translate(const user_function *user, failure *why) { return translation_of(user, false, why); }

const translation *translate_guarded(const user_function *user, failure *why) {
  return translation_of(user, true, why);
}
