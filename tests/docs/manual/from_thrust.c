// Runs each row of docs/from-thrust.md. The build extracts the page's definitions and rows.
#include "arrays.h"

#include "from_thrust_definitions.inc"

static impel_range a, b, keys, order, s, t, sp, tp, out, out2, outp, made;
static int x, *p, *q, row_count;
static size_t n, m;
static bool yes;

static void start_row(const char *name) {
  end_case();
  note_case("%s", name);
  row_count++;
  a = LIST(int, 3, 1, 4, 1, 5);
  b = LIST(int, 10, 20, 30, 40, 50);
  keys = LIST(int, 7, 7, 8, 8, 8);
  order = LIST(int, 2, 0, 1, 4, 3);
  sp = impel_zip(pair, s = LIST(int, 1, 2, 2, 4), LIST(int, 10, 20, 21, 40));
  tp = impel_zip(pair, t = LIST(int, 2, 3, 4), LIST(int, 22, 30, 41));
  outp = impel_zip(pair, out = PUT(int, HOST(int, 8), 8), out2 = PUT(int, HOST(int, 8), 8));
  p = impel_address(out);
  q = impel_address(a);
  x = -77;
  n = m = 77;
  yes = strstr(name, "yes = false") != NULL;
}

static void expect_start(impel_range range, const char *numbers) {
  int expected[8];
  size_t count = 0;
  for (char *end; *numbers && count < 8; numbers = end) expected[count++] = (int)strtol(numbers, &end, 10);
  EXPECT_ELEMENTS(range, expected, count);
}

static void expect_count(size_t got, const char *number) { EXPECT_EQ(got, strtoul(number, NULL, 10)); }
static void expect_int(int got, const char *number) { EXPECT_EQ(got, strtol(number, NULL, 10)); }
static void expect_truth(bool got, const char *word) { EXPECT(strcmp(got ? "true" : "false", word) == 0); }

#define RESULT(variable, text)    \
  _Generic(variable, impel_range  \
           : expect_start, size_t \
           : expect_count, int    \
           : expect_int, bool     \
           : expect_truth)(variable, text)

// One function a row keeps the compiler quick.
#define ROW(text, ...)                                                            \
  static void IMPEL_JOIN(row_, __LINE__)(void) {                                  \
    start_row(text);                                                              \
    __VA_ARGS__;                                                                  \
  }                                                                               \
  __attribute__((constructor)) static void IMPEL_JOIN(add_row_, __LINE__)(void) { \
    add_test(text, __LINE__ - 1000, IMPEL_JOIN(row_, __LINE__));                  \
  }
#include "from_thrust_rows.inc"

TEST(there_is_a_row_for_each_algorithm) { EXPECT(row_count > 92); }
