// A kernel is followed by a declaration of itself to the machine:
//
//   __global__ void __launch_bounds__(256) name(...) {...}
//   void name(...) {...} static const int emulated_name = emulated_declare_kernel("name", ..., 256);
//
// A shared variable becomes a reference into the block's memory:
//
//   __shared__ T items[N];
//   struct holder { T items[N]; }; static auto &items = emulated::shared<holder>::address()->items;
#include "nvrtc/rewrite.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

// A word, a literal, a preprocessor's line or one other character. It is empty at the end of the text.
typedef struct token {
  const char *begin, *end;
} token;

#define TEXT_OF(piece) (int)((piece).end - (piece).begin), (piece).begin

static bool is_word_character(char character) { return isalnum((unsigned char)character) || character == '_'; }

static const char *end_of_word(const char *at) {
  const bool is_number = isdigit((unsigned char)*at);
  while (is_word_character(*at) || (is_number && *at == '\'')) at++;
  return at;
}

static const char *end_of_literal(const char *at) {
  const char quote = *at++;
  while (*at && *at != quote) at += at[0] == '\\' && at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

static token after(token previous) {
  const char *at = previous.end;
  while (isspace((unsigned char)*at)) at++;
  if (is_word_character(*at)) return (token){at, end_of_word(at)};
  if (*at == '"' || *at == '\'') return (token){at, end_of_literal(at)};
  if (*at == '#') return (token){at, strchrnul(at, '\n')};
  return (token){at, *at ? at + 1 : at};
}

static bool is(token piece, const char *text) {
  return (size_t)(piece.end - piece.begin) == strlen(text) && memcmp(piece.begin, text, strlen(text)) == 0;
}

// If `piece` opens a bracket, the token that closes it; else itself.
static token group_end(token piece) {
  for (int depth = 0; *piece.begin; piece = after(piece)) {
    depth += (strchr("([{", *piece.begin) != NULL) - (strchr(")]}", *piece.begin) != NULL);
    if (depth <= 0) break;
  }
  return piece;
}

typedef struct rewriter {
  FILE *out;
  const char *copied; // the source up to here is written or dropped
  int holder_count;
} rewriter;

static void copy_up_to(rewriter *work, const char *end) {
  fwrite(work->copied, 1, (size_t)(end - work->copied), work->out);
  work->copied = end;
}

static void drop(rewriter *work, token piece) {
  copy_up_to(work, piece.begin);
  for (; work->copied < piece.end; work->copied++) fputc(*work->copied == '\n' ? '\n' : ' ', work->out);
}

// Returns the last token that it dealt with, as the next two do.
static token rewrite_shared(rewriter *work, token keyword) {
  const int holder = work->holder_count++;
  drop(work, keyword);
  fprintf(work->out, "struct emulated_holder_%d {", holder);
  token end = after(keyword);
  while (*end.begin && !is(end, ";")) end = after(group_end(end));
  copy_up_to(work, end.end);
  fputs(" };", work->out);

  // A name is the last word before a comma or the semicolon, outside all brackets.
  token name = keyword;
  int angle_depth = 0;
  for (token piece = after(keyword); piece.begin < end.end; piece = after(group_end(piece))) {
    angle_depth += is(piece, "<") - is(piece, ">");
    if (is_word_character(*piece.begin)) name = piece;
    if (is(piece, ";") || (is(piece, ",") && angle_depth == 0))
      fprintf(work->out, " static auto &%.*s = ::emulated::shared<emulated_holder_%d>::address()->%.*s;", TEXT_OF(name),
              holder, TEXT_OF(name));
  }
  return end;
}

static void rewrite_until(rewriter *work, token piece, const char *end);

static token rewrite_kernel(rewriter *work, token keyword) {
  drop(work, keyword);
  const char *const no_bounds = "()";
  token name = keyword, bounds = {no_bounds, no_bounds + strlen(no_bounds)}, piece = after(keyword);
  for (; *piece.begin && !is(piece, "{") && !is(piece, ";"); piece = after(group_end(piece))) {
    if (is(piece, "__launch_bounds__")) {
      bounds = (token){after(piece).begin, group_end(after(piece)).end};
      drop(work, (token){piece.begin, bounds.end});
    } else if (is_word_character(*piece.begin)) {
      name = piece;
    }
  }
  if (!is(piece, "{")) return piece;

  const token end = group_end(piece);
  rewrite_until(work, piece, end.end);
  fprintf(work->out,
          " static const int emulated_%.*s = emulated_declare_kernel(\"%.*s\", "
          "[](void **arguments) { ::emulated::call(%.*s, arguments); }, "
          "::emulated::parameter_bytes(%.*s), ::emulated::most_threads%.*s);",
          TEXT_OF(name), TEXT_OF(name), TEXT_OF(name), TEXT_OF(name), TEXT_OF(bounds));
  return end;
}

static void rewrite_until(rewriter *work, token piece, const char *end) {
  for (; piece.begin < end; piece = after(piece)) {
    if (is(piece, "static") && is(after(piece), "__shared__"))
      drop(work, piece);
    else if (is(piece, "__shared__"))
      piece = rewrite_shared(work, piece);
    else if (is(piece, "__global__"))
      piece = rewrite_kernel(work, piece);
  }
  copy_up_to(work, end);
}

void rewrite_keywords(const char *source, FILE *out) {
  rewriter work = {.out = out, .copied = source};
  rewrite_until(&work, after((token){source, source}), source + strlen(source));
}
