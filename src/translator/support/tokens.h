// Cuts preprocessed C into tokens.
#ifndef IMPEL_TRANSLATOR_SUPPORT_TOKENS_H
#define IMPEL_TRANSLATOR_SUPPORT_TOKENS_H

#include "translator/support/arena.h"

#include <string.h>

typedef enum token_kind {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_TYPE_WORD, // int, struct, __typeof__, ...
  TOKEN_MODIFIER,  // the other keywords that can start a declaration: const, static, __attribute__, ...
  TOKEN_KEYWORD,
  TOKEN_NUMBER,
  TOKEN_CHARACTER,
  TOKEN_STRING,
  TOKEN_PUNCTUATOR, // also any character that has no place in C
} token_kind;

typedef struct token {
  token_kind kind;
  const char *text;
  bool follows_space;
  uint8_t pack; // what the text's own #pragma pack has set at this point; see translator/preprocessor/pragmas.h
  int line;     // how many line breaks come before it
} token;

// The start of the name that stands for a macro whose meaning the preprocessor does not know.
#define UNLISTED_MACRO "impel_unlisted_macro_"

// Takes any text. The result ends with TOKEN_END. Each keyword gets one spelling, and pragmas and the words that
// change nothing on a device (inline, restrict, ...) are dropped.
const token *tokenize(arena *memory, const char *source);

// The end of the token that starts at `start`. Its kind is told by its shape alone, so no name is a keyword.
const char *token_end(const char *start, token_kind *kind);

static inline bool token_is(const token *one, const char *wanted) {
  return one->text[0] == wanted[0] && strcmp(one->text, wanted) == 0;
}

static inline bool token_is_qualifier(const token *one) { return token_is(one, "const") || token_is(one, "volatile"); }

static inline bool token_starts_tag(const token *one) {
  return token_is(one, "struct") || token_is(one, "union") || token_is(one, "enum");
}

// The token after `first`, or after the bracket that closes it. Never passes the end.
const token *token_skip(const token *first);

// The tokens before `end`, with a space between each two.
const char *tokens_text(arena *memory, const token *first, const token *end);

#endif
