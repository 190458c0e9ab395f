#include "translator/support/tokens.h"

#include "translator/preprocessor/pragmas.h"

#include <stdio.h>

enum { LONGEST_KEYWORD = 20 };

// Each list starts and ends with a space.
static const char ignored_words[] = " inline __inline __inline__ restrict __restrict __restrict__"
                                    " register auto _Noreturn __extension__ ";
static const char type_words[] = " void _Bool char short int long signed unsigned float double __int128 struct union"
                                 " enum __typeof__ __auto_type _Complex _Atomic _Float16 __bf16 ";
static const char modifiers[] = " const volatile static extern typedef _Thread_local _Alignas __attribute__ ";
static const char keywords[] = " if else while do for switch case default break continue return goto sizeof _Alignof"
                               " _Generic _Static_assert _Pragma __asm__ __real__ __imag__ ";

static const char *const synonyms[][2] = {
    {"typeof", "__typeof__"},
    {"__typeof", "__typeof__"},
    {"__alignof", "_Alignof"},
    {"__alignof__", "_Alignof"},
    {"__attribute", "__attribute__"},
    {"__const", "const"},
    {"__volatile", "volatile"},
    {"__volatile__", "volatile"},
    {"__signed", "signed"},
    {"__signed__", "signed"},
    {"__thread", "_Thread_local"},
    {"__complex__", "_Complex"},
    {"__asm", "__asm__"},
    {"__real", "__real__"},
    {"__imag", "__imag__"},
    {"alignas", "_Alignas"},
    {"alignof", "_Alignof"},
    {"static_assert", "_Static_assert"},
    {"<:", "["},
    {":>", "]"},
    {"<%", "{"},
    {"%>", "}"},
};

// Longest first.
static const char long_punctuators[][4] = {
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "<:", ":>", "<%", "%>"};

// Not <ctype.h>, whose answers depend on the locale.
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c & 0x80;
}

static bool is_listed(const char *list, const char *word) {
  char padded[LONGEST_KEYWORD];
  return snprintf(padded, sizeof padded, " %s ", word) < LONGEST_KEYWORD && strstr(list, padded);
}

static const char *end_of_quoted(const char *at) {
  const char quote = *at++;
  while (*at && *at != quote) at += at[0] == '\\' && at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

static const char *end_of_number(const char *at) {
  for (at++; is_word_character(*at) || *at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]));) at++;
  return at;
}

static const char *end_of_punctuator(const char *at) {
  for (size_t i = 0; i < sizeof long_punctuators / sizeof *long_punctuators; i++) {
    const char *candidate = long_punctuators[i];
    if (*at == *candidate && strncmp(at, candidate, strlen(candidate)) == 0) return at + strlen(candidate);
  }
  return at + 1;
}

const char *token_end(const char *start, token_kind *kind) {
  if (is_digit(start[0]) || (start[0] == '.' && is_digit(start[1]))) {
    *kind = TOKEN_NUMBER;
    return end_of_number(start);
  }
  const char *at = start;
  while (is_word_character(*at)) at++;
  const bool may_be_prefix = at - start <= 2 && strspn(start, "uUL8") == (size_t)(at - start);
  if (may_be_prefix && (*at == '"' || *at == '\'')) {
    *kind = *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    return end_of_quoted(at);
  }
  *kind = at > start ? TOKEN_NAME : TOKEN_PUNCTUATOR;
  return at > start ? at : end_of_punctuator(at);
}

static token classified(token raw) {
  for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++)
    if (token_is(&raw, synonyms[i][0])) raw.text = synonyms[i][1];
  if (raw.kind != TOKEN_NAME) return raw;
  if (is_listed(type_words, raw.text)) raw.kind = TOKEN_TYPE_WORD;
  if (is_listed(modifiers, raw.text)) raw.kind = TOKEN_MODIFIER;
  if (is_listed(keywords, raw.text)) raw.kind = TOKEN_KEYWORD;
  return raw;
}

const token *tokenize(arena *memory, const char *source) {
  enum { PRAGMA_TOKENS = 4 }; // _Pragma ( "..." )
  token *tokens = NULL;
  size_t count = 0, capacity = 0;
  int line = 0;
  pack_stack packs = {0};
  for (const char *at = source;;) {
    const size_t spaces = strspn(at, " \t\n\r\f\v");
    for (size_t i = 0; i < spaces; i++) line += *at++ == '\n';
    tokens = arena_reserve(memory, tokens, &capacity, count + 1, sizeof *tokens);
    if (!*at) break;
    token next = {.follows_space = spaces > 0, .pack = packs.current, .line = line};
    const char *end = token_end(at, &next.kind);
    next.text = arena_copy(memory, at, (size_t)(end - at));
    at = end;
    if (next.kind == TOKEN_NAME && is_listed(ignored_words, next.text)) continue;
    tokens[count++] = classified(next);
    if (count < PRAGMA_TOKENS || !token_is(&tokens[count - PRAGMA_TOKENS], "_Pragma")) continue;
    follow_pragma(&packs, tokens[count - 2].text);
    count -= PRAGMA_TOKENS;
  }
  tokens[count] = (token){.kind = TOKEN_END, .text = ""};
  return tokens;
}

const token *token_skip(const token *first) {
  const token *at = first;
  for (int depth = 0; at->kind != TOKEN_END;) {
    if (at->kind == TOKEN_PUNCTUATOR) depth += !!strchr("([{", at->text[0]) - !!strchr(")]}", at->text[0]);
    at++;
    if (depth <= 0) break;
  }
  return at;
}

const char *tokens_text(arena *memory, const token *first, const token *end) {
  buffer joined = {0};
  for (const token *at = first; at < end; at++) buffer_add(memory, &joined, "%s%s", at > first ? " " : "", at->text);
  return buffer_text(&joined);
}
