// No code that can run fuses a product with a sum: neither the library's, nor the loops of products.c.
#include "check.h"
#include "products.h"

#include "translator/units.h"

#include <regex.h>
#include <unistd.h>

static const impel_loops *allowed_loops(int which) {
  const user_function *user = user_function_of(functions[which]->declaration, &(failure){IMPEL_OK, ""});
  EXPECT(user);
  return &user->loops;
}

// Whether a loop at this address is in its function's table, but not among those that may run.
static bool is_dropped(uintptr_t address) {
  bool is_listed = false, is_allowed = false;
  for (int k = 0; k < FUNCTION_COUNT; k++) {
    const impel_loops *given = functions[k]->declaration->loops;
    is_listed |= memmem(given, given->size, &address, sizeof address) != NULL;
    is_allowed |= memmem(allowed_loops(k), given->size, &address, sizeof address) != NULL;
  }
  return is_listed && !is_allowed;
}

// Fusing changes no result in these. A compiler converts between wide integers and floats by a product with a power of
// two, which is exact. It calls its own complex product only when the plain one gave a NaN, to recover an infinity.
static bool is_harmless(const char *heading) {
  return strstr(heading, "<convert_avx2>") || strstr(heading, "<__fixuns") || strstr(heading, "<__mulsc3>") ||
         strstr(heading, "<__muldc3>");
}

// The program is linked at a fixed address, so the listing's addresses are the running ones.
TEST(no_instruction_that_can_run_is_fused) {
  char path[4096] = "", line[512];
  EXPECT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  EXPECT(setenv("PROGRAM", path, true) == 0 && setenv("OBJDUMP", OBJDUMP, true) == 0);
  FILE *listing = popen("\"$OBJDUMP\" -d --no-show-raw-insn \"$PROGRAM\" | grep -E '>:$|mul|madd|msub|ml[as]'", "r");
  regex_t fused;
  EXPECT(listing && regcomp(&fused, "\t(v?fn?m(add|sub)|fc?ml[as]|x[sv]n?m(add|sub))", REG_EXTENDED | REG_NOSUB) == 0);
  int function_count = 0, fused_count = 0;
  char heading[sizeof line] = "";
  while (fgets(line, sizeof line, listing)) {
    if (strstr(line, ">:\n")) {
      memcpy(heading, line, sizeof line);
      function_count++;
    } else if (regexec(&fused, line, 0, NULL, 0) == 0 && !is_harmless(heading) &&
               !is_dropped(strtoull(heading, NULL, 16))) {
      printf("%s%s", heading, line);
      fused_count++;
    }
  }
  regfree(&fused);
  EXPECT(pclose(listing) == 0 && function_count > 500);
  EXPECT_EQ(fused_count, 0);
}

TEST(harmless_functions_keep_all_their_loops) {
  for (int k = FIRST_HARMLESS; k < FUNCTION_COUNT; k++) {
    const impel_loops *given = functions[k]->declaration->loops;
    note_case("%s", functions[k]->declaration->name);
    EXPECT(memcmp(allowed_loops(k), given, given->size) == 0);
  }
}

TEST(a_number_times_its_conjugate_is_real) {
  enum { LENGTH = 1000 };
  complex_double *a = HOST(complex_double, LENGTH), *b = HOST(complex_double, LENGTH);
  for (int i = 0; i < LENGTH; i++) a[i] = (complex_double){i / 7., i / 11.}, b[i] = (complex_double){i / 7., -i / 11.};
  const impel_range numbers = impel_wrap(complex_double, a, LENGTH);
  OK(impel_transform(numbers, *functions[TIMES], numbers, impel_wrap(complex_double, b, LENGTH)));
  for (int i = 0; i < LENGTH; i++) EXPECT_EQ(a[i].im, 0);
}
