// The emulator's memory needs no fences, so these tests make each fence a bad access and see who meets one.
#include "arrays.h"

enum { LENGTH = 40000 };

IMPEL_MAP(bool, is_odd, (int32_t x), { return x % 2 != 0; });

TEST(only_a_filter_in_place_has_fences) {
  const impel_range in = ROOM(int32_t, LENGTH);
  size_t count;
  OK(impel_copy_if(ROOM(int32_t, LENGTH), &count, in, is_odd));
  REFUSED(impel_copy_if(in, &count, in, is_odd), DEVICE, "illegal address");
}

TEST(only_unique_in_place_has_fences) {
  const impel_range in = ROOM(int32_t, LENGTH);
  size_t count;
  OK(impel_unique(ROOM(int32_t, LENGTH), &count, in));
  REFUSED(impel_unique(in, &count, in), DEVICE, "illegal address");
}
