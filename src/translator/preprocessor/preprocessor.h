// A C preprocessor for the part of a file between IMPEL_BEGIN_SHARED and IMPEL_END_SHARED. The user's compiler has
// accepted that text, but knew macros that this one does not; so where the two could part ways, this one refuses.
#ifndef IMPEL_TRANSLATOR_PREPROCESSOR_PREPROCESSOR_H
#define IMPEL_TRANSLATOR_PREPROCESSOR_PREPROCESSOR_H

#include "translator/support/dictionary.h"
#include "translator/support/tokens.h"

// A preprocessing token, in a list.
typedef struct word {
  token_kind kind;
  const char *text;
  int line;
  bool starts_line, follows_space;
  const struct ancestor *ancestors; // the macros that it came from, which it cannot start again
  struct word *next;
} word;

// Starts as {0}.
typedef struct word_list {
  word *first, *last;
} word_list;

typedef struct macro {
  bool is_defined;
  bool is_assumed;  // it is from a header that the file may not have included, so no #ifdef can be answered
  bool is_unlisted; // the file defines it above the shared code, but does not name it in IMPEL_BEGIN_SHARED
  bool has_parameters, is_variadic;
  int parameter_count;
  const char **parameters;
  const word *body;
} macro;

typedef struct preprocessor {
  arena memory;
  dictionary macros; // of macro; a name that is absent may or may not have been a macro to the compiler
  const char *file;
  unsigned file_number; // see translator/preprocessor/lines.h
  int line;
  int depth;

  const word *source;           // the words that have not been looked at
  struct condition *conditions; // the open #if groups, innermost first
  bool reads_own_headers, has_math_macros;
} preprocessor;

// The text continues a sentence whose subject is the line being read: "tests ...".
PRINTF_LIKE(2) _Noreturn void refuse_line(preprocessor *pp, const char *format, ...);

_Noreturn static inline void refuse_type_generic_math(preprocessor *pp) {
  refuse_line(pp, "is under <tgmath.h>, which changes what `sqrt` and its kin mean. Include <math.h> instead.");
}

// ---- words.c

const word *split_into_words(arena *memory, const char *text, size_t bytes);

static inline bool word_is(const word *one, const char *text) { return one && strcmp(one->text, text) == 0; }

// Returns the copy.
word *append_word(arena *memory, word_list *to, const word *model);

// Adds a word to a text, with a space wherever it had one or would otherwise melt into `previous`, which may be null.
void write_word(arena *memory, buffer *to, const word *previous, const word *added);

// ---- directives.c

// Obeys directives up to the next word of code, and returns it. Null at the end of the source.
const word *next_source_word(preprocessor *pp);

// ---- macros.c

// `definition` is what follows #define.
macro *define_macro(preprocessor *pp, const word *definition);
void undefine_macro(preprocessor *pp, const char *name);

const word *expand_words(preprocessor *pp, const word *words);

// Expands the source, up to but not including the word `stop`. `*has_stopped` says whether that came.
const word *expand_source(preprocessor *pp, const char *stop, bool *has_stopped);

// ---- known_macros.c

// Those of the standard headers and of Impel's.
void define_known_macros(preprocessor *pp);

// Those that the compiler was asked about: a list of names, and the same list expanded. False if the two do not match.
bool define_listed_macros(preprocessor *pp, const char *names, const char *values);

// Those that the compiler had under the names of the C library; see <impel/detail/library_macros.h>.
void define_library_macros(preprocessor *pp, const char *answers);

// These are not known beforehand, since a program without the header may have its own isnan, or call anything I.
void define_math_macros(preprocessor *pp);
void define_complex_macros(preprocessor *pp);

// Defines assert by NDEBUG, and refuses <tgmath.h>.
void heed_listed_macros(preprocessor *pp);

#endif
