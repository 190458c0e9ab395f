// The library is C, read by the parser that reads users' code. A prototype stands for the device's function of that
// name, and a declaration with () for a template of the prelude.
#define IMPEL_KEEP_LIBRARY_TEXT
#include "translator/library.h"

#include "core/table_code.h"

#include <impel/grid.h>
#include <impel/half.h>
#include <impel/local.h>
#include <impel/random.h>

#define EXACT_WIDTH(bits, T)                                                      \
  "typedef signed " #T " int" #bits "_t, int_least" #bits "_t, __int" #bits "_t;" \
  "typedef unsigned " #T " uint" #bits "_t, uint_least" #bits "_t, __uint" #bits "_t;"

static const char *const type_names[] = {
    EXACT_WIDTH(8, char),
    EXACT_WIDTH(16, short),
    EXACT_WIDTH(32, int),
    EXACT_WIDTH(64, long),
    "typedef long ptrdiff_t, ssize_t, intptr_t, intmax_t, int_fast64_t;",
    "typedef unsigned long size_t, uintptr_t, uintmax_t, uint_fast64_t;",
    "typedef int8_t int_fast8_t; typedef uint8_t uint_fast8_t;",
    "typedef __int128 __int128_t; typedef unsigned __int128 __uint128_t;",
    "typedef _Float16 impel_native_float16; typedef __bf16 impel_native_bfloat16;",
    "typedef float float_t; typedef double double_t;",
    "typedef _Bool bool; enum { false, true };",
};

// `real` is double, and float for the twin whose name ends in f.
static const struct {
  const char *result, *parameters, *names;
} math_functions[] = {
    {"real", "real",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log "
     "log10 log1p log2 logb nearbyint rint round rsqrt sin sinh sqrt tan tanh tgamma trunc y0 y1"},
    {"real", "real, real", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"real", "real, real, real", "fma"},
    {"real", "real, int", "ldexp scalbn"},
    {"real", "real, long", "scalbln"},
    {"real", "real, int *", "frexp"},
    {"real", "real, real *", "modf"},
    {"real", "real, real, int *", "remquo"},
    {"void", "real, real *, real *", "sincos"},
    {"int", "real", "ilogb"},
    {"long", "real", "lrint lround llrint llround"},
};

