// A loop on the host may use types and functions that are not shared, so this goes by tokens and does not parse.
#include "translator/loops/loop_body.h"

#include "translator/support/dictionary.h"
#include "translator/support/tokens.h"

typedef struct inspection {
  arena memory;
  const impel_for_source *source;
  const token *first;
  bool stores_pairs;
} inspection;

static bool is_one_of(const token *one, const char *const *texts) {
  while (*texts && !token_is(one, *texts)) texts++;
  return *texts != NULL;
}
#define IS_ONE_OF(one, ...) is_one_of(one, (const char *const[]){__VA_ARGS__, NULL})

// The bracket that `closer` closes.
static const token *opener_of(const inspection *job, const token *closer) {
  for (int depth = 0; closer > job->first; closer--) {
    depth += IS_ONE_OF(closer, ")", "]", "}") - IS_ONE_OF(closer, "(", "[", "{");
    if (depth == 0) break;
  }
  return closer;
}

// Whether the statement that holds this comma starts with a type. In any doubt it does.
static bool may_part_declarators(const inspection *job, const token *comma) {
  const token *at = comma;
  while (!IS_ONE_OF(at - 1, "(", "[", "{", ";"))
    at = IS_ONE_OF(at - 1, ")", "]", "}") ? opener_of(job, at - 1) : at - 1;
  return !IS_ONE_OF(at - 1, "(", "[") || token_is(at - 2, "for");
}

// Whether the first use of a name may declare it. The text starts with a brace, so each name has a token before it.
static bool may_declare(const inspection *job, const token *name) {
  const token *before = name - 1;
  if (token_is(before, ",")) return may_part_declarators(job, before);
  if (token_is(before, "{") && before > job->first)
    return token_is(before - 1 - ((before - 1)->kind == TOKEN_NAME), "enum");
  if (token_is(before, "(")) return (before - 1)->kind == TOKEN_TYPE_WORD;
  if (token_is(before, ")")) return !IS_ONE_OF(opener_of(job, before) - 1, "if", "for", "while", "switch");
  if (token_is(before, "}")) {
    const token *brace = opener_of(job, before);
    return token_starts_tag(brace - 1) || (brace - 1)->kind == TOKEN_NAME;
  }
  return token_is(before, "*") || before->kind == TOKEN_NAME || before->kind == TOKEN_TYPE_WORD ||
         before->kind == TOKEN_MODIFIER;
}

// Whether the name itself, or a field of it, is the target of an assignment.
static bool is_assigned(const token *name) {
  const token *after = name + 1;
  while (token_is(after, ".")) after += 2;
  if (IS_ONE_OF(after, "++", "--")) return true;
  if (token_is(name - 1, "*") || IS_ONE_OF(after, "[", "->", "(")) return false;
  return IS_ONE_OF(name - 1, "++", "--") ||
         IS_ONE_OF(after, "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=");
}

// The compiler itself keeps the body from assigning to a listed variable that is not reduced.
static void check_assignments(inspection *job) {
  static char is_own, is_foreign;
  dictionary names = {0};
  for (int k = 0; k < job->source->listed_count; k++)
    dictionary_set(&job->memory, &names, job->source->listed[k].name, &is_own);
  for (const token *at = job->first; at->kind != TOKEN_END; at++) {
    if (at->kind != TOKEN_NAME || IS_ONE_OF(at - 1, ".", "->")) continue;
    if (may_declare(job, at) && (!dictionary_get(&names, at->text) || !token_is(at - 1, "*")))
      dictionary_set(&job->memory, &names, at->text, &is_own);
    else if (!dictionary_get(&names, at->text))
      dictionary_set(&job->memory, &names, at->text, &is_foreign);
    if (dictionary_get(&names, at->text) == &is_own || !is_assigned(at)) continue;
    fail(job->memory.why, IMPEL_ERROR_ARGUMENT,
         "the body assigns to `%s`, which all iterations would share. Declare it inside the body, or reduce it with "
         "impel_sum_of(%s), impel_min_of or impel_max_of.",
         at->text, at->text);
    arena_abandon(&job->memory);
  }
}

