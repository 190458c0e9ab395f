// The rules between the host and devices.
#include "arrays.h"

static int32_t not_shared(int32_t x) { return x + 1; }

IMPEL_MAP(int32_t, calls_the_host, (int32_t x), { return not_shared(x); });
IMPEL_STRUCT(tables, {
  int count;
  const int32_t *rows[2];
});
IMPEL_MAP_WITH(int32_t, from_tables, (tables all;), (int64_t i), { return env.all.rows[1][i]; });

TEST(host_and_device_do_not_mix) {
  int32_t here[] = {1, 2};
  const impel_range there = LIST(int32_t, 3, 4), managed = owned(impel_clone(impel_managed(0), there));
  REFUSED(impel_inclusive_scan(impel_wrap(int32_t, here, 2), there), PLACE, "`there` is on device 0",
          "`impel_wrap(int32_t, here, 2)` is on the host");
  REFUSED(impel_inclusive_scan(managed, impel_wrap(int32_t, here, 2)), PLACE, "managed memory of device 0");
  const impel_range count = ROOM(size_t, 1);
  OK(impel_unique(there, (size_t *)impel_address(count), there));
  EXPECT_LIST(size_t, count, 2);
  OK(impel_inclusive_scan(managed, there));
  EXPECT_LIST(int32_t, managed, 3, 7);
}

TEST(two_devices_do_not_mix) {
  const impel_range first = owned(impel_clone(impel_device(0), impel_sequence(1, 1, 50)));
  const impel_range second = owned(impel_alloc(impel_device(1), int64_t, 50));
  if (impel_device_count() == 1) REFUSED(impel_inclusive_scan(second, first), NO_DEVICE, "no device 1");
  SKIP_IF(impel_device_count() == 1, "it needs two devices");
  REFUSED(impel_inclusive_scan(second, first), PLACE, "device 0", "device 1");
  OK(impel_inclusive_scan(second, first, .on = impel_device(1)));
  EXPECT_LIST(int64_t, impel_slice(second, 49, 50), 1275);
}

TEST(captured_pointers_count_as_data) {
  const impel_range table = LIST(int32_t, 5, 6);
  int32_t total, *heap = HOST(int32_t, 2);
  OK(impel_reduce(&total, impel_map(impel_bind(from_tables, {1, {NULL, impel_address(table)}}), impel_iota(2))));
  EXPECT_EQ(total, 11);
  REFUSED(impel_transform(table, impel_bind(from_tables, {1, {NULL, heap}}), impel_iota(2)), PLACE, "`.all.rows[1]`",
          "ordinary host memory");
  REFUSED(impel_reduce(&total, impel_map(impel_bind(from_tables, {1, {NULL, impel_address(table)}}), impel_iota(2)),
                       .on = impel_host()),
          PLACE, "points into device 0");
}

TEST(a_function_that_is_not_shared_is_named) {
  const impel_range numbers = LIST(int32_t, 1, 2);
  REFUSED(impel_transform(numbers, calls_the_host, numbers), COMPILE, "calls_the_host", "not_shared", "devices.c");
  OK(impel_transform(numbers, calls_the_host, numbers, .on = impel_host()));
  EXPECT_LIST(int32_t, numbers, 2, 3);
}
