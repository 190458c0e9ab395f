// How a source file hands the text of its shared types and functions to the library.
#ifndef IMPEL_DETAIL_DECLARE_H
#define IMPEL_DETAIL_DECLARE_H

#include <impel/detail/facts.h>

#include <limits.h>

// These start and end a macro that stands at file scope. A compiler that misses a semicolon skips one declaration and
// shows the line where it stopped, so the first is there to be skipped, and both lines say what to do.
#define IMPEL_BEGIN_DECLARATION _Static_assert(1, ""); // an error here: put a ; after the declaration above yours
#define IMPEL_END_DECLARATION _Static_assert(1, "")    // an error here: put a ; after the macro's last parenthesis

// Code that every function may call, on any back end. The library keeps its text, so no user's file has to.
#ifdef IMPEL_KEEP_LIBRARY_TEXT
#define IMPEL_LIBRARY_CODE(name, ...) __VA_ARGS__ __extension__ static const char name[] = IMPEL_TEXT(__VA_ARGS__)
#else
#define IMPEL_LIBRARY_CODE(name, ...) __VA_ARGS__ struct name // something for the semicolon to end, in C++ too
#endif

// What the C compiler can tell about a type by itself.
// clang-format off
IMPEL_LIBRARY_CODE(impel_kind_code,
  typedef enum impel_kind {
    IMPEL_KIND_OTHER,
    IMPEL_KIND_BOOL,
    IMPEL_KIND_INT8,
    IMPEL_KIND_UINT8,
    IMPEL_KIND_INT16,
    IMPEL_KIND_UINT16,
    IMPEL_KIND_INT32,
    IMPEL_KIND_UINT32,
    IMPEL_KIND_INT64,
    IMPEL_KIND_UINT64,
    IMPEL_KIND_FLOAT,
    IMPEL_KIND_DOUBLE,
    IMPEL_KIND_LONG_DOUBLE,
    IMPEL_KIND_INT128,
    IMPEL_KIND_UINT128,
    IMPEL_KIND_FLOAT16,
    IMPEL_KIND_BFLOAT16,
    IMPEL_KIND_FLOAT_COMPLEX,
    IMPEL_KIND_DOUBLE_COMPLEX,
  } impel_kind;

  typedef struct impel_float16 { uint16_t bits; } impel_float16;
  typedef struct impel_bfloat16 { uint16_t bits; } impel_bfloat16;
);

// The compiler's own floats of 16 bits, or types that nothing else has.
#if defined(__FLT16_MANT_DIG__) && !defined(__cplusplus)
__extension__ typedef _Float16 impel_native_float16;
#else
typedef struct impel_no_float16 *impel_native_float16;
#endif
#if !defined(__cplusplus) && (defined(__BFLT16_MANT_DIG__) || /* Clang has no macro for it */ \
                              (defined(__clang__) && __clang_major__ >= 17 && (defined(__x86_64__) || defined(__aarch64__))))
#define IMPEL_HAS_NATIVE_BFLOAT16
__extension__ typedef __bf16 impel_native_bfloat16;
#else
typedef struct impel_no_bfloat16 *impel_native_bfloat16;
#endif

#define IMPEL_CHAR_KIND (CHAR_MIN < 0 ? IMPEL_KIND_INT8 : IMPEL_KIND_UINT8)
#define IMPEL_KIND_OF(T) \
  _Generic(*(__typeof__(T) *)0, \
    _Bool: IMPEL_KIND_BOOL, char: IMPEL_CHAR_KIND, \
    signed char: IMPEL_KIND_INT8, unsigned char: IMPEL_KIND_UINT8, \
    short: IMPEL_KIND_INT16, unsigned short: IMPEL_KIND_UINT16, \
    int: IMPEL_KIND_INT32, unsigned: IMPEL_KIND_UINT32, \
    long: IMPEL_KIND_INT64, unsigned long: IMPEL_KIND_UINT64, \
    long long: IMPEL_KIND_INT64, unsigned long long: IMPEL_KIND_UINT64, \
    float: IMPEL_KIND_FLOAT, double: IMPEL_KIND_DOUBLE, long double: IMPEL_KIND_LONG_DOUBLE, \
    __int128_t: IMPEL_KIND_INT128, __uint128_t: IMPEL_KIND_UINT128, \
    impel_float16: IMPEL_KIND_FLOAT16, impel_native_float16: IMPEL_KIND_FLOAT16, \
    impel_bfloat16: IMPEL_KIND_BFLOAT16, impel_native_bfloat16: IMPEL_KIND_BFLOAT16, \
    float _Complex: IMPEL_KIND_FLOAT_COMPLEX, double _Complex: IMPEL_KIND_DOUBLE_COMPLEX, \
    default: IMPEL_KIND_OTHER)
