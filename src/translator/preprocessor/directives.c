// Obeys the lines that start with #.
#include "translator/parser/parser.h"
#include "translator/preprocessor/preprocessor.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct condition {
  bool is_taken;    // the lines of the current branch count
  bool is_finished; // no later branch can
  struct condition *outer;
} condition;

void refuse_line(preprocessor *pp, const char *format, ...) {
  char reason[MESSAGE_BYTES / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  fail(pp->memory.why, IMPEL_ERROR_COMPILE, "The shared code at %s:%d %s", pp->file, pp->line, reason);
  arena_abandon(&pp->memory);
}

static bool is_defined(preprocessor *pp, const word *name) {
  if (!name) refuse_line(pp, "tests nothing.");
  const macro *known = dictionary_get(&pp->macros, name->text);
  if (pp->reads_own_headers) return known && known->is_defined;
  if (!known || known->is_assumed)
    refuse_line(pp,
                "tests `%.100s`, and Impel cannot see what the compiler had for it. Name it in the parentheses, as in "
                "IMPEL_BEGIN_SHARED(%.100s).",
                name->text, name->text);
  return known->is_defined;
}

static const word *with_defined_answered(preprocessor *pp, const word *words) {
  word_list result = {0};
  for (const word *at = words; at; at = at->next) {
    word *copy = append_word(&pp->memory, &result, at);
    if (!word_is(at, "defined")) continue;
    const bool is_wrapped = word_is(at->next, "(");
    at = is_wrapped ? at->next->next : at->next;
    copy->text = is_defined(pp, at) ? "1" : "0";
    copy->kind = TOKEN_NUMBER;
    if (is_wrapped && at->next) at = at->next;
  }
  return result.first;
}

typedef struct evaluation {
  parser parser;
  const char *text;
  bool is_true;
} evaluation;

static void evaluate(void *context) {
  evaluation *job = context;
  parser *p = &job->parser;
  p->at.token = tokenize(&p->memory, job->text);
  job->is_true = parse_constant(p, "a condition").integer != 0;
  if (p->at.token->kind != TOKEN_END) refuse_syntax(p);
}

// The parser of C works it out, once each number is made as wide as a preprocessor's.
static bool holds(preprocessor *pp, const word *words) {
  buffer text = {0};
  for (const word *at = expand_words(pp, with_defined_answered(pp, words)); at; at = at->next) {
    if (at->kind == TOKEN_NAME) is_defined(pp, at);
    const bool is_narrow = at->kind == TOKEN_NUMBER && !strpbrk(at->text, "lL");
    buffer_add(&pp->memory, &text, "%s%s ", at->kind == TOKEN_NAME ? "0L" : at->text, is_narrow ? "L" : "");
  }
  const catalog nothing = {0};
  evaluation job = {.text = buffer_text(&text)};
  failure why = {.status = IMPEL_OK};
  parser_start(&job.parser, &nothing, &nothing);
  arena_run(&job.parser.memory, &why, evaluate, &job);
  arena_free(&job.parser.memory);
  if (why.status == IMPEL_ERROR_MEMORY) arena_out_of_memory(&pp->memory);
  if (why.status != IMPEL_OK) refuse_line(pp, "has a condition that Impel cannot work out: `%.200s`.", job.text);
  return job.is_true;
}

// `test` is what follows "if" or "elif" in the directive's name.
static void enter_branch(preprocessor *pp, const char *test, const word *rest) {
  condition *group = pp->conditions;
  group->is_taken = !group->is_finished && (!test    ? true
                                            : !*test ? holds(pp, rest)
                                                     : is_defined(pp, rest) == (strcmp(test, "def") == 0));
  group->is_finished |= group->is_taken;
}

static bool is_skipping(const preprocessor *pp) { return pp->conditions && !pp->conditions->is_taken; }

static bool obey_conditional(preprocessor *pp, const word *name) {
  if (strncmp(name->text, "if", strlen("if")) == 0) {
    condition *opened = ARENA_NEW(&pp->memory, condition);
    *opened = (condition){.is_finished = is_skipping(pp), .outer = pp->conditions};
    pp->conditions = opened;
    enter_branch(pp, name->text + strlen("if"), name->next);
    return true;
  }
  const bool is_elif = strncmp(name->text, "elif", strlen("elif")) == 0;
  if (!is_elif && !word_is(name, "else") && !word_is(name, "endif")) return false;
  if (!pp->conditions)
    refuse_line(pp, "belongs to an #if before IMPEL_BEGIN_SHARED. Put IMPEL_END_SHARED in the same branch.");
  if (word_is(name, "endif"))
    pp->conditions = pp->conditions->outer;
  else
    enter_branch(pp, is_elif ? name->text + strlen("elif") : NULL, name->next);
  return true;
}

// The parser follows the pragmas that change a layout, so they go on to it as _Pragma.
static void pass_pragma_on(preprocessor *pp, const word *pragma) {
  if (word_is(pragma, "push_macro") || word_is(pragma, "pop_macro"))
    refuse_line(pp, "uses `#pragma %s`. Use #undef and #define.", pragma->text);
  if (!word_is(pragma, "pack") && !word_is(pragma, "ms_struct") && !word_is(pragma, "scalar_storage_order")) return;
  buffer text = {0};
  for (const word *at = pragma; at; at = at->next) buffer_add(&pp->memory, &text, "%s ", at->text);
  const word passed = {
      .kind = TOKEN_STRING, .text = arena_format(&pp->memory, " _Pragma(\"%s\") ", text.data), .line = pp->line};
  word *added = append_word(&pp->memory, &(word_list){0}, &passed);
  added->next = (word *)pp->source;
  pp->source = added;
}

// What a function may use from a standard header is known without it, so that #include does nothing.
static void obey(preprocessor *pp, const word *name) {
  if (obey_conditional(pp, name) || is_skipping(pp)) return;
  if (word_is(name, "define"))
    define_macro(pp, name->next);
  else if (word_is(name, "undef") && name->next)
    undefine_macro(pp, name->next->text);
  else if (word_is(name, "include") && !word_is(name->next, "<"))
    refuse_line(pp, "includes a file that is not a standard header. Include it before IMPEL_BEGIN_SHARED.");
  else if (word_is(name, "include") && word_is(name->next->next, "tgmath"))
    refuse_type_generic_math(pp);
  else if (word_is(name, "include") && word_is(name->next->next, "complex"))
    define_complex_macros(pp);
  else if (word_is(name, "include") && word_is(name->next->next, "math"))
    define_math_macros(pp);
  else if (word_is(name, "pragma"))
    pass_pragma_on(pp, name->next);
  else if (word_is(name, "error"))
    refuse_line(pp,
                "is an #error that the compiler skipped. Name the macros that it depends on in IMPEL_BEGIN_SHARED.");
}

const word *next_source_word(preprocessor *pp) {
  while (pp->source) {
    const word *first = pp->source;
    pp->source = first->next;
    pp->line = first->line;
    if (first->starts_line && word_is(first, "#")) {
      word_list directive = {0};
      for (; pp->source && !pp->source->starts_line; pp->source = pp->source->next)
        append_word(&pp->memory, &directive, pp->source);
      if (directive.first) obey(pp, directive.first);
    } else if (!is_skipping(pp)) {
      return first;
    }
  }
  return NULL;
}