static const token *after_statement(const token *at) {
  if (token_is(at, "{")) return token_skip(at);
  if (IS_ONE_OF(at, "for", "while", "switch")) return after_statement(token_skip(at + 1));
  if (token_is(at, "do")) return after_statement(after_statement(at + 1));
  if (token_is(at, "if")) {
    at = after_statement(token_skip(at + 1));
    return token_is(at, "else") ? after_statement(at + 1) : at;
  }
  while (at->kind != TOKEN_END && !token_is(at, ";")) at = token_skip(at);
  return token_skip(at);
}

static void check_breaks(inspection *job) {
  const token *at = job->first;
  while (at->kind != TOKEN_END && !token_is(at, "break"))
    at = IS_ONE_OF(at, "for", "while", "switch", "do") ? after_statement(at) : at + 1;
  if (at->kind == TOKEN_END) return;
  fail(job->memory.why, IMPEL_ERROR_ARGUMENT,
       "the body has a `break`, but iterations run in any order and none can stop the others. End one with `continue`, "
       "or search with impel_find_if.");
  arena_abandon(&job->memory);
}

// ---- Whether two floats may be stored side by side

static const impel_listed *listed_array(const inspection *job, const token *name) {
  for (const impel_listed *each = job->source->listed; each < job->source->listed + job->source->listed_count; each++)
    if (each->kind == IMPEL_KIND_OTHER && token_is(name, each->name)) return each;
  return NULL;
}

// The first token of what an assignment writes, if that may lie in memory; else null.
static const token *stored_place(const inspection *job, const token *sign) {
  const token *at = sign - 1;
  bool is_in_memory = false;
  while (IS_ONE_OF(at, "]", ")") || IS_ONE_OF(at - 1, ".", "->")) {
    const token *start = at->kind == TOKEN_NAME ? at - 1 : opener_of(job, at);
    is_in_memory |= !token_is(start, ".");
    if (token_is(start, "(")) return start;
    at = start - 1;
  }
  if (token_is(at - 1, "*") && IS_ONE_OF(at - 2, ";", "{", "}", ")", "else"))
    is_in_memory |= !token_is(at - 2, ")") || !token_is(opener_of(job, at - 2) - 1, "__typeof__");
  return is_in_memory && at->kind == TOKEN_NAME ? at : NULL;
}

static bool type_has_word(inspection *job, const impel_listed *array, const char *const *words) {
  const token *at = tokenize(&job->memory, array->type);
  while (at->kind != TOKEN_END && !is_one_of(at, words)) at++;
  return at->kind != TOKEN_END;
}

// It takes two stores to one array, one in an inner loop, or one of a struct. What is not listed may be anything.
static bool stores_pairs(inspection *job) {
  static const char *const reals[] = {"float", "double", NULL};
  static const char *const integers[] = {"char", "short", "int", "long", "unsigned", "_Bool", NULL};
  uint32_t written = 0;
  const token *loop_end = job->first;
  for (const token *at = job->first; at->kind != TOKEN_END; at++) {
    if (at >= loop_end && IS_ONE_OF(at, "for", "while", "do")) loop_end = after_statement(at);
    if (IS_ONE_OF(at, "goto", "memcpy")) return true;
    const token *place = IS_ONE_OF(at, "=", "+=", "-=", "*=", "/=") ? stored_place(job, at) : NULL;
    if (!place) continue;
    const impel_listed *array = listed_array(job, place);
    for (const token *inner = place; token_is(place, "(") && !array && inner < at; inner++)
      array = listed_array(job, inner);
    const bool is_real = array && type_has_word(job, array, reals);
    if (array && !is_real && type_has_word(job, array, integers)) continue;
    if (!is_real || at < loop_end || written >> (array - job->source->listed) & 1) return true;
    written |= UINT32_C(1) << (array - job->source->listed);
  }
  return false;
}

static void inspect(void *context) {
  inspection *job = context;
  job->first = tokenize(&job->memory, arena_format(&job->memory, ";{%s}", job->source->text));
  check_assignments(job);
  check_breaks(job);
  job->stores_pairs = stores_pairs(job);
}

bool check_loop_body(const impel_for_source *source, uint32_t *facts, failure *why) {
  inspection job = {.source = source};
  const bool is_sound = arena_run(&job.memory, why, inspect, &job);
  arena_free(&job.memory);
  if (job.stores_pairs) *facts |= IMPEL_FACT_STORES_PAIRS;
  return is_sound;
}
