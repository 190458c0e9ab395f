#include "translator/fusion.h"

// The tables of release 0.1 do not say, and are taken to come from a compiler with the fault.
static size_t unfused_levels_of(const impel_loops *loops) {
  return loops->size > offsetof(impel_loops, unfused_levels) ? loops->unfused_levels : IMPEL_SIMD_AVX512;
}

bool loops_may_fuse(const impel_declaration *declaration) {
  const size_t levels = unfused_levels_of(declaration->loops);
  return levels < IMPEL_SIMD_LEVELS && declaration->loops->map[levels];
}

static bool is_among(const token *one, const char *const *words) {
  while (*words && !token_is(one, *words)) words++;
  return *words != NULL;
}

// A typedef that is not shared hides the word from the text.
static bool may_be_float(const impel_type *type) { return type && (type_is_float(type) || type->class == TYPE_OPAQUE); }

// Passes over IMPEL_KIND_OF, which names every type.
static const token *next_token(const token *at) {
  const bool lists_kinds = token_is(at, "_Generic") && token_is(at + 2, "*") && token_is(at + 4, "__typeof__");
  return lists_kinds ? token_skip(at + 1) : at + 1;
}

// A difference inside an index is never stored.
static bool has_difference(const source_item *item) {
  for (const token *at = item->first; at < item->end; at = token_is(at, "[") ? token_skip(at) : next_token(at))
    if (token_is(at, "-") || token_is(at, "-=")) return true;
  return false;
}

// The fault needs floats that are stored side by side, and a difference among them. A loop in place has no second
// level to run at, so its stores get a closer look, in loops/loop_body.c.
static bool has_what_is_fused(const user_function *user, const source_item *items, size_t count) {
  const bool is_loop = !user->declaration->loops;
  bool has_floats = may_be_float(user->result), subtracts = false;
  bool stores = !user->result || !type_is_number(user->result) || (user->captures && user->captures->has_addresses);
  for (int k = 0; k < user->arity; k++) {
    has_floats |= may_be_float(user->parameters[k]);
    stores |= user->parameters[k]->has_addresses;
  }
  if (is_loop) stores = user->declaration->char_kind & IMPEL_FACT_STORES_PAIRS;
  for (const source_item *item = items; item < items + count; item++) {
    stores |= item > items && token_is(item->end - 1, "}"); // a helper, which may take a struct
    subtracts |= has_difference(item);
    for (const token *at = item->first; at < item->end; at = next_token(at)) {
      if (token_is(at, "_Complex")) return true;
      has_floats |= is_among(at, (const char *const[]){"float", "double", "float_t", "double_t", NULL});
      stores |= !is_loop && token_is(at, "[");
    }
  }
  return has_floats && subtracts && stores;
}

typedef struct search {
  arena memory;
  const catalog *catalog;
  const user_function *user;
  bool is_found;
} search;

static void run_search(void *context) {
  search *job = context;
  size_t count;
  const char *body = arena_format(&job->memory, "%s_impel_body", job->user->declaration->name);
  const source_item *items = catalog_items_reached(&job->memory, job->catalog, body, &count);
  job->is_found = count == 0 || has_what_is_fused(job->user, items, count);
}

bool drop_fusing_loops(const catalog *in, user_function *user, failure *why) {
  search job = {.catalog = in, .user = user};
  const bool has_searched = arena_run(&job.memory, why, run_search, &job);
  arena_free(&job.memory);
  user->may_fuse = job.is_found;
  impel_loops *own = &user->loops;
  impel_loop **const wide[] = {own->map, own->add, own->reduce, own->prepend, own->count, own->index};
  for (size_t k = 0; job.is_found && k < sizeof wide / sizeof *wide; k++)
    for (size_t level = unfused_levels_of(own); level < IMPEL_SIMD_LEVELS; level++) wide[k][level] = NULL;
  return has_searched;
}
