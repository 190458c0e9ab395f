// Shared code in an ordinary header. Impel's preprocessor must make of it what the compiler does.
#ifndef SHARED_CODE_H
#define SHARED_CODE_H

#include <impel.h>

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* IMPEL_BEGIN_SHARED(); in a comment
   is none. */
// clang-format off
IMPEL_BEGIN_SHARED(SCALE, LARGER(a, b), PRIMES,
                   NEVER_DEFINED, EMPTY);

#include <float.h>

#ifndef SCALE
#define SCALE 1
#endif

#if defined NEVER_DEFINED || !defined(EMPTY)
#error Nobody comes here.
#  if nor here
#  else
#  endif
#elif SCALE > 2 && (1 << 40) > INT_MAX && -1 < 0 && ~0U > UINT_MAX && NEVER_DEFINED + 'a' == 97 ? SCALE % 2 : 0
#define BRANCH 10
#elif 1
#define BRANCH 20
#else
#define BRANCH 30
#endif

#define TEMPORARY 1
#undef TEMPORARY
#ifdef TEMPORARY
#error It was undefined.
#endif

#define SQUARE(x) /* a comment
                     goes on */ ((x) * \
                                 (x)) // and another
#define GLUE(a, b) a##b
#define GLUE_THREE(a, b, c) a ## b ## c
#define GLUE_VALUES(a, b) GLUE(a, b)
#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)
#define SUM(first, ...) sum_of((const int[]){first, __VA_ARGS__}, sizeof((const int[]){first, __VA_ARGS__}) / sizeof(int))
#define NOTHING()
#define MINUS -
#define CALLS_SQUARE SQUARE
#define EACH_COLOUR(X) X(RED, 3) X(GREEN, 5)
#define AS_ENUMERATOR(name, value) COLOUR_##name = (value),

enum { EACH_COLOUR(AS_ENUMERATOR) itself = 7, ping = 100 };
#define itself (itself + 1)
#define ping (pong + 1)
#define pong (ping + 2)

typedef struct vector { float x, y; } vector;
IMPEL_STRUCT(pair, { int first, second; });
IMPEL_MAP_WITH(int, shifted, (int by;), (int x), { return x + env.by; });
IMPEL_OP(int, larger, (int a, int b), { return LARGER(a, b); });

static const int primes[] = PRIMES;

static inline int sum_of(const int *numbers, size_t count) {
  int total = 0;
  for (size_t i = 0; i < count; i++) total += numbers[i];
  return total;
}

static inline int hash_of(const char *text) {
  int hash = 0;
  while (*text) hash = (31 * hash + *text++) % 1000003;
  return hash;
}

static inline int64_t bits_of(double number) {
  int64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

static inline int64_t by_local_algorithms(int x) {
  int three[] = {x, 2, 30};
  const impel_writable_span all = impel_writable_span_of_array(three, 3);
  impel_local_transform(all, (shifted, .by = SCALE), all);
  impel_local_sort(int, all);
  return 100 * impel_local_reduce(impel_subspan(all, 0, 2), larger, 0) + impel_call_with(shifted, (.by = 1), three[0]);
}

static inline int64_t probe(int which) {
  const double third = 1.0 / (which - 11);
  switch (which) {
  case 0: return BRANCH * SCALE EMPTY;
  case 1: return SQUARE(SQUARE(which + 1)) + CALLS_SQUARE(3) NOTHING();
  case 2: return GLUE(1, 2) + GLUE(, 3) + GLUE(4, ) + GLUE_THREE(5, , 6) + GLUE_THREE(, , 7) + GLUE_VALUES(SCALE, 0);
  case 3: return hash_of(QUOTE(a  +b "c\n" '\\' /* gone */ SCALE)) + hash_of(QUOTE_VALUE(SQUARE(SCALE)));
  case 4: return SUM(1, 2, LARGER(3, 4), (5 + 1));
  case 5: return itself + ping + COLOUR_RED * COLOUR_GREEN;
  case 6: return 5 MINUS-which + hash_of("// not /* a comment */ #if");
  case 7: return __LINE__ + hash_of(&__FILE__[sizeof __FILE__ - 6]);
  case 8: return primes[which - 6] + (int64_t)(sizeof primes + offsetof(vector, y)) + (pair){1, 2}.second;
  case 9: return INT64_MAX - UINT8_MAX - INT32_MAX + (INT64_C(1) << 40) / INT_MIN + CHAR_MIN - DBL_DIG;
  case 10: return bits_of(M_PI * FLT_EPSILON) + isnan(NAN) + !!isinf(INFINITY) + !!signbit(third) + true;
  case 12: return by_local_algorithms(which);
  case 14: return bits_of(third * 3 - 1); // not 0 if it is fused
#if SCALE == 3
  case 13: return 1000;
#endif
  default: return LARGER(which,
                         0);
  }
}

enum { LOOKUP_LINE = __LINE__ + 4 };
static inline int checked_lookup(impel_span table, int i) {
  assert(i != -1);
  if (i == -2) table = impel_subspan(table, 0, 9);
  return impel_at(int, table, i);
}

static inline float length_of(vector v) { return sqrtf(SQUARE(v.x) + SQUARE(v.y)); }

enum { UNSHARED_LINE = __LINE__ + 3 };
static inline int needs_the_host(int x) {
  x++;
  return x + rand();
}

IMPEL_END_SHARED();
// clang-format on

#endif
