// Defines and expands macros.
#include "translator/preprocessor/lines.h"
#include "translator/preprocessor/preprocessor.h"

enum { MAX_DEPTH = 200 };

typedef struct ancestor {
  const macro *expanded;
  const struct ancestor *next;
} ancestor;

// Words to expand: those that were put back, and then perhaps the source.
typedef struct word_stream {
  const word *pending;
  bool goes_on_in_source;
} word_stream;

static const word *read_parameters(preprocessor *pp, macro *defined, const word *at) {
  size_t capacity = 0;
  for (const word *previous = at; (at = at->next) && !word_is(at, ")"); previous = at) {
    defined->is_variadic |= word_is(at, "...");
    if (word_is(at, ",") || (word_is(at, "...") && previous->kind == TOKEN_NAME)) continue;
    defined->parameters = arena_reserve(&pp->memory, defined->parameters, &capacity,
                                        (size_t)defined->parameter_count + 1, sizeof *defined->parameters);
    defined->parameters[defined->parameter_count++] = word_is(at, "...") ? "__VA_ARGS__" : at->text;
  }
  return at ? at->next : NULL;
}

macro *define_macro(preprocessor *pp, const word *definition) {
  if (!definition) refuse_line(pp, "defines nothing.");
  macro *defined = ARENA_NEW(&pp->memory, macro);
  const word *after = definition->next;
  defined->is_defined = true;
  defined->is_assumed = pp->reads_own_headers;
  defined->has_parameters = word_is(after, "(") && !after->follows_space;
  defined->body = defined->has_parameters ? read_parameters(pp, defined, after) : after;
  dictionary_set(&pp->memory, &pp->macros, definition->text, defined);
  return defined;
}

void undefine_macro(preprocessor *pp, const char *name) {
  dictionary_set(&pp->memory, &pp->macros, name, ARENA_NEW(&pp->memory, macro));
}

static const word *peek(preprocessor *pp, word_stream *from) {
  const word *next = !from->pending && from->goes_on_in_source ? next_source_word(pp) : NULL;
  if (next) from->pending = append_word(&pp->memory, &(word_list){0}, next);
  return from->pending;
}

static const word *take_word(preprocessor *pp, word_stream *from) {
  const word *next = peek(pp, from);
  if (next) from->pending = next->next;
  return next;
}

// Reads from the opening parenthesis on, and returns the closing one.
static const word *read_arguments(preprocessor *pp, word_stream *from, const macro *called, word_list *arguments) {
  take_word(pp, from);
  for (int depth = 0, k = 0;;) {
    const word *next = take_word(pp, from);
    if (!next) refuse_line(pp, "has a macro whose arguments do not end.");
    if (depth == 0 && word_is(next, ")")) return next;
    depth += word_is(next, "(") - word_is(next, ")");
    if (depth == 0 && word_is(next, ",") && k + 1 < called->parameter_count)
      k++;
    else
      append_word(&pp->memory, &arguments[k], next);
  }
}

// Null if the word is no parameter.
static const word_list *argument_for(const macro *called, const word_list *arguments, const word *name) {
  for (int k = 0; k < called->parameter_count; k++)
    if (word_is(name, called->parameters[k])) return &arguments[k];
  return NULL;
}

static const char *string_of(preprocessor *pp, const char *text) {
  buffer inside = {0};
  for (const char *at = text; *at; at++)
    buffer_add(&pp->memory, &inside, *at == '\n' ? "\\n" : strchr("\"\\", *at) ? "\\%c" : "%c", *at);
  return arena_format(&pp->memory, "\"%s\"", buffer_text(&inside));
}

static const word *stringified(preprocessor *pp, const word *words) {
  buffer joined = {0};
  for (const word *at = words; at; at = at->next)
    buffer_add(&pp->memory, &joined, "%s%s", at != words && at->follows_space ? " " : "", at->text);
  const word string = {.kind = TOKEN_STRING, .text = string_of(pp, buffer_text(&joined)), .line = pp->line};
  return append_word(&pp->memory, &(word_list){0}, &string);
}

static void paste(preprocessor *pp, word *left, const word *right) {
  left->text = arena_format(&pp->memory, "%s%s", left->text, right->text);
  left->ancestors = NULL;
  token_end(left->text, &left->kind);
}