// What the standard headers declare, or expand to.
// clang-format off
static const char *const c_functions[] = {
    IMPEL_TEXT(
      int __builtin_isnan(), __builtin_isinf(), __builtin_isinf_sign(), __builtin_isfinite(), __builtin_isnormal(),
          __builtin_signbit(), __builtin_fpclassify(), __builtin_isgreater(), __builtin_isgreaterequal(),
          __builtin_isless(), __builtin_islessequal(), __builtin_islessgreater(), __builtin_isunordered();
      _Bool __builtin_add_overflow(), __builtin_sub_overflow(), __builtin_mul_overflow();
      int printf();
      int abs(int x) { return x < 0 ? -x : x; }
      long labs(long x) { return x < 0 ? -x : x; }
      long llabs(long x) { return labs(x); }
      long imaxabs(long x) { return labs(x); }
      long __builtin_expect(long value, long expected) { return value; }
      void __builtin_unreachable(void) {}
      void __builtin_prefetch(const void *address) {}
    ),
    IMPEL_TEXT(
      int __popc(unsigned), __popcll(unsigned long), __clz(int), __clzll(long), __ffs(int), __ffsll(long);
      int __builtin_popcount(unsigned x) { return __popc(x); }
      int __builtin_popcountl(unsigned long x) { return __popcll(x); }
      int __builtin_popcountll(unsigned long x) { return __popcll(x); }
      int __builtin_parity(unsigned x) { return __popc(x) & 1; }
      int __builtin_parityl(unsigned long x) { return __popcll(x) & 1; }
      int __builtin_parityll(unsigned long x) { return __popcll(x) & 1; }
      int __builtin_clz(unsigned x) { return __clz(x); }
      int __builtin_clzl(unsigned long x) { return __clzll(x); }
      int __builtin_clzll(unsigned long x) { return __clzll(x); }
      int __builtin_ctz(unsigned x) { return __ffs(x) - 1; }
      int __builtin_ctzl(unsigned long x) { return __ffsll(x) - 1; }
      int __builtin_ctzll(unsigned long x) { return __ffsll(x) - 1; }
      int __builtin_ffs(int x) { return __ffs(x); }
      int __builtin_ffsl(long x) { return __ffsll(x); }
      int __builtin_ffsll(long x) { return __ffsll(x); }
      uint16_t __builtin_bswap16(uint16_t x) { return x << 8 | x >> 8; }
      uint32_t __builtin_bswap32(uint32_t x) { return (uint32_t)__builtin_bswap16(x) << 16 | __builtin_bswap16(x >> 16); }
      uint64_t __builtin_bswap64(uint64_t x) { return (uint64_t)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }
    ),
    IMPEL_TEXT(
      void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
      void *memmove(void *to, const void *from, size_t count) {
        for (size_t i = 0; i < count; i++) {
          const size_t at = to < from ? i : count - 1 - i;
          ((char *)to)[at] = ((const char *)from)[at];
        }
        return to;
      }
      int memcmp(const void *first, const void *second, size_t count) {
        for (const unsigned char *a = first, *b = second; count > 0; a++, b++, count--)
          if (*a != *b) return *a - *b;
        return 0;
      }
      void *memchr(const void *bytes, int wanted, size_t count) {
        for (const char *at = bytes; count > 0; at++, count--)
          if (*at == (char)wanted) return (void *)at;
        return 0;
      }
      size_t strlen(const char *string) {
        size_t length = 0;
        while (string[length]) length++;
        return length;
      }
      int strncmp(const char *a, const char *b, size_t count) {
        for (; count > 0; a++, b++, count--)
          if (*a != *b || !*a) return (unsigned char)*a - (unsigned char)*b;
        return 0;
      }
      int strcmp(const char *a, const char *b) { return strncmp(a, b, (size_t)-1); }
      char *strchr(const char *string, int wanted) { return memchr(string, wanted, strlen(string) + 1); }
      char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
    ),
    IMPEL_TEXT(
      size_t strnlen(const char *string, size_t most) {
        size_t length = 0;
        while (length < most && string[length]) length++;
        return length;
      }
      char *strncpy(char *to, const char *from, size_t count) {
        const size_t length = strnlen(from, count);
        memset(to + length, 0, count - length);
        return memcpy(to, from, length);
      }
      char *strcat(char *to, const char *from) {
        strcpy(to + strlen(to), from);
        return to;
      }
      char *strrchr(const char *string, int wanted) {
        for (size_t i = strlen(string) + 1; i > 0; i--)
          if (string[i - 1] == (char)wanted) return (char *)string + i - 1;
        return 0;
      }
      char *strstr(const char *string, const char *wanted) {
        for (const size_t length = strlen(wanted); strncmp(string, wanted, length) != 0; string++)
          if (!*string) return 0;
        return (char *)string;
      }
      size_t strspn(const char *string, const char *letters) {
        size_t length = 0;
        while (string[length] && strchr(letters, string[length])) length++;
        return length;
      }
      size_t strcspn(const char *string, const char *letters) {
        size_t length = 0;
        while (!strchr(letters, string[length])) length++;
        return length;
      }
      char *strpbrk(const char *string, const char *letters) {
        string += strcspn(string, letters);
        return *string ? (char *)string : 0;
      }
    ),
    // <ctype.h> in the "C" locale. The bits are those of the GNU C library; see its tables in parser/primaries.c.
    IMPEL_TEXT(
      enum {
        _ISblank = 1, _IScntrl = 2, _ISpunct = 4, _ISalnum = 8, _ISupper = 0x100, _ISlower = 0x200, _ISalpha = 0x400,
        _ISdigit = 0x800, _ISxdigit = 0x1000, _ISspace = 0x2000, _ISprint = 0x4000, _ISgraph = 0x8000,
        impel_sign = _ISprint | _ISgraph, impel_letter = impel_sign | _ISalnum | _ISalpha
      };
      int impel_classes_of(int c) {
        const unsigned letter = (c | ' ') - 'a';
        if (letter < 26) return impel_letter | (c & ' ' ? _ISlower : _ISupper) | (letter < 6 ? _ISxdigit : 0);
        if (c >= '0' && c <= '9') return impel_sign | _ISalnum | _ISdigit | _ISxdigit;
        if (c > ' ' && c <= '~') return impel_sign | _ISpunct;
        const int space = c == ' ' || c == '\t' ? _ISspace | _ISblank : c >= '\n' && c <= '\r' ? _ISspace : 0;
        return space | (c == ' ' ? _ISprint : c >= 0 && c < 128 ? _IScntrl : 0);
      }
      int isalnum(int c) { return impel_classes_of(c) & _ISalnum; }
      int isalpha(int c) { return impel_classes_of(c) & _ISalpha; }
      int isblank(int c) { return impel_classes_of(c) & _ISblank; }
      int iscntrl(int c) { return impel_classes_of(c) & _IScntrl; }
      int isdigit(int c) { return impel_classes_of(c) & _ISdigit; }
      int isgraph(int c) { return impel_classes_of(c) & _ISgraph; }
      int islower(int c) { return impel_classes_of(c) & _ISlower; }
      int isprint(int c) { return impel_classes_of(c) & _ISprint; }
      int ispunct(int c) { return impel_classes_of(c) & _ISpunct; }
      int isspace(int c) { return impel_classes_of(c) & _ISspace; }
      int isupper(int c) { return impel_classes_of(c) & _ISupper; }
      int isxdigit(int c) { return impel_classes_of(c) & _ISxdigit; }
      int impel_as_letter(int c) { return c >= -128 && c < -1 ? c + 256 : c; }
      int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : impel_as_letter(c); }
      int toupper(int c) { return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : impel_as_letter(c); }
    ),
};

