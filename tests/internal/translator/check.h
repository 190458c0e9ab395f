// What the tests of this folder share.
#ifndef IMPEL_TESTS_SOURCE_CHECK_H
#define IMPEL_TESTS_SOURCE_CHECK_H

#include <impel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(...) check_that(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline void check_that(bool holds, const char *text, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not true: %s\nThe last error: %s\n", file, line, text, impel_last_error());
  exit(EXIT_FAILURE);
}

static inline bool last_error_has(const char *words) { return strstr(impel_last_error(), words) != NULL; }

// With --compile, a test only has the real NVRTC compile its functions.
static inline void compile_if_asked(int argc, char **argv) {
  enum { SKIPPED = 77, H100 = 90 };
  if (argc < 2 || strcmp(argv[1], "--compile") != 0) return;
  const impel_status status = impel_compile_functions(H100);
  if (status == IMPEL_ERROR_NO_DEVICE) {
    printf("Skipped, since there is no NVRTC: %s\n", impel_last_error());
    exit(SKIPPED);
  }
  CHECK(status == IMPEL_OK);
  exit(EXIT_SUCCESS);
}

// Runs a range's functions on the best place, and brings its elements to the host.
#define FETCH(T, array, range) IMPEL_CHECK(impel_copy(impel_wrap(T, array, COUNT_OF(array)), range, .on = impel_best()))

#endif