// The body with the arguments in it.
static word_list substitute(preprocessor *pp, const macro *called, const word_list *arguments, int line) {
  word_list result = {0};
  bool has_left_operand = false;
  for (const word *at = called->body; at; at = at->next) {
    const bool follows_space = at->follows_space;
    bool pastes = word_is(at, "##") && at->next;
    if (pastes) at = at->next;
    const bool quotes = word_is(at, "#") && argument_for(called, arguments, at->next);
    if (quotes) at = at->next;
    const word_list *argument = argument_for(called, arguments, at);
    const word own = {.kind = at->kind, .text = at->text, .line = line};
    const word *words = !argument                           ? &own
                        : quotes                            ? stringified(pp, argument->first)
                        : pastes || word_is(at->next, "##") ? argument->first
                                                            : expand_words(pp, argument->first);

    // In GNU C, `, ## __VA_ARGS__` loses its comma if nothing follows.
    if (pastes && has_left_operand && word_is(result.last, ",")) {
      if (!words && called->is_variadic) result.last->text = "";
      pastes = false;
    }
    const bool joins = pastes && has_left_operand && words;
    has_left_operand = words || (pastes && has_left_operand);
    if (joins) paste(pp, result.last, words);
    if (words && !joins) append_word(&pp->memory, &result, words)->follows_space = follows_space;
    for (words = words ? words->next : NULL; words; words = words->next) append_word(&pp->memory, &result, words);
  }
  return result;
}

static bool descends_from(const ancestor *list, const macro *candidate) {
  while (list && list->expanded != candidate) list = list->next;
  return list != NULL;
}

static const ancestor *with_ancestor(preprocessor *pp, const ancestor *list, const macro *added) {
  if (descends_from(list, added)) return list;
  ancestor *longer = ARENA_NEW(&pp->memory, ancestor);
  *longer = (ancestor){added, list};
  return longer;
}

// Puts the expansion back in the stream, to be read again. A call lies inside a macro only if its end does too.
static void replace(preprocessor *pp, word_stream *in, const word *name, const macro *called) {
  word_list *arguments = arena_take(&pp->memory, ((size_t)called->parameter_count + 1) * sizeof *arguments);
  const word *end = called->has_parameters ? read_arguments(pp, in, called, arguments) : name;
  const ancestor *inherited = with_ancestor(pp, NULL, called);
  for (const ancestor *each = name->ancestors; each; each = each->next)
    if (descends_from(end->ancestors, each->expanded)) inherited = with_ancestor(pp, inherited, each->expanded);

  const word_list result = substitute(pp, called, arguments, name->line);
  if (!result.first) return;
  for (word *at = result.first; at; at = at->next) {
    const ancestor *own = at->kind == TOKEN_NAME ? at->ancestors : NULL;
    for (at->ancestors = inherited; own; own = own->next)
      at->ancestors = with_ancestor(pp, at->ancestors, own->expanded);
  }
  result.first->follows_space = name->follows_space;
  result.last->next = (word *)in->pending;
  in->pending = result.first;
}

// The macros whose value depends on where they stand.
static void fill_in_position(preprocessor *pp, word *name) {
  if (word_is(name, "__FILE__")) {
    name->text = string_of(pp, pp->file);
    name->kind = TOKEN_STRING;
  } else if (word_is(name, "__LINE__") || word_is(name, "IMPEL_HERE")) {
    const unsigned value = word_is(name, "__LINE__") ? (unsigned)name->line : site_number(pp->file_number, name->line);
    name->text = arena_format(&pp->memory, "%u", value);
    name->kind = TOKEN_NUMBER;
  }
}

static const word *expand(preprocessor *pp, word_stream *from, const char *stop) {
  if (++pp->depth > MAX_DEPTH) refuse_line(pp, "nests macros more than %d levels deep.", MAX_DEPTH);
  word_list result = {0};
  while (peek(pp, from) && !word_is(from->pending, stop)) {
    const word *next = take_word(pp, from);
    const macro *named = next->kind == TOKEN_NAME ? dictionary_get(&pp->macros, next->text) : NULL;
    if (named && named->is_defined && !descends_from(next->ancestors, named) &&
        (!named->has_parameters || word_is(peek(pp, from), "(")))
      replace(pp, from, next, named);
    else if (*next->text)
      fill_in_position(pp, append_word(&pp->memory, &result, next));
  }
  pp->depth--;
  return result.first;
}

const word *expand_words(preprocessor *pp, const word *words) {
  return expand(pp, &(word_stream){words, false}, "\n"); // no word is a line break
}

const word *expand_source(preprocessor *pp, const char *stop, bool *has_stopped) {
  word_stream from = {NULL, true};
  const word *expanded = expand(pp, &from, stop);
  *has_stopped = from.pending != NULL;
  return expanded;
}
