// Probes that find out what the user's compiler means where compilers, their options and pragmas differ. The
// translator then gives a function the same meaning on a GPU.
#ifndef IMPEL_DETAIL_FACTS_H
#define IMPEL_DETAIL_FACTS_H

#include <impel/detail/preprocess.h>

// The lowest byte of a word of facts is the impel_kind of char. These are its other bits.
enum {
  IMPEL_FACT_PROBED = 1 << 8,                    // programs that were built with 0.1.0 report only the kind of char
  IMPEL_FACT_BUILT_IN = 1 << 9,                  // the declaration is part of Impel
  IMPEL_FACT_LAST_ARGUMENT_FIRST = 1 << 10,      // the order in which a call's arguments are evaluated
  IMPEL_FACT_TARGET_BEFORE_CALL = 1 << 11,       // a[i] = f() reads i before it calls f
  IMPEL_FACT_CALL_BEFORE_VARIABLE = 1 << 12,     // x + f() reads x after it calls f
  IMPEL_FACT_OVERFLOW_WRAPS = 1 << 13,           // -fwrapv, or a compiler that does not optimise
  IMPEL_FACT_UNSIGNED_BIT_FIELDS = 1 << 14,      // -funsigned-bitfields
  IMPEL_FACT_BIT_FIELD_TYPES = 1 << 15,          // a bit-field's width is part of its type, as in GCC
  IMPEL_FACT_PADDING_ALIGNS = 1 << 16,           // a bit-field without a name aligns its struct, as on ARM
  IMPEL_FACT_MICROSOFT_BIT_FIELDS = 1 << 17,     // -mms-bitfields
  IMPEL_FACT_FLOAT_CONSTANTS = 1 << 18,          // -fsingle-precision-constant
  IMPEL_FACT_EXCESS_PRECISION = 1 << 19,         // -mfpmath=387
  IMPEL_FACT_ENUM_CONSTANTS_ALL_WIDEN = 1 << 20, // if one constant is no int, then none is, as in C23
  IMPEL_FACT_HEADERS = 1 << 21,                  // IMPEL_HEADERS_HERE follows the file's name
  IMPEL_FACT_FAST_MATH = 1 << 22,                // the function has impel_fast_math
  IMPEL_FACT_STORES_PAIRS = 1 << 23,             // a loop's body may store floats side by side, as the library finds
  IMPEL_FACT_FLOAT16_ARITHMETIC = 1 << 30        // each step is rounded to _Float16
};

// Bits 24 to 29 are the largest alignment that #pragma pack leaves to a member, or IMPEL_UNPACKED.
enum { IMPEL_PACK_SHIFT = 24, IMPEL_UNPACKED = 32 };

#ifndef __cplusplus

_Static_assert(sizeof(enum {impel_short_enum_probe}) == sizeof(int),
               "-fshort-enums changes Impel's own types. Drop it, and give single enums __attribute__((packed)).");
_Static_assert(__alignof__(struct { void *pointer; }) == __alignof__(void *),
               "Packing changes Impel's own structs. Drop -fpack-struct, and include Impel before #pragma pack.");

static inline int impel_take_turn(int *turn) { return ++*turn; }
static inline bool impel_second_came_first(int first, int second) { return second < first; }

#if defined(__clang__) ? defined(__AVX512FP16__) || defined(__ARM_FEATURE_FP16_SCALAR_ARITHMETIC) \
                       : __FLT_EVAL_METHOD_TS_18661_3__ == 16
#define IMPEL_FLOAT16_FACT IMPEL_FACT_FLOAT16_ARITHMETIC
#else
#define IMPEL_FLOAT16_FACT 0
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wstrict-overflow"
#pragma GCC diagnostic ignored "-Wtype-limits"

