// What only the emulated driver can show: which way copies go, what is prefetched, and a device that is really full or
// reaches pageable memory.
#include "control.h"
#include "kits.h"

int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);

IMPEL_MAP_WITH(int32_t, through_pointer, (const int32_t *table;), (int64_t i), { return env.table[i]; });

TEST(large_pageable_copies_arrive_whole) {
  const size_t n = (9 << 20) / sizeof(int32_t) + 3;
  const int32_t *in = random_elements(kit_of_size(4), n);
  const impel_range there = owned(impel_alloc(place, int32_t, n));
  for (int threads = 1; threads <= 3; threads++) {
    int32_t *back = HOST(int32_t, n);
    const impel_range part = impel_slice(there, (size_t)threads, n);
    OK(impel_copy(part, impel_wrap(int32_t, in, impel_length(part)), .threads = threads));
    OK(impel_copy(impel_wrap(int32_t, back, n), part, .threads = threads));
    EXPECT(memcmp(back, in, impel_length(part) * sizeof *in) == 0 && back[impel_length(part)] == 0);
  }
}

// The emulator links device 0 with 1, and 2 with 3.
TEST(copies_go_peer_to_peer_where_they_can) {
  const impel_range first = LIST(int32_t, 1, 2, 3);
  const size_t before = emulator_take_census().peer_bytes;
  const impel_range second = owned(impel_clone(impel_device(1), first));
  EXPECT_EQ(emulator_take_census().peer_bytes - before, 12);
  const impel_range third = owned(impel_clone(impel_device(2), second));
  EXPECT_EQ(emulator_take_census().peer_bytes - before, 12);
  EXPECT_LIST(int32_t, third, 1, 2, 3);
}

TEST(an_array_on_another_gpu_leaves_the_current_one_alone) {
  int32_t numbers[50], sums[2];
  for (int i = 0; i < 50; i++) numbers[i] = i + 1;
  const impel_range first = PUT(int32_t, numbers, 50), second = owned(impel_clone(impel_device(1), first));
  const impel_range everywhere = owned(impel_clone(impel_sharded(), first));
  void *context, *current;
  EXPECT(cuDevicePrimaryCtxRetain(&context, 1) == 0 && cuCtxPushCurrent_v2(context) == 0);
  OK(impel_reduce(&sums[0], first));
  OK(impel_reduce(&sums[1], everywhere));
  REFUSED(impel_transform(second, impel_plus, first, second), PLACE, "impel_transform", "`first` is on device 0",
          "`second` is on device 1");
  EXPECT(sums[0] == 1275 && sums[1] == 1275 && emulator_take_census().pushed_contexts == 1);
  EXPECT(cuCtxPopCurrent_v2(&current) == 0 && current == context);
}

TEST(managed_memory_is_prefetched_to_where_the_call_runs) {
  const size_t n = 70000, bytes = n * sizeof(int32_t), before = emulator_take_census().prefetched_bytes;
  const impel_range data = owned(impel_alloc(impel_managed(1), int32_t, n));
  OK(impel_fill(data, 2, .on = impel_host()));
  EXPECT(emulator_take_census().prefetched_bytes - before == bytes && emulator_take_census().prefetch_target == -1);
  int32_t total;
  OK(impel_reduce(&total, data));
  EXPECT_EQ(total, 2 * n);
  EXPECT(emulator_take_census().prefetched_bytes - before == 2 * bytes && emulator_take_census().prefetch_target == 1);
  OK(impel_get(&total, data, 5));
  EXPECT_EQ(emulator_take_census().prefetched_bytes - before, 2 * bytes);

  const impel_place places[] = {impel_host(), impel_device(0)};
  for (int k = 0; k < 2; k++) {
    impel_queue *queue;
    OK(impel_queue_create(&queue, places[k]));
    OK(impel_fill(data, k, .queue = queue));
    OK(impel_queue_free(queue));
    EXPECT_EQ(emulator_take_census().prefetch_target, k - 1);
    EXPECT_LIST(int32_t, impel_slice(data, n - 1, n), k);
  }
}

TEST(host_pointers_are_accepted_by_a_device_that_reaches_them) {
  const int32_t on_stack[] = {5, 6}, expected[] = {5, 6};
  const impel_range outputs[] = {ROOM(int32_t, 2), owned(impel_alloc(impel_sharded(), int32_t, 2))};
  for (int k = 0; k < 2; k++) {
    OK(impel_transform(outputs[k], impel_bind(through_pointer, on_stack), impel_iota(2)));
    EXPECT_ELEMENTS(outputs[k], expected, 2);
  }
  REFUSED(impel_inclusive_scan(outputs[0], impel_wrap(int32_t, on_stack, 2)), PLACE, "is on the host");
}

TEST(a_full_device_streams_with_no_limit_set) {
  const size_t n = (24 << 20) / sizeof(int32_t);
  int32_t *out = HOST(int32_t, n);
  const int32_t *in = random_elements(kit_of_size(4), n);
  OK(impel_copy(impel_reversed(impel_wrap(int32_t, out, n)), impel_reversed(impel_wrap(int32_t, in, n)), .on = place));
  EXPECT(memcmp(out, in, n * sizeof *in) == 0);
}

TEST(a_reset_ends_a_sharded_array) {
  const impel_range numbers = impel_clone(impel_sharded(), impel_wrap(int32_t, ((const int32_t[]){1, 2, 3, 4}), 4));
  EXPECT_EQ(cuDevicePrimaryCtxReset_v2(3), 0);
  int32_t total;
  REFUSED(impel_reduce(&total, numbers), FREED, "shard 3 of `numbers` was lost in a device reset");
  OK(impel_reduce(&total, impel_slice(numbers, 0, 3)));
  EXPECT_EQ(total, 6);
  OK(impel_free(numbers));
}
