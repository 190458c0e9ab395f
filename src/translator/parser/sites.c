// A function's text arrives with its macros expanded. To quote a statement as it was written, Impel's own macros are
// folded up again, by patterns that the preprocessor makes from the very same macros.
#include <impel/atomic.h>
#include <impel/local.h>

#include "translator/guards/markers.h"
#include "translator/parser/access.h"

enum { LONGEST_QUOTE = 160, MAX_ARGUMENTS = 4 };

// It differs from use to use.
#undef IMPEL_HERE
#define IMPEL_HERE ANY_3

// ANY_k stands for any tokens.
// clang-format off
#define MACRO(...) {IMPEL_TEXT(__VA_ARGS__), #__VA_ARGS__}
static const struct {
  const char *expanded, *written;
} macros[] = {
    MACRO(impel_at(ANY_0, ANY_1, ANY_2)),
    MACRO(impel_subspan(ANY_0, ANY_1, ANY_2)),
    MACRO(impel_read_only(ANY_0)),
    MACRO(impel_span_of_array(ANY_0, ANY_1)),
    MACRO(impel_writable_span_of_array(ANY_0, ANY_1)),
    MACRO(impel_atomic_add(ANY_0, ANY_1)),
    MACRO(impel_atomic_min(ANY_0, ANY_1)),
    MACRO(impel_atomic_max(ANY_0, ANY_1)),
    MACRO(impel_atomic_and(ANY_0, ANY_1)),
    MACRO(impel_atomic_or(ANY_0, ANY_1)),
    MACRO(impel_atomic_xor(ANY_0, ANY_1)),
    MACRO(impel_atomic_exchange(ANY_0, ANY_1)),
    MACRO(impel_atomic_compare_exchange(ANY_0, ANY_1, ANY_2)),
    MACRO(NULL),
    MACRO(bool),
    {"((ANY_0) ? (void)0 : impel_fail_assertion(ANY_1))", "assert(ANY_0)"},
    {"impel_transform_locally(ANY_0)", "impel_local_transform(...)"},
    {"(*(ANY_0)impel_reduce_locally(ANY_1))", "impel_local_reduce(...)"},
    {"impel_inclusive_scan_locally(ANY_0)", "impel_local_inclusive_scan(...)"},
    {"impel_exclusive_scan_locally(ANY_0)", "impel_local_exclusive_scan(...)"},
    {"impel_sort_locally(ANY_0)", "impel_local_sort(...)"},
    {"impel_lower_bound_locally(ANY_0)", "impel_local_lower_bound(...)"},
};
// clang-format on
enum { MACRO_COUNT = sizeof macros / sizeof *macros };

typedef struct folding {
  const token *expanded, *written;
} folding;

typedef struct stretch {
  const token *first, *end;
} stretch;

static const folding *foldings(parser *p) {
  if (p->foldings) return p->foldings;
  folding *made = arena_take(&p->memory, MACRO_COUNT * sizeof *made);
  for (int k = 0; k < MACRO_COUNT; k++)
    made[k] = (folding){tokenize(&p->memory, macros[k].expanded), tokenize(&p->memory, macros[k].written)};
  return p->foldings = made;
}

// -1 for a token that stands for itself.
static int argument_number(const token *one) {
  return strncmp(one->text, "ANY_", strlen("ANY_")) == 0 ? one->text[strlen("ANY_")] - '0' : -1;
}

// Returns the token after a match at the start of `text`, or null.
static const token *match(const token *pattern, stretch text, stretch arguments[MAX_ARGUMENTS]) {
  const token *at = text.first;
  for (; pattern->kind != TOKEN_END; pattern++) {
    const int number = argument_number(pattern);
    if (at >= text.end || (number < 0 && !token_is(at, pattern->text))) return NULL;
    if (number < 0) {
      at++;
    } else if (arguments[number].first) {
      const ptrdiff_t length = arguments[number].end - arguments[number].first;
      at = length < text.end - at ? at + length : text.end;
    } else {
      arguments[number].first = at;
      do at = token_skip(at);
      while (at < text.end && !token_is(at, pattern[1].text));
      if (at > text.end) return NULL;
      arguments[number].end = at;
    }
  }
  return at;
}

static bool ends_with(const char *name, const char *suffix) {
  return strlen(name) > strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

// A function's body goes by the function's name.
static int written_length(const char *name) {
  return (int)(strlen(name) - (ends_with(name, "_impel_body") ? strlen("_impel_body") : 0));
}

static void quote(parser *p, buffer *to, stretch text);

// Quotes a macro that starts `text`, or else one token, and returns what follows.
static const token *quote_next(parser *p, buffer *to, stretch text) {
  for (const folding *macro = foldings(p); macro < p->foldings + MACRO_COUNT; macro++) {
    stretch arguments[MAX_ARGUMENTS] = {{0}};
    const token *after = match(macro->expanded, text, arguments);
    if (!after) continue;
    for (const token *at = macro->written; at->kind != TOKEN_END; at++) {
      const int number = argument_number(at);
      buffer_add(&p->memory, to, "%s%s", at->follows_space ? " " : "", number < 0 ? at->text : "");
      if (number >= 0) quote(p, to, arguments[number]);
    }
    return after;
  }
  buffer_add(&p->memory, to, "%.*s", written_length(text.first->text), text.first->text);
  return text.first + 1;
}

static void quote(parser *p, buffer *to, stretch text) {
  for (const token *at = text.first; at < text.end && to->length <= LONGEST_QUOTE;) {
    if (at > text.first && at->follows_space) buffer_add(&p->memory, to, " ");
    at = quote_next(p, to, (stretch){at, text.end});
  }
}

bool keeps_sites(const parser *p) { return p->at.item->origin && !code_is_step(p); }

static const char *site_text(parser *p, stretch text) {
  buffer statement = {0};
  quote(p, &statement, text);
  const impel_declaration *origin = p->at.item->origin;
  const char *name = p->at.function->function->name;
  return CODE(p, "`%.*s` (%s:%d)%s, at `%.*s%s`", written_length(name), name, origin->file, line_of(p, text.first),
              origin == p->subject ? "" : CODE(p, ", reached from `%s`", p->subject->name), LONGEST_QUOTE,
              buffer_text(&statement), statement.length > LONGEST_QUOTE ? "..." : "");
}

const char *site_mark(parser *p, const token *first, const token *end) {
  if (!keeps_sites(p)) return "";
  const int number = ++p->checks.label_count;
  if (number == p->checks.wanted_label) p->checks.label = site_text(p, (stretch){first, end});
  return marker(p, MARK_STATEMENT, CODE(p, "self.statement = %d, ", number));
}

const char *site_keeper(parser *p) {
  return keeps_sites(p) ? marker(p, MARK_STATEMENT, "const impel_site_keeper keeper(self); ") : "";
}
