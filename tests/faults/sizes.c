// Sizes that overflow, or that no machine has. The argument names the place.
#include "scenarios.h"

static void require_refused(impel_status status) {
  EXPECT(status == IMPEL_ERROR_MEMORY || status == IMPEL_ERROR_LIMIT || status == IMPEL_ERROR_BOUNDS);
  EXPECT(last_error_has("sizes.c:"));
}

SCENARIO(overflowing_sizes) {
  const impel_place place = place_named(argument);
  // In bytes, these wrap to 0, to 8 and to just below 2^64, or are just below 2^63, or are merely too many.
  const size_t lengths[] = {(size_t)1 << 61, ((size_t)1 << 61) + 1, SIZE_MAX / 8, SIZE_MAX,
                            (size_t)1 << 63, INT64_MAX / 8,         INT64_MAX,    (size_t)1 << 55};
  impel_range items = impel_clone(place, impel_iota(100));
  int64_t total;
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    const size_t huge = lengths[i];
    require_refused(impel_validate(impel_alloc(place, int64_t, huge)));
    require_refused(impel_validate(impel_alloc_like(items, huge)));
    require_refused(impel_validate(impel_clone(place, impel_iota(huge))));
    require_refused(impel_resize(&items, huge));
    require_refused(impel_append(&items, impel_iota(huge)));
    require_refused(impel_append(&items, impel_iota(huge - 100)));
    require_refused(impel_validate(impel_wrap(int64_t, (int64_t *)impel_address(items), huge)));
    require_refused(impel_validate(impel_slice(items, huge, huge + 1)));
    require_refused(impel_validate(impel_slice(items, 1, huge)));
    require_refused(impel_get(&total, items, huge));
    require_refused(impel_set(items, huge, 1));
    require_refused(impel_copy(items, impel_iota(huge)));

    // Such a step takes the first element alone, unless it looks like a negative one.
    const impel_status strode = impel_reduce(&total, impel_stride(impel_slice(items, 7, 100), huge));
    EXPECT(huge > INT64_MAX ? strode == IMPEL_ERROR_ARGUMENT : strode == IMPEL_OK && total == 7);
  }
  IMPEL_CHECK(impel_reduce(&total, items));
  EXPECT(impel_length(items) == 100 && total == 4950);
  IMPEL_CHECK(impel_free(items));
}