// clang-format on

// A type as one source file spells it. Structs are found by that spelling among the file's declarations.
typedef struct impel_spelling {
  const char *text;
  size_t size;
  uint32_t alignment;
  impel_kind kind;
} impel_spelling;

#define IMPEL_SPELLING(text, T) \
  { text, sizeof(T), __alignof__(T), IMPEL_KIND_OF(T) }

// A parameter of a function, or a field of an adopted struct.
typedef struct impel_member {
  impel_spelling type; // a parameter's text is its whole declaration, such as "const point p"
  const char *name;    // fields only
  size_t offset;       // fields only
} impel_member;

typedef enum impel_form {
  IMPEL_FORM_SHARED,
  IMPEL_FORM_STRUCT,
  IMPEL_FORM_ADOPTED,
  IMPEL_FORM_MAP,
  IMPEL_FORM_OP,
  IMPEL_FORM_LESS,
  IMPEL_FORM_EQUAL,
  IMPEL_FORM_EFFECT,
} impel_form;

// One source file. It starts as zeroes, and all its members are the library's.
typedef struct impel_unit {
  struct impel_unit *next;
  struct impel_declaration *declarations;
  size_t loaded_count;
  void *state;
} impel_unit;

// What IMPEL_BEGIN_SHARED knows; see <impel/detail/embed.h>.
typedef struct impel_shared_file {
  const char *main_file;                  // the one being compiled
  const char *macro_names, *macro_values; // one list, as written and expanded
  const char *records, *records_end;      // all copied files of this program or library
} impel_shared_file;

// One use of IMPEL_SHARED, IMPEL_BEGIN_SHARED, IMPEL_STRUCT, IMPEL_ADOPT or a function macro.
typedef struct impel_declaration {
  impel_form form;
  impel_kind char_kind; // in its lowest byte, and above that the bits of <impel/detail/facts.h>
  const char *file;
  int32_t line;
  int32_t member_count;
  const impel_member *members;
  const char *name;
  const char *text;        // the shared code, or the body with its braces
  impel_spelling type;     // the struct itself, or the function's result
  impel_spelling captures; // its text is the list of fields; all zero without captures
  const struct impel_loops *loops;
  const impel_shared_file *shared_file; // then `text` is IMPEL_LIBRARY_MACROS, or null
  impel_unit *unit;
  struct impel_declaration *next; // this and `state` are the library's
  void *state;
} impel_declaration;

IMPEL_API void impel_unit_add(impel_declaration *declaration);
IMPEL_API void impel_unit_remove(impel_declaration *declaration);

static impel_unit impel_this_unit IMPEL_UNUSED;

// Defines the declaration `object` and keeps it known to the library while this code is loaded.
#define IMPEL_DECLARE(object, ...) IMPEL_DECLARE_WITH(0, object, __VA_ARGS__)
#define IMPEL_DECLARE_WITH(facts, object, ...)                                                                 \
  __extension__ static impel_declaration object = {.char_kind = IMPEL_FACTS_HERE | IMPEL_FACT_HEADERS | facts, \
                                                   .file = __FILE__ IMPEL_HEADERS_HERE,                        \
                                                   .line = __LINE__,                                           \
                                                   .unit = &impel_this_unit,                                   \
                                                   __VA_ARGS__};                                               \
  __attribute__((constructor(101))) static void IMPEL_JOIN(object, _add)(void) {                               \
    object.char_kind |= IMPEL_FACTS_OF_FILE;                                                                   \
    impel_unit_add(&object);                                                                                   \
  }                                                                                                            \
  __attribute__((destructor(101))) static void IMPEL_JOIN(object, _remove)(void) { impel_unit_remove(&object); }

