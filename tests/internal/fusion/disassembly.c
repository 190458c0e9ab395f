// No code that can run fuses a product with a sum: neither the library's, nor that of products.c and loops.c.
#include "check.h"
#include "products.h"

#include "translator/units.h"

#include <ctype.h>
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

// A loop in place runs its vectorised copy only if it has no complex product, which loops.c tests.
static bool is_set_aside(const char *heading, const char *line) {
  return strstr(heading, "<impel_vector_tiles") &&
         (strstr(line, "addsub") || strstr(line, "subadd") || strstr(line, "fcmla"));
}

enum { MAX_BODIES = 256 };

// The bodies that are functions of their own. One can run only if a loop that can run calls it.
typedef struct body_list {
  uintptr_t addresses[MAX_BODIES];
  int count;
} body_list;

static bool has_body(const body_list *list, uintptr_t address) {
  return memmem(list->addresses, list->count * sizeof address, &address, sizeof address) != NULL;
}

static void add_body(body_list *list, uintptr_t address) {
  EXPECT(list->count < MAX_BODIES);
  if (!has_body(list, address)) list->addresses[list->count++] = address;
}

static uintptr_t target_of(const char *call) {
  const char *at = strchr(call, '<') - 1;
  while (isxdigit(at[-1])) at--;
  return strtoull(at, NULL, 16);
}

// The program is linked at a fixed address, so the listing's addresses are the running ones.
TEST(no_instruction_that_can_run_is_fused) {
  char path[4096] = "", line[512];
  EXPECT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  EXPECT(setenv("PROGRAM", path, true) == 0 && setenv("OBJDUMP", OBJDUMP, true) == 0);
  FILE *listing = popen("\"$OBJDUMP\" -d --no-show-raw-insn \"$PROGRAM\" | grep -E "
                        "'>:$|mul|madd|msub|ml[as]|<[a-z_]*_impel_body[a-z.0-9]*>'",
                        "r");
  regex_t fused;
  EXPECT(listing && regcomp(&fused, "\t(v?fn?m(add|sub)|fc?ml[as]|x[sv]n?m(add|sub))", REG_EXTENDED | REG_NOSUB) == 0);
  int function_count = 0, fused_count = 0;
  char heading[sizeof line] = "";
  body_list fused_bodies = {0}, called_bodies = {0};
  while (fgets(line, sizeof line, listing)) {
    const uintptr_t start = strtoull(heading, NULL, 16);
    if (strstr(line, ">:\n")) {
      memcpy(heading, line, sizeof line);
      function_count++;
    } else if (strstr(line, "_impel_body")) {
      if (!strstr(line, "+0x") && !is_dropped(start)) add_body(&called_bodies, target_of(line));
    } else if (regexec(&fused, line, 0, NULL, 0) != 0 || is_harmless(heading) || is_set_aside(heading, line)) {
      continue;
    } else if (strstr(heading, "_impel_body")) {
      add_body(&fused_bodies, start);
    } else if (!is_dropped(start)) {
      printf("%s%s", heading, line);
      fused_count++;
    }
  }
  for (int k = 0; k < fused_bodies.count; k++) fused_count += has_body(&called_bodies, fused_bodies.addresses[k]);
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
