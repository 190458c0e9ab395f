#include "translator/parser/parser.h"

#include <stdarg.h>
#include <stdio.h>

void parser_start(parser *p, const catalog *file, const catalog *library) {
  *p = (parser){.file = {.parent = &p->library, .catalog = file},
                .library = {.catalog = library},
                .at = {.scope = &p->file},
                .complete_records_end = &p->complete_records};
}

static const impel_declaration *origin_of(const parser *p) { return p->at.item ? p->at.item->origin : NULL; }

// The library's code was compiled with the function that reaches it. For a program that was built with 0.1.0, the best
// guess is the compiler of this library.
uint32_t facts_of(const parser *p) {
  const impel_declaration *origin = origin_of(p) ? origin_of(p) : p->subject;
  const uint32_t reported = origin ? origin->char_kind : IMPEL_CHAR_KIND;
  return reported & IMPEL_FACT_PROBED ? reported
                                      : reported | IMPEL_FACTS_OF_FILE | (uint32_t)IMPEL_UNPACKED << IMPEL_PACK_SHIFT;
}

impel_kind kind_in_program(const parser *p, const c_type *type) {
  return type->kind <= IMPEL_KIND_LONG_DOUBLE || p->file.catalog->is_probed ? type->kind : IMPEL_KIND_OTHER;
}

c_type *char_type(const parser *p) { return number_type(origin_of(p) ? facts_of(p) & UINT8_MAX : IMPEL_CHAR_KIND); }

int line_of(const parser *p, const token *one) { return origin_of(p)->line + (one ? one->line : 0); }

static const char *culprit(parser *p) {
  const impel_declaration *origin = origin_of(p);
  if (!origin || origin == p->subject) return "It";
  const char *name = origin->name;
  if (!name && p->at.function) name = p->at.function->function->name;
  const int line = line_of(p, origin->shared_file && p->at.token > p->at.item->first ? p->at.token - 1 : p->at.token);
  if (name) return CODE(p, "It reaches `%s` (%s:%d), which", name, origin->file, line);
  return CODE(p, "It reaches the %s at %s:%d, which", origin->shared_file ? "shared code" : "IMPEL_SHARED",
              origin->file, line);
}

_Noreturn static void give_up(parser *p, impel_status status, const char *reason) {
  const impel_declaration *subject = p->subject;
  if (subject)
    fail(p->memory.why, status, "The function `%s` (%s:%d) cannot be compiled for a GPU. %s %s", subject->name,
         subject->file, subject->line, culprit(p), reason);
  else
    fail(p->memory.why, IMPEL_ERROR_TYPE, "%s %s", culprit(p), reason);
  arena_abandon(&p->memory);
}

void refuse(parser *p, const char *format, ...) {
  char reason[MESSAGE_BYTES / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  give_up(p, IMPEL_ERROR_COMPILE, reason);
}

void refuse_syntax(parser *p) {
  enum { TOKENS_SHOWN = 6 };
  const token *first = p->at.token, *end = first;
  while (end->kind != TOKEN_END && end - first < TOKENS_SHOWN) end++;
  refuse(p, "has a construct that Impel cannot read, before `%.200s`. Write it in standard C11.",
         first == end ? "the end" : tokens_text(&p->memory, first, end));
}

void refuse_if_unlisted_macro(parser *p, const char *name) {
  if (strncmp(name, UNLISTED_MACRO, strlen(UNLISTED_MACRO)) != 0) return;
  refuse(p,
         "uses `%s`, a macro from outside the shared code, which is not shared. Name it in the parentheses of "
         "IMPEL_BEGIN_SHARED, with its parameters if it has some.",
         name + strlen(UNLISTED_MACRO));
}

const token *advance(parser *p) {
  if (p->at.token->kind == TOKEN_END) refuse_syntax(p);
  if (++p->tokens_read > MAX_TOKENS_READ)
    give_up(
        p, IMPEL_ERROR_LIMIT,
        CODE(p, "brings the source past %d tokens. Put large tables in ranges and capture spans.", MAX_TOKENS_READ));
  return p->at.token++;
}

bool take(parser *p, const char *text) { return next_is(p, text) && advance(p); }

void expect(parser *p, const char *text) {
  if (!take(p, text)) refuse_syntax(p);
}

const char *expect_name(parser *p) {
  if (p->at.token->kind != TOKEN_NAME) refuse_syntax(p);
  return advance(p)->text;
}

void skip_brackets(parser *p) { p->at.token = token_skip(p->at.token); }

void descend(parser *p) {
  if (++p->depth > MAX_NESTING)
    give_up(p, IMPEL_ERROR_LIMIT,
            CODE(p, "nests more than %d levels deep. Name the inner parts with variables or helpers.", MAX_NESTING));
}

static bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

const char *numbered_name(parser *p, const char *name, size_t number) {
  char *code = CODE(p, "%.40s_%zu", name, number);
  for (char *at = code; *at; at++)
    if (!is_plain(*at)) *at = 'x';
  if (code[0] == '_') code[0] = 'x'; // such names belong to the compiler
  return code;
}

const char *unique_name(parser *p, const char *name) { return numbered_name(p, name, (size_t)++p->names_made); }

// The suffix keeps a member apart from the name of any type. C++ has no flexible arrays, so a method gives the address.
const char *member_code(parser *p, const c_type *record, const c_member *member) {
  return CODE(p, member->type->size == 0 ? "%sm()" : "%sm",
              numbered_name(p, member->name ? member->name : "anonymous", (size_t)(member - record->members)));
}

const char *without_builtin_prefix(const char *name) {
  const size_t length = strlen("__builtin_");
  return strncmp(name, "__builtin_", length) == 0 ? name + length : name;
}

const char *quoted(parser *p, const char *bytes, size_t length) {
  buffer inside = {0};
  for (size_t i = 0; i < length; i++) {
    const bool is_safe = bytes[i] >= ' ' && bytes[i] <= '~' && !strchr("\"\\?", bytes[i]);
    buffer_add(&p->memory, &inside, is_safe ? "%c" : "\\%03o", (unsigned char)bytes[i]);
  }
  return CODE(p, "\"%s\"", buffer_text(&inside));
}

const char *line_directive(parser *p) {
  const impel_declaration *origin = origin_of(p);
  if (!origin) return "#line 1 \"impel's library\"\n";
  return CODE(p, "#line %d %s\n", line_of(p, p->at.token), quoted(p, origin->file, strlen(origin->file)));
}
