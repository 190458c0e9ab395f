// An NVRTC that is older than the GPU, or that meddles with the locale.
#include "arrays.h"

#include <locale.h>

TEST(the_gpu_works) {
  int64_t sum = 0;
  EXPECT(place.kind == IMPEL_PLACE_DEVICE);
  OK(impel_reduce(&sum, impel_iota(100), .on = place));
  EXPECT_EQ(sum, 4950);
}

TEST(the_locale_outlives_a_compile) {
  setenv("IMPEL_CACHE_DIR", "/dev/null/none", true);
  EXPECT(setlocale(LC_ALL, "C.UTF-8"));
  the_gpu_works();
  EXPECT(strcmp(setlocale(LC_ALL, NULL), "C.UTF-8") == 0);
  EXPECT(uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
}
