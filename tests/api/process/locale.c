// Numbers are written and read the same way in a locale whose radix point is a comma.
#include "arrays.h"

#include <locale.h>

IMPEL_STRUCT(reading, {
  float values[2];
  int64_t count;
});
IMPEL_MAP(double, scaled, (double x), { return 0.25 * x + 1.5e3; });

static void expect_printed(impel_range range, const char *expected) {
  char text[128] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  EXPECT(file && setlocale(LC_ALL, "comma"));
  OK(impel_print(file, range));
  fprintf(file, "%.1f", 0.5);
  fclose(file);
  note_case("%s", text);
  EXPECT(strcmp(text, expected) == 0);
}

TEST(printing_ignores_the_locale_and_leaves_it) {
  expect_printed(LIST(double, 1.5, 2.25, 0.1), "[1.5, 2.25, 0.1]\n0,5");
  expect_printed(LIST(reading, {{0.1F, 1e20F}, 1234567}), "[{.values = {0.1, 1e+20}, .count = 1234567}]\n0,5");
}

TEST(functions_keep_their_constants) { expect_printed(impel_map(scaled, LIST(double, 1)), "[1500.25]\n0,5"); }
