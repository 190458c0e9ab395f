// Expressions and statements that C++ refuses, or gives another meaning.
#include "probes.h"

#include <float.h>

// clang-format off
IMPEL_SHARED(
  typedef enum color { RED, GREEN = 5, BLUE } color;
  enum sign { MINUS = -1, PLUS = 1 };
  static color next_color(color c) { return c + 1; }
  static int first_of(const void *numbers) { const int *typed = numbers; return *typed; }
  static void *same(void *pointer) { return pointer; }
  static int length_of(char *text) { int n = 0; while (text[n]) n++; return n; }
  static int twice(int x) { return 2 * x; }
  static int negated(int x) { return -x; }
  static int applied(int (**restrict table)(int), int k, int x) { return (*table[k])(x); }
  static bool is_odd(unsigned n);
  static bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
  static bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
);

PROBE(conversions,
  int numbers[2] = {i, 7}, *none = NULL, *some = same(numbers);
  void *any = i > 0 ? numbers : NULL;
  NOTE(first_of(numbers)); NOTE(none == NULL); NOTE(some[1]); NOTE(any == some); NOTE(!any); NOTE(0 == any);
  some = any ? any : numbers + 1;
  NOTE(*some); NOTE(some - numbers); NOTE(1[numbers]); NOTE((char)(uintptr_t)none);
  color c = i & 1;
  c++; c += 4;
  NOTE(c); NOTE(next_color(i + 3)); NOTE((color)0 - 1); NOTE(RED - 1); NOTE((enum sign)0 - 1); NOTE(sizeof BLUE);
  bool flag = i;
  NOTE(flag); NOTE((bool)0.5); NOTE((bool)(i + 256)); NOTE(flag + flag); NOTE(true);
  char *text = "four";
  NOTE(length_of(text)); NOTE(length_of(i > 0 ? "a" : "bcd")); NOTE((char)(200 + i)); NOTE('\377'); NOTE("\xe9"[0]);
  const unsigned char narrow[] = {i * 100, 2.5 * (i + 3)};
  NOTE(narrow[0]); NOTE(narrow[1]); NOTE(-narrow[1]); NOTE(~narrow[1]);
  int (*table[])(int) = {twice, &negated};
  NOTE(applied(table, i & 1, i)); NOTE(is_even(i + 3));
);

PROBE(constants,
  NOTE(sizeof 'a'); NOTE(sizeof(i < 2)); NOTE(sizeof !i); NOTE(sizeof(i ? (char)1 : (char)2)); NOTE(sizeof "a\tb" "c");
  NOTE(sizeof 2147483648); NOTE(sizeof 0x80000000); NOTE(-0x80000000); NOTE(-2147483648); NOTE(-1U); NOTE(-1UL);
  NOTE(017); NOTE(0xFFp-2); NOTE(1e-3F); NOTE(.1); NOTE(0.1F + 0.2F); NOTE(0.1 + 0.2); NOTE(1 / 3.0F); NOTE(1.0L / 4);
  NOTE(-7 / 2); NOTE(-7 % 2); NOTE(-8 >> 1); NOTE(1U << 31); NOTE((uint8_t)300); NOTE((int8_t)200); NOTE((int)-2.7);
  NOTE(INT64_MIN); NOTE(UINT64_MAX); NOTE(INT_MIN + (i & 1)); NOTE(INT64_C(1) << 40); NOTE((float)16777217);
  NOTE(DBL_MAX); NOTE(DBL_MIN); NOTE(DBL_TRUE_MIN); NOTE(DBL_EPSILON); NOTE(FLT_MAX); NOTE(FLT_TRUE_MIN); NOTE(1 / -0.0);
  NOTE(_Alignof(double)); NOTE(sizeof(int[3][2])); NOTE(sizeof(int (*)[3])); NOTE(offsetof(notes, values[3]));
  NOTE(1 - -i); NOTE(- -i); NOTE(1 + 2 * 3 - i - 4 - 5); NOTE(2 * 3 + i); NOTE(3 > 2 ? i : 0.5); NOTE(i ? 1 : 2U);
  NOTE("\\\"\?\n\0017"[i + 3 < 6 ? i + 3 : 0]); NOTE('\''); NOTE(__func__[0]); NOTE(((void)0, i));
  NOTE(_Generic(i * 1.0F, float: 1, double: 2, default: 3)); NOTE(_Generic((short)i, int: 1, default: 2));
  NOTE((uint64_t)((__uint128_t)UINT64_MAX * (unsigned)(i + 5) >> 64));
);

PROBE(names,
  int new = i, class = 2, this = 3, template = 4, self = 5, threadIdx = 6, and = 7, call = 8, x_1 = 9;
  NOTE(new + class * this - template + self * threadIdx + and + call + x_1);
  struct { int private, operator; } delete = {i, 1};
  NOTE(delete.private + delete.operator);
  __typeof__(new * 1.5F) real = 0.25F;
  __typeof__(int *) pointer = &new;
  _Static_assert(sizeof real == 4, "a float");
  register volatile int old = *pointer;
  NOTE(real + old);
  struct color2 { int color2; } color2 = {4};
  NOTE(color2.color2 + sizeof(struct color2));
);

PROBE(jumps,
  int rounds = 0;
  if (i > 2) goto skip;
  const int passed = 2 * i;
  int list[3] = {1, 2, 3};
  NOTE(passed + list[2]);
skip:
  if (++rounds < i) goto skip;
  NOTE(rounds);
  switch ((char)i) {
  case (char)-1:;
    int crossed = 5;
    NOTE(crossed);
    break;
  case GREEN: NOTE(50); __attribute__((fallthrough));
  default: NOTE(60);
  }
  for (int k = 0, sum = 0; k < 4; k++) {
    if (k == i) continue; else if (k == 2 * i) break; else NOTE(sum += k);
  }
  do NOTE(rounds--); while (rounds > 0);
  for (int k = 0; k < 2; k++) {
    int fresh[2] = {k};
    NOTE(fresh[1]++);
  }
);
// clang-format on

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(conversions, 0);
  CHECK_PROBE(constants, 0);
  CHECK_PROBE(names, 0);
  CHECK_PROBE(jumps, 0);
}
