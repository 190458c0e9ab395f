// How IMPEL_BEGIN_SHARED gets the text of its own file into the program, with no build step: the assembler copies it.
#ifndef IMPEL_DETAIL_EMBED_H
#define IMPEL_DETAIL_EMBED_H

#include <impel/detail/declare.h>
#include <impel/detail/library_macros.h>

// The linker marks the ends of a section whose name is an identifier. So a copy needs no symbol of its own, which
// link-time optimisation could rename, drop or define twice.
extern const char impel_records[] __asm__("__start_impel_shared_files") __attribute__((visibility("hidden")));
extern const char impel_records_end[] __asm__("__stop_impel_shared_files") __attribute__((visibility("hidden")));

// "R" keeps the section from --gc-sections.
#if __has_attribute(retain)
#define IMPEL_RECORD_FLAGS "\"aR\""
#else
#define IMPEL_RECORD_FLAGS "\"a\""
#endif

// A record is the file's name, the name of the file being compiled, four bytes of length, and the text. __FILE__ is
// the path that the compiler opened, so no include path matters. The text of that literal keeps its quotes and escapes,
// so any name stays a name. ccache knows not to cache what holds an .incbin.
// clang-format off
#define IMPEL_EMBED_THIS_FILE \
  __asm__(".pushsection impel_shared_files, " IMPEL_RECORD_FLAGS ", %progbits\n" \
          ".asciz " IMPEL_TEXT(__FILE__) "\n" \
          ".asciz " IMPEL_TEXT(__BASE_FILE__) "\n" \
          ".4byte 3f - 2f\n" \
          "2: .incbin " IMPEL_TEXT(__FILE__) "\n" \
          "3: .popsection");

// The compiler is always asked about these macros.
#define IMPEL_WITH_USUAL_MACROS(names, ...) \
  IMPEL_DESCRIBE_FILE(names ", NDEBUG, CHAR_MIN, CHAR_MAX, __STDC_VERSION__, __cplusplus, __GNUC__, __clang__, __CUDACC__" \
                            ", _TGMATH_H, __CLANG_TGMATH_H", \
                      __VA_ARGS__, NDEBUG, CHAR_MIN, CHAR_MAX, __STDC_VERSION__, __cplusplus, __GNUC__, __clang__, __CUDACC__, \
                      _TGMATH_H, __CLANG_TGMATH_H)
#define IMPEL_DESCRIBE_FILE(names, ...) \
  {__BASE_FILE__, names, IMPEL_TEXT(__VA_ARGS__), impel_records, impel_records_end}

#define IMPEL_BEGIN_SHARED_AS(object, names, ...) \
  IMPEL_BEGIN_DECLARATION IMPEL_EMBED_THIS_FILE \
  __extension__ static const impel_shared_file IMPEL_JOIN(object, _file) = IMPEL_WITH_USUAL_MACROS(names, __VA_ARGS__); \
  IMPEL_DECLARE(object, .form = IMPEL_FORM_SHARED, .shared_file = &IMPEL_JOIN(object, _file), \
                .text = IMPEL_LIBRARY_MACROS) \
  IMPEL_BEGIN_SHARED_CODE IMPEL_END_DECLARATION
// clang-format on

#endif