// Between these two, a * b + c is never contracted, so that CPU and GPU round alike.
// Code with impel_fast_math is the exception. IMPEL_OPTIONS_FOR_* stands before such a function, and
// IMPEL_PRAGMAS_FOR_* at the start of such a block, since GCC has its options for whole functions, and Clang for
// blocks.
#if defined(__CUDACC__) // nvcc knows none of these pragmas
#define IMPEL_BEGIN_SHARED_CODE
#define IMPEL_END_SHARED_CODE
#elif defined(__clang__) && (defined(__x86_64__) || defined(__powerpc64__) || __clang_major__ >= 16)
#define IMPEL_BEGIN_SHARED_CODE _Pragma("float_control(push)") _Pragma("STDC FP_CONTRACT OFF")
#define IMPEL_END_SHARED_CODE _Pragma("float_control(pop)")
#elif defined(__clang__)
#define IMPEL_BEGIN_SHARED_CODE _Pragma("STDC FP_CONTRACT OFF")
#define IMPEL_END_SHARED_CODE _Pragma("STDC FP_CONTRACT DEFAULT")
#else
// If this pragma changes a predefined macro, GCC drops the rest of the macro that it is expanding. So it names no level
// such as O3, and repeats the options that GCC before 12 would reset.
#if defined(__FAST_MATH__)
#define IMPEL_KEPT_OPTIONS "fast-math",
#elif defined(__NO_MATH_ERRNO__)
#define IMPEL_KEPT_OPTIONS "no-math-errno",
#else
#define IMPEL_KEPT_OPTIONS
#endif
// See IMPEL_UNFUSED_LEVELS in <impel/detail/loops.h>.
#if __GNUC__ < 16 && (defined(__ARM_FEATURE_COMPLEX) || \
                      (__GNUC__ >= 12 && (defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__))))
#define IMPEL_EVERY_LEVEL_CAN_FUSE
#define IMPEL_VECTORIZE "tree-loop-vectorize", "no-tree-slp-vectorize"
#else
#define IMPEL_VECTORIZE "tree-vectorize"
#endif
// Range propagation turns `x % 2 == 0` into a cast to bool that GCC cannot vectorise.
#define IMPEL_GCC_OPTIONS(...) IMPEL_KEPT_OPTIONS __VA_ARGS__, "vect-cost-model=dynamic", "no-tree-vrp"
#define IMPEL_STRICT_OPTIONS IMPEL_GCC_OPTIONS("fp-contract=off", IMPEL_VECTORIZE)
#define IMPEL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define IMPEL_BEGIN_SHARED_CODE \
  _Pragma("GCC push_options") IMPEL_APPLY(IMPEL_PRAGMA, GCC optimize(IMPEL_STRICT_OPTIONS))
#define IMPEL_END_SHARED_CODE _Pragma("GCC pop_options")
#endif

#ifdef IMPEL_GCC_OPTIONS
#define IMPEL_FAST_OPTIONS "fp-contract=fast,associative-math,no-signed-zeros,no-trapping-math,tree-slp-vectorize"
#define IMPEL_OPTIONS_FOR_fast __attribute__((optimize(IMPEL_FAST_OPTIONS), flatten))
#define IMPEL_PRAGMAS_FOR_fast
#else
#define IMPEL_OPTIONS_FOR_fast
#define IMPEL_PRAGMAS_FOR_fast _Pragma("clang fp contract(fast) reassociate(on)")
#endif
#define IMPEL_OPTIONS_FOR_strict
#define IMPEL_FACT_FOR_strict 0
#define IMPEL_FACT_FOR_fast IMPEL_FACT_FAST_MATH

// `native` to the C compiler, and `device` to the translator.
#define IMPEL_NATIVE_ELSE(native, device) _Generic((impel_unit *)0, impel_unit * : native, default : device)

#endif
