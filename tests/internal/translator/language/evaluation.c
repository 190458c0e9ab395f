// What is evaluated when and how often, and that a parameter is a copy. It is built with other compiler options too.
#include "probes.h"

#include <ctype.h>

#pragma GCC diagnostic ignored "-Woverride-init"

// clang-format off
IMPEL_STRUCT(matrix, { double m[3][3]; });
IMPEL_STRUCT(line, { char text[600]; });
IMPEL_SHARED(
  typedef struct { int a, b; } pair;
  typedef signed int says_signed;
  static inline int next(int *n) { return ++*n; }
  static inline int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
  static inline pair next_pair(int *n) { return (pair){next(n), next(n)}; }
  static inline int first_of(int before, pair both, int after) { return 0 * before + both.a + 0 * after; }
  static inline void transpose(impel_writable_span all, int64_t i, matrix a) {
    for (int r = 0; r < 3; r++)
      for (int c = 0; c < 3; c++) impel_at(matrix, all, i).m[r][c] = a.m[c][r];
  }
  static inline line cut(line l) {
    *strchr(l.text, '=') = 0;
    return l;
  }
);

PROBE(order,
  int n = i, slots[16] = {0};
  pair pairs[4] = {{0}}, *both = pairs;
  int found = digits(next(&n), n, next(&n)); NOTE(found);
  found = digits(next(&n), digits(next(&n), 0, next(&n)), 1); NOTE(found);
  found = next(&n) - 2 * next(&n); NOTE(found);
  found = n - next(&n); NOTE(found);
  found = n * next(&n); NOTE(found);
  found = n < next(&n); NOTE(found);
  found = n += 2 * next(&n); NOTE(found);
  found = next(&n) - 3 * n; NOTE(found);
  found = first_of(next(&both->a), *both, next(&both->a)); NOTE(found);
  slots[n & 3] = next(&n);
  slots[4 + (n & 3)] = next(&n) + 1;
  slots[8 + (n & 3)] += next(&n);
  slots[12 + (next(&n) & 3)] = next(&n);
  for (int k = 0; k < 16; k++) NOTE(slots[k]);
  pairs[n & 3] = next_pair(&n);
  for (int k = 0; k < 4; k++) NOTE(pairs[k].b);
  impel_random s = impel_random_stream(1, i);
  found = digits(impel_next_integer(&s, 0, 9), impel_next_integer(&s, 0, 9), 0); NOTE(found);
  NOTE(impel_next_uniform(&s));
);

PROBE(initialisers,
  int counts[1000] = {[5] = i, [900 ... 999] = 7};
  const pair grid[3][2] = {[0 ... 2][0 ... 1].b = 4, [1][1] = {i, 9}};
  const char text[300] = "more letters than are assigned one by one, so a table";
  counts[i + 3]++;
  NOTE(counts[5]); NOTE(counts[899]); NOTE(counts[950 + i]); NOTE(grid[i & 1][1].b); NOTE(grid[1][1].a);
  NOTE(text[20 + i]); NOTE(text[299]);
);

PROBE(ranges,
  switch (i * 0x3000) {
  case -0x7000 ... 0x7f: NOTE(1); break;
  case 0x80 ... 0xffff: NOTE(2); __attribute__((fallthrough));
  case 0x10000 ... 0x12000: NOTE(3); break;
  default: NOTE(4);
  }
  switch ((uint64_t)i) { case 5 ... UINT64_MAX - 1: NOTE(5); }
);

PROBE(letters,
  const char *text = "one, two; three";
  char room[32] = "";
  for (int c = -1, sum = 0; c < 256; c++) {
    sum = sum % 9973 * 3 + !isalnum(c) + 2 * !isalpha(c) + 4 * !isblank(c) + 8 * !iscntrl(c) + 16 * !isdigit(c) + 32 * !isgraph(c);
    sum = sum % 9973 * 3 + !islower(c) + 2 * !isprint(c) + 4 * !ispunct(c) + 8 * !isspace(c) + 16 * !isupper(c) + 32 * !isxdigit(c);
    sum += toupper(c) + 7 * tolower(c);
    if (c % 32 == 31) NOTE(sum);
  }
  NOTE(toupper('a')); NOTE(tolower(text[i + 3])); NOTE(isalpha(text[i + 3]));
  NOTE(strstr(text, text + i + 3) - text); NOTE(!strstr(text, "tree")); NOTE(strstr(text, "") - text);
  NOTE(strrchr(text, 'e') - text); NOTE(strspn(text, "neo")); NOTE(strcspn(text + i + 3, ";")); NOTE(strpbrk(text, "tw") - text);
  NOTE(strlen(strcat(strncpy(room, text, (size_t)i + 3), "!")));
);

PROBE(options,
  struct { int plain : 3; says_signed kept : 3; int32_t exact : 3; char letter : 3; } s = {i, i, i, i};
  NOTE(s.plain); NOTE(s.kept); NOTE(s.exact); NOTE(s.letter); NOTE(i * 0.1); NOTE(sizeof 0.1);
);
// clang-format on

#ifndef __clang__ // it takes no effects under a range
PROBE(repeated, int k = i, few[4] = {[0 ... 3] = ++k}, many[500] = {[1 ... 499] = ++k}; NOTE(few[i & 3]);
      NOTE(many[i + 3]); NOTE(k););
#endif

#ifdef WRAPS
PROBE(overflow, int n = INT_MAX - 2 + i % 3; NOTE(n + 1 > n); NOTE(n * 2 / 2); NOTE((long)(n + 5)); NOTE(-(-n - 1) < 0);
      NOTE(n++); NOTE(n += 3); NOTE((n - 9 + 1L) / 2););
#endif

IMPEL_EFFECT_WITH(transposed, (impel_writable_span all;), (int64_t i),
                  { transpose(env.all, i, impel_at(matrix, env.all, i)); });
IMPEL_MAP(int, key_length, (line l), {
  const int whole = (int)strlen(l.text), key = (int)strlen(cut(l).text);
  *strchr(l.text, 'v') = 0;
  return 100 * whole + 10 * key + (int)strlen(l.text);
});

static void test_parameters_are_copies(void) {
  matrix a = {{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}};
  OK(impel_for_each(impel_bind(transposed, impel_writable_span_of(impel_wrap(matrix, &a, 1))), impel_iota(1),
                    .on = impel_best()));
  EXPECT(a.m[0][1] == 4 && a.m[1][0] == 2 && a.m[2][0] == 3 && a.m[2][1] == 6);

  line l = {"key=value"};
  impel_range lines = impel_clone(impel_best(), impel_wrap(line, &l, 1));
  int found[1];
  FETCH(int, found, impel_map(key_length, lines));
  OK(impel_get(&l, lines, 0));
  EXPECT(found[0] == 934 && strcmp(l.text, "key=value") == 0);
  impel_free(lines);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(order, 0);
  CHECK_PROBE(options, 0);
  test_parameters_are_copies();
#ifdef WRAPS
  CHECK_PROBE(overflow, 0);
#else
  CHECK_PROBE(initialisers, 0);
  CHECK_PROBE(ranges, 0);
  CHECK_PROBE(letters, 0);

#endif
#ifndef __clang__
  CHECK_PROBE(repeated, 0);
#endif
}