// clang-format off
// The facts that hold for a whole source file. The compiler must not know the value of `zero`.
IMPEL_UNUSED static inline uint32_t impel_probe_file(int zero) {
  enum { IMPEL_NARROW_PROBE, IMPEL_WIDE_PROBE = 0x100000000 };
  struct {
    int plain : 2;
  } field = {zero - 1};
  int turn = 0, slots[2] = {0, 0};
  slots[turn] = impel_take_turn(&turn);
  const bool target_came_first = slots[0] != 0, call_came_first = turn + impel_take_turn(&turn) == 4;
  const bool last_came_first = impel_second_came_first(impel_take_turn(&turn), impel_take_turn(&turn));
  return IMPEL_FACT_PROBED | IMPEL_FLOAT16_FACT | (last_came_first ? IMPEL_FACT_LAST_ARGUMENT_FIRST : 0) |
         (target_came_first ? IMPEL_FACT_TARGET_BEFORE_CALL : 0) |
         (call_came_first ? IMPEL_FACT_CALL_BEFORE_VARIABLE : 0) |
         (__builtin_constant_p(zero + 1 > zero) ? 0 : IMPEL_FACT_OVERFLOW_WRAPS) |
         (field.plain > 0 ? IMPEL_FACT_UNSIGNED_BIT_FIELDS : 0) |
         _Generic(field.plain, int : 0, unsigned : 0, default : IMPEL_FACT_BIT_FIELD_TYPES) |
         (__alignof__(struct { char byte; int : 1; }) > 1 ? IMPEL_FACT_PADDING_ALIGNS : 0) |
         (sizeof 1.0 == sizeof(float) ? IMPEL_FACT_FLOAT_CONSTANTS : 0) |
         (__FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2 ? IMPEL_FACT_EXCESS_PRECISION : 0) |
         (sizeof IMPEL_NARROW_PROBE > sizeof(int) ? IMPEL_FACT_ENUM_CONSTANTS_ALL_WIDEN : 0);
}
// clang-format on

#pragma GCC diagnostic pop

#ifdef IMPEL_BUILDING_LIBRARY
#define IMPEL_OWNER_FACT IMPEL_FACT_BUILT_IN
#else
#define IMPEL_OWNER_FACT 0
#endif

// A constant with the facts that a pragma can change from line to line.
// clang-format off
#define IMPEL_FACTS_HERE \
  (IMPEL_CHAR_KIND | IMPEL_OWNER_FACT | \
   (sizeof(struct { char narrow : 1; int wide : 1; }) > sizeof(int) ? IMPEL_FACT_MICROSOFT_BIT_FIELDS : 0) | \
   __alignof__(struct { char byte __attribute__((aligned(IMPEL_UNPACKED))); }) << IMPEL_PACK_SHIFT)
// clang-format on

// The functions that the GNU C library declares only on request.
#if !defined(__GLIBC__) || defined(__USE_MISC) || defined(__USE_XOPEN)
#define IMPEL_HAS_BESSEL 1
#endif
#if !defined(__GLIBC__) || defined(__USE_XOPEN2K8)
#define IMPEL_HAS_STRNLEN 1
#endif
#if !defined(__GLIBC__) || defined(__USE_GNU)
#define IMPEL_HAS_SINCOS 1
#endif
#if defined(IMPEL_HAS_SINCOS) || __STDC_VERSION__ > 201710L || defined(__STDC_WANT_IEC_60559_FUNCS_EXT__)
#define IMPEL_HAS_EXP10 1
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 242
#define IMPEL_HAS_RSQRT 1
#endif
#endif

// A file can have its own `abs` only where no header declares the library's. This goes behind another string, and has a
// macro of each header. Those that are still there by name were not defined.
#define IMPEL_HEADERS_HERE                                                                                        \
  "\0" IMPEL_TEXT(FP_ILOGB0 EXIT_FAILURE PRIdMAX _Complex_I _STRING_H _CTYPE_H IMPEL_HAS_BESSEL IMPEL_HAS_STRNLEN \
                      IMPEL_HAS_SINCOS IMPEL_HAS_EXP10 IMPEL_HAS_RSQRT)

// An expression with the other facts.
#define IMPEL_FACTS_OF_FILE impel_probe_file(*(volatile int *)&(int){0})

#endif

#endif
