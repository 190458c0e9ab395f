// What a GPU cannot run is refused by name, without NVRTC; and what a function does not reach does not count.
#include "check.h"

#include "translator/translate.h"

#include <math.h>

#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#pragma GCC diagnostic ignored "-Wpedantic"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wgnu-statement-expression"
#endif

static int global = 1;
static int helper(int x) { return x; }
enum { OUTSIDE = 2 };
typedef short unshared;
typedef struct {
  int a;
} foreign;

// clang-format off
IMPEL_SHARED(
  static int counter = 3;
  static inline int indirect(int x) { return helper(x) + counter; }
  IMPEL_UNUSED static inline int unreached(void) { return global + (int)sqrtl(2); }
  static inline int reached(int x) { return x; }
);
#pragma pack(push, 1)
IMPEL_SHARED(_Pragma("pack(pop)") typedef struct { char a; int b; } squeezed;);


IMPEL_MAP(int, calls, (int x), { return helper(x); });
IMPEL_MAP(int, calls_indirectly, (int x), { return indirect(x); });
IMPEL_MAP(int, calls_libc, (int x), { return x + atoi("1"); });
IMPEL_MAP(int, reads_global, (int x), { return x + global; });
IMPEL_MAP(int, reads_enum, (int x), { return x + OUTSIDE; });
IMPEL_MAP(int, declares, (int x), { unshared y = x; return y; });
IMPEL_MAP(int, casts, (int x), { return (unshared)x; });
IMPEL_MAP(int, opens, (foreign f), { return f.a; });
IMPEL_MAP(int, counts, (int x), { return x + counter++; });
IMPEL_MAP(int, remembers, (int x), { static int calls_so_far; return x + calls_so_far++; });
IMPEL_MAP(int, varies, (int x), { int room[x]; room[0] = 1; return room[0]; });
IMPEL_MAP(int, extends, (int x), { return x * 2.5L; });
IMPEL_MAP(int, imagines, (int x), { int _Complex z = x; return z; });
IMPEL_MAP(int, selects, (long x), { return _Generic(x, long long: 1, default: 2); });
IMPEL_MAP(int, escapes, (int x), { return ({ if (x) return 1; 2; }); });
IMPEL_MAP(int, assembles, (int x), { __asm__(""); return x; });
IMPEL_MAP(int, overflows, (int x), { __int128 wide; return __builtin_mul_overflow(x, x, &wide); });
IMPEL_MAP(int, stores_long, (int x), { long double kept = 1; return x + (int)sizeof kept; });
IMPEL_MAP(int, reads_in_static, (int x), { static const char letter = "ab"[1]; return x + letter; });
IMPEL_MAP(int, adds_unaligned, (int x), { struct __attribute__((packed)) { char a; int b; } s; return __builtin_add_overflow(x, 1, &s.b); });
IMPEL_MAP(int, repacked, (squeezed s), { return s.b; });

IMPEL_MAP(foreign, only_moves, (foreign a, foreign b, bool first), { return first ? a : b; });
IMPEL_MAP(int, shadows, (int x), { const int rand = reached(x); struct { int global; } s = {rand}; return s.global; });
IMPEL_MAP(int, spans_much, (int x), {
  int tally[50000] = {[9 ... 49999] = 1};
  switch (x) { case 0 ... 1000000: tally[x]++; }
  return tally[9];
});
IMPEL_STRUCT(large, { int values[100]; });
IMPEL_MAP(int, reads_large, (large l), { const int *first = l.values; return *first + l.values[2] + (&l)->values[3]; });
IMPEL_MAP(int, writes_large, (large l), { int *first = l.values; return ++*first; });
#line 7 "a \"folder\"\\with\nnews.c"
IMPEL_MAP(int, oddly_placed, (int x), { return x; });
#line 58 "refusals.c"
// clang-format on

static failure why;

static const translation *translated(impel_function mapped) {
  why.status = IMPEL_OK;
  const user_function *known = user_function_of(mapped.declaration, &why);
  EXPECT(known != NULL);
  return translate(known, &why);
}

static void check_refused(impel_function mapped, const char *words) {
  char place[1024];
  const impel_declaration *origin = mapped.declaration;
  snprintf(place, sizeof place, "`%s` (%s:%d)", origin->name, origin->file, origin->line);
  EXPECT(!translated(mapped) && why.status == IMPEL_ERROR_COMPILE);
  puts(why.message);
  EXPECT(strstr(why.message, place) && strstr(why.message, words));
}

int main(void) {
  check_refused(calls, "calls `helper`, which is not shared");
  check_refused(calls_indirectly, "reaches `indirect`");
  check_refused(calls_libc, "calls `atoi`");
  check_refused(reads_global, "`global`, which is not shared");
  check_refused(reads_enum, "`OUTSIDE`, which is not shared");
  check_refused(declares, "the type `unshared`");
  check_refused(casts, "`unshared`, which is not shared");
  check_refused(opens, "the fields of `foreign`");
  check_refused(counts, "`counter`, a static variable");
  check_refused(remembers, "`calls_so_far`, a static variable");
  check_refused(varies, "variable-length array");
  check_refused(extends, "long double");
  check_refused(imagines, "_Complex");
  check_refused(selects, "_Generic");
  check_refused(escapes, "`return` inside a statement expression");
  check_refused(assembles, "assembly");
  check_refused(overflows, "`__int128`");
  check_refused(stores_long, "long double");
  check_refused(reads_in_static, "initialises a static");
  check_refused(adds_unaligned, "misaligned");
  check_refused(repacked, "pragma");

  EXPECT(translated(only_moves) != NULL);
  const translation *plain = translated(shadows);
  EXPECT(plain && plain == translated(shadows) && !plain->can_fault);
  EXPECT(strstr(plain->code, "reached") && !strstr(plain->code, "unreached") && !strstr(plain->code, "counter"));
  // Ranges stay short, since NVRTC would take minutes over a label or a value for each number.
  EXPECT(strlen(translated(spans_much)->code) < 4000);
  // A large parameter is copied only if the function could change it.
  EXPECT(strstr(translated(reads_large)->code, "writes_through_pointer = 0") &&
         strstr(translated(reads_large)->code, "writes_through_pointer> l_"));
  EXPECT(strstr(translated(writes_large)->code, "true> l_"));
  EXPECT(strstr(translated(oddly_placed)->code, "#line 7 \"a \\042folder\\042\\134with\\012news.c\"\n") != NULL);
}