static const char complex_functions[] = IMPEL_TEXT(
    double creal(double _Complex z) { return __real__ z; }
    double cimag(double _Complex z) { return __imag__ z; }
    double cabs(double _Complex z) { return hypot(__real__ z, __imag__ z); }
    double carg(double _Complex z) { return atan2(__imag__ z, __real__ z); }
    double _Complex conj(double _Complex z) { return ~z; }
    double _Complex clog(double _Complex z) {
      const double x = fmax(fabs(__real__ z), fabs(__imag__ z)), y = fmin(fabs(__real__ z), fabs(__imag__ z));
      return __builtin_complex(x > 0.5 && x < 2 ? log1p(fma(y, y, (x - 1) * (x + 1))) / 2 : log(cabs(z)), carg(z));
    }
    double _Complex cexp(double _Complex z) {
      const double size = exp(__real__ z), angle = __imag__ z;
      return __builtin_complex(size * cos(angle), angle == 0 ? angle : size * sin(angle));
    }
    double _Complex csqrt(double _Complex z) {
      const double x = __real__ z, y = __imag__ z;
      if (z == 0 || __builtin_isinf(y)) return __builtin_complex(fabs(y), y);
      const double larger = sqrt(fabs(x) / 2 + cabs(z / 2)), smaller = fabs(y) / (2 * larger);
      return __builtin_complex(x < 0 ? smaller : larger, copysign(x < 0 ? larger : smaller, y));
    }
    double _Complex ccosh(double _Complex z) {
      return __builtin_complex(cosh(__real__ z) * cos(__imag__ z), sinh(__real__ z) * sin(__imag__ z));
    }
    double _Complex csinh(double _Complex z) {
      return __builtin_complex(sinh(__real__ z) * cos(__imag__ z), cosh(__real__ z) * sin(__imag__ z));
    }
    double _Complex ctanh(double _Complex z) {
      const double x = tanh(__real__ z), y = tan(__imag__ z), c = cosh(__real__ z), size = 1 + x * x * y * y;
      return __builtin_complex(x * (1 + y * y) / size, y / c / c / size);
    }
    double _Complex impel_swapped(double _Complex z) { return __builtin_complex(__imag__ z, __real__ z); }
    double _Complex ccos(double _Complex z) { return ~ccosh(impel_swapped(z)); }
    double _Complex csin(double _Complex z) { return impel_swapped(csinh(impel_swapped(z))); }
    double _Complex ctan(double _Complex z) { return impel_swapped(ctanh(impel_swapped(z))); }
    double _Complex cpow(double _Complex z, double _Complex power) { return cexp(power * clog(z)); }
    float _Complex ccoshf(float _Complex z) { return ccosh(z); }
    float _Complex csinhf(float _Complex z) { return csinh(z); }
    float _Complex ctanhf(float _Complex z) { return ctanh(z); }
    float _Complex ccosf(float _Complex z) { return ccos(z); }
    float _Complex csinf(float _Complex z) { return csin(z); }
    float _Complex ctanf(float _Complex z) { return ctan(z); }
    float _Complex cpowf(float _Complex z, float _Complex power) { return cpow(z, power); }
    float crealf(float _Complex z) { return __real__ z; }
    float cimagf(float _Complex z) { return __imag__ z; }
    float cabsf(float _Complex z) { return hypotf(__real__ z, __imag__ z); }
    float cargf(float _Complex z) { return atan2f(__imag__ z, __real__ z); }
    float _Complex conjf(float _Complex z) { return ~z; }
    float _Complex clogf(float _Complex z) { return clog(z); }
    float _Complex cexpf(float _Complex z) { return cexp(z); }
    float _Complex csqrtf(float _Complex z) { return csqrt(z); }
);

