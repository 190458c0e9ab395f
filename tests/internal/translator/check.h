// What the tests of this folder share.
#ifndef IMPEL_TESTS_SOURCE_CHECK_H
#define IMPEL_TESTS_SOURCE_CHECK_H

#include "expect.h"

// With --compile, a test only has the real NVRTC compile its functions.
static inline void compile_if_asked(int argc, char **argv) {
  enum { H100 = 90 };
  if (argc < 2 || strcmp(argv[1], "--compile") != 0) return;
  const impel_status status = impel_compile_functions(H100);
  SKIP_IF(status == IMPEL_ERROR_NO_DEVICE, impel_last_error());
  OK(status);
  exit(EXIT_SUCCESS);
}

// Runs a range's functions on the best place, and brings its elements to the host.
#define FETCH(T, array, range) IMPEL_CHECK(impel_copy(impel_wrap(T, array, COUNT_OF(array)), range, .on = impel_best()))

#endif
