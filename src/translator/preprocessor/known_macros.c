// The macros that shared code may use without defining them.
#include "translator/preprocessor/preprocessor.h"

#include <impel/detail/preprocess.h>

#include <float.h>
#include <limits.h>
#include <math.h>

// The text of the public headers whose macros work inside functions. The build makes it; see cmake/embed_kernels.cmake.
extern const char *const function_headers[];

// The compiler of the library spells out each standard macro as it would have for the user.
#define AS_HERE(...) \
  { #__VA_ARGS__, IMPEL_TEXT(__VA_ARGS__) }
#define OF_WIDTH(bits)                                                 \
  {                                                                    \
    "INT" #bits "_MIN, INT" #bits "_MAX, UINT" #bits "_MAX",           \
        IMPEL_TEXT(INT##bits##_MIN, INT##bits##_MAX, UINT##bits##_MAX) \
  }
#define OF_FLOAT(T)                                                                                         \
  AS_HERE(T##_MIN, T##_MAX, T##_TRUE_MIN, T##_EPSILON, T##_DIG, T##_DECIMAL_DIG, T##_MANT_DIG, T##_MIN_EXP, \
          T##_MAX_EXP, T##_MIN_10_EXP, T##_MAX_10_EXP)

typedef struct macro_list {
  const char *names, *values;
} macro_list;

static const macro_list standard_macros[] = {
    AS_HERE(NULL, bool, true, false, offsetof(type, member)),
    AS_HERE(CHAR_BIT, SCHAR_MIN, SCHAR_MAX, UCHAR_MAX, SHRT_MIN, SHRT_MAX, USHRT_MAX, INT_MIN, INT_MAX, UINT_MAX),
    AS_HERE(LONG_MIN, LONG_MAX, ULONG_MAX, LLONG_MIN, LLONG_MAX, ULLONG_MAX, SIZE_MAX, PTRDIFF_MIN, PTRDIFF_MAX),
    AS_HERE(INTPTR_MIN, INTPTR_MAX, UINTPTR_MAX, INTMAX_MIN, INTMAX_MAX, UINTMAX_MAX),
    OF_WIDTH(8),
    OF_WIDTH(16),
    OF_WIDTH(32),
    OF_WIDTH(64),
    OF_WIDTH(_LEAST8),
    OF_WIDTH(_LEAST16),
    OF_WIDTH(_LEAST32),
    OF_WIDTH(_LEAST64),
    OF_WIDTH(_FAST8),
    OF_WIDTH(_FAST16),
    OF_WIDTH(_FAST32),
    OF_WIDTH(_FAST64),
    OF_FLOAT(FLT),
    OF_FLOAT(DBL),
    AS_HERE(FLT_RADIX),
};

static const macro_list math_macros[] = {
    AS_HERE(INFINITY, NAN, HUGE_VAL, HUGE_VALF, FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL),
    AS_HERE(M_E, M_LOG2E, M_LOG10E, M_LN2, M_LN10, M_PI, M_PI_2, M_PI_4, M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT2,
            M_SQRT1_2),
    AS_HERE(isnan(x), isinf(x), isfinite(x), isnormal(x), signbit(x), fpclassify(x), isunordered(x, y)),
    AS_HERE(isgreater(x, y), isgreaterequal(x, y), isless(x, y), islessequal(x, y), islessgreater(x, y)),
};

// These paste, or must differ from the header's. The macros that declare things have done so by themselves.
static const char other_macros[] = "#define INT8_C(n) n\n"
                                   "#define INT16_C(n) n\n"
                                   "#define INT32_C(n) n\n"
                                   "#define INT64_C(n) n##L\n"
                                   "#define INTMAX_C(n) n##L\n"
                                   "#define UINT8_C(n) n\n"
                                   "#define UINT16_C(n) n\n"
                                   "#define UINT32_C(n) n##U\n"
                                   "#define UINT64_C(n) n##UL\n"
                                   "#define UINTMAX_C(n) n##UL\n"
                                   "#undef IMPEL_HERE\n"
                                   "#define IMPEL_DEFINE(...)\n"
                                   "#define IMPEL_SHARED(...)\n"
                                   "#define IMPEL_STRUCT(...)\n"
                                   "#define IMPEL_ADOPT(...)\n";

static const word *words_of(preprocessor *pp, const char *text) {
  return split_into_words(&pp->memory, text, strlen(text));
}

static void obey_directives_in(preprocessor *pp, const char *text) {
  for (pp->source = words_of(pp, text); next_source_word(pp);) continue;
}

// Takes the words up to the next comma outside all brackets, and returns whether there was one.
static bool take_item(preprocessor *pp, const word **from, word_list *item) {
  for (int depth = 0; *from; *from = (*from)->next) {
    const char first = (*from)->text[0];
    if (depth == 0 && first == ',') {
      *from = (*from)->next;
      return true;
    }
    depth += !!strchr("([{", first) - !!strchr(")]}", first);
    append_word(&pp->memory, item, *from);
  }
  return false;
}

static bool words_equal(const word *a, const word *b) {
  for (; a && word_is(b, a->text); b = b->next) a = a->next;
  return !a && !b;
}

// A use with arguments, as in MIN(a, b), expands to the macro's own definition.
static void define_as_expanded(preprocessor *pp, word_list use, word *expansion) {
  if (use.first->next) use.first->next->follows_space = false;
  if (expansion) expansion->follows_space = true;
  use.last->next = expansion;
  define_macro(pp, use.first);
}

// A name that expands to itself was no macro.
bool define_listed_macros(preprocessor *pp, const char *names, const char *values) {
  const word *next_name = words_of(pp, names), *next_value = words_of(pp, values);
  for (bool has_more = true; has_more;) {
    word_list name = {0}, value = {0};
    has_more = take_item(pp, &next_name, &name);
    if (take_item(pp, &next_value, &value) != has_more) return false;
    if (!name.first) continue;
    if (words_equal(name.first, value.first))
      undefine_macro(pp, name.first->text);
    else
      define_as_expanded(pp, name, value.first);
  }
  return true;
}

static word_list take_line(preprocessor *pp, const char **text) {
  const size_t length = strcspn(*text, "\n");
  word_list line = {0};
  for (const word *at = split_into_words(&pp->memory, *text, length); at; at = at->next)
    append_word(&pp->memory, &line, at);
  *text += length + ((*text)[length] != '\0');
  return line;
}

// A name that was no macro may still become one, by a standard header that the shared code includes.
void define_library_macros(preprocessor *pp, const char *answers) {
  while (*answers) {
    const word_list use = take_line(pp, &answers), expansion = take_line(pp, &answers);
    if (!use.first) continue;
    if (!words_equal(use.first, expansion.first))
      define_as_expanded(pp, use, expansion.first);
    else if (strncmp(use.first->text, "M_", strlen("M_")) == 0) // strict C's <math.h> lacks these
      undefine_macro(pp, use.first->text);
  }
}

void define_known_macros(preprocessor *pp) {
  pp->reads_own_headers = true;
  for (size_t i = 0; i < sizeof standard_macros / sizeof *standard_macros; i++)
    define_listed_macros(pp, standard_macros[i].names, standard_macros[i].values);
  for (const char *const *header = function_headers; *header; header++) obey_directives_in(pp, *header);
  obey_directives_in(pp, other_macros);
  pp->reads_own_headers = false;
}

void define_math_macros(preprocessor *pp) {
  if (pp->has_math_macros) return;
  pp->has_math_macros = pp->reads_own_headers = true;
  for (size_t i = 0; i < sizeof math_macros / sizeof *math_macros; i++)
    define_listed_macros(pp, math_macros[i].names, math_macros[i].values);
  pp->reads_own_headers = false;
}

void define_complex_macros(preprocessor *pp) {
  define_listed_macros(pp, "complex, _Complex_I, I, CMPLX(x, y), CMPLXF(x, y)",
                       "_Complex, 1.0iF, 1.0iF, __builtin_complex((double)(x), (double)(y)),"
                       "__builtin_complex((float)(x), (float)(y))");
}

static bool is_set(const preprocessor *pp, const char *name) {
  const macro *known = dictionary_get(&pp->macros, name);
  return known && known->is_defined;
}

void heed_listed_macros(preprocessor *pp) {
  if (is_set(pp, "_TGMATH_H") || is_set(pp, "__CLANG_TGMATH_H")) refuse_type_generic_math(pp);
  const char *definition = is_set(pp, "NDEBUG")
                               ? "assert(x) ((void)0)"
                               : "assert(x) ((x) ? (void)0 : impel_fail_assertion(__LINE__, IMPEL_HERE))";
  define_macro(pp, words_of(pp, definition))->is_assumed = true;
}