#define DEVICE_FINDER(name, K) \
  int64_t impel_device_find_##name(impel_table table, K key, uint64_t element) { return impel_find_##name(table, key, element); }

static const char *const table_functions[] = {
    impel_grid_code, impel_table_types, impel_key_code, impel_table_code,
    IMPEL_TEXT(
      typedef struct impel_table impel_table;
      DEVICE_FINDER(signed, int64_t) DEVICE_FINDER(unsigned, uint64_t) DEVICE_FINDER(real, double)
      DEVICE_FINDER(string, impel_span) DEVICE_FINDER(struct, const void *)
      impel_candidate impel_device_find_candidate(impel_table table, uint64_t hash, uint64_t turn, uint64_t element) {
        return impel_candidate_in(table, hash, turn, element);
      }
    ),
};

static const char *const impel_functions[] = {
    impel_kind_code, impel_span_code, impel_philox_code, impel_random_code, impel_number_order_code, impel_local_code,
    impel_local_sort_code, impel_half_code,
    IMPEL_TEXT(
      typedef struct impel_span impel_span;
      typedef struct impel_writable_span impel_writable_span;
      double impel_device_add(), impel_device_min(), impel_device_max(), impel_device_exchange();
      double impel_device_and(), impel_device_or(), impel_device_xor();
      _Bool impel_device_compare_exchange(), impel_gather_push();
      impel_span impel_same_span(), impel_span_for_reading();
      void *impel_span_element();
      int64_t impel_span_axis();
      void *impel_raise_span_fault(), impel_raise_subspan_fault(), impel_raise_assertion();
      double impel_rsqrt(double x) { return rsqrt(x); }
      float impel_rsqrtf(float x) { return rsqrtf(x); }
      void *impel_span_miss(int64_t length, uint64_t held, int64_t index, uint64_t wanted, uint64_t site) {
        return impel_raise_span_fault(impel_this_thread, length, held, index, wanted, site);
      }
      void impel_subspan_miss(int64_t length, int64_t begin, int64_t end, uint64_t site) {
        impel_raise_subspan_fault(impel_this_thread, length, begin, end, site);
      }
      void impel_fail_assertion(unsigned line, uint64_t site) { impel_raise_assertion(impel_this_thread, line, site); }
      void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
        impel_raise_assertion(impel_this_thread, line, 0);
      }
    ),
};
// clang-format on

// Returns the text with each `real` replaced.
static const char *in_precision(arena *memory, const char *text, const char *type) {
  buffer replaced = {0};
  for (const token *at = tokenize(memory, text); at->kind != TOKEN_END; at++)
    buffer_add(memory, &replaced, "%s ", token_is(at, "real") ? type : at->text);
  return replaced.data;
}

static void add_math(arena *memory, catalog *to, const char *type, const char *suffix) {
  for (size_t i = 0; i < sizeof math_functions / sizeof *math_functions; i++) {
    const char *result = in_precision(memory, math_functions[i].result, type);
    const char *parameters = in_precision(memory, math_functions[i].parameters, type);
    buffer prototypes = {0};
    for (const token *name = tokenize(memory, math_functions[i].names); name->kind != TOKEN_END; name++)
      buffer_add(memory, &prototypes, "%s %s%s(%s);", result, name->text, suffix, parameters);
    catalog_add_text(memory, to, prototypes.data, NULL);
  }
}

// C libraries differ in these.
static void add_fast_types(arena *memory, catalog *to) {
  static const char format[] = "typedef int%zu_t int_fast%d_t; typedef uint%zu_t uint_fast%d_t;";
  const size_t of_16 = sizeof(int_fast16_t) * CHAR_BIT, of_32 = sizeof(int_fast32_t) * CHAR_BIT;
  catalog_add_text(memory, to, arena_format(memory, format, of_16, 16, of_16, 16), NULL);
  catalog_add_text(memory, to, arena_format(memory, format, of_32, 32, of_32, 32), NULL);
}

static void add_texts(arena *memory, catalog *to, const char *const *texts, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof *texts; i++) catalog_add_text(memory, to, texts[i], NULL);
}

void library_add_all(arena *memory, catalog *to) {
  add_texts(memory, to, type_names, sizeof type_names);
  add_texts(memory, to, c_functions, sizeof c_functions);
  add_texts(memory, to, impel_functions, sizeof impel_functions);
  catalog_add_text(memory, to, complex_functions, NULL);
  add_texts(memory, to, table_functions, sizeof table_functions);
  add_fast_types(memory, to);
  add_math(memory, to, "double", "");
  add_math(memory, to, "float", "f");
}
