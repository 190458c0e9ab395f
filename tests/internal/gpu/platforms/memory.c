// Memory that the application fills, registers or maps by itself. These tests run on real GPUs too.
#include "control.h"
#include "platforms.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { LENGTH = 1 << 14, MAPPING_BYTES = 2 << 20, MAPPING_LENGTH = MAPPING_BYTES / sizeof(int32_t) };

// Keeps the legacy stream busy, and then lets it fill `target` with a byte. The emulator does no work until a wait.
static void fill_later(impel_range target, unsigned char byte) {
  enum { BUSY_BYTES = 256 << 20, BUSY_ROUNDS = 50 };
  void *put_off = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "emulator_put_off_work");
  if (put_off) (__extension__(__typeof__(emulator_put_off_work) *) put_off)(true);
  const size_t bytes = impel_length(target) * sizeof(int32_t);
  void *source = impel_address(owned(impel_alloc(place, char, put_off ? bytes : BUSY_BYTES)));
  for (int round = 0; !put_off && round < BUSY_ROUNDS; round++) CUDA(cuMemsetD8Async, source, 0, BUSY_BYTES, NULL);
  CUDA(cuMemsetD8Async, source, byte, bytes, NULL);
  CUDA(cuMemcpyAsync, impel_address(target), source, bytes, NULL);
}

TEST(the_host_waits_for_the_legacy_stream) {
  enter_device(0);
  const impel_place places[] = {impel_pinned(), impel_managed(0)};
  for (size_t k = 0; k < COUNT_OF(places); k++) {
    note_case("%s", impel_place_name(places[k]));
    const impel_range shared = owned(impel_alloc(places[k], int32_t, LENGTH));
    int32_t value = 0, *copy = HOST(int32_t, LENGTH), *pointer;
    fill_later(shared, 1);
    OK(impel_reduce(&value, shared, .op = impel_min, .on = impel_host()));
    EXPECT_EQ(value, 0x01010101);
    fill_later(shared, 2);
    OK(impel_copy(impel_wrap(int32_t, copy, LENGTH), shared));
    EXPECT_EQ(copy[LENGTH - 1], 0x02020202);
    fill_later(shared, 3);
    OK(impel_get(&value, shared, LENGTH - 1));
    EXPECT_EQ(value, 0x03030303);
    fill_later(shared, 4);
    OK(impel_host_pointer(&pointer, shared));
    EXPECT_EQ(pointer[LENGTH - 1], 0x04040404);

    // A write must not be overtaken either.
    fill_later(shared, 5);
    OK(impel_set(shared, 0, 7));
    CUDA(cuStreamSynchronize, NULL);
    EXPECT_EQ(pointer[0], 7);
  }
}

IMPEL_MAP_WITH(int32_t, by_pointer, (const int32_t *items;), (int64_t i), { return env.items[i]; });
IMPEL_MAP_WITH(int32_t, by_span, (impel_span items;), (int64_t i), { return impel_at(int32_t, env.items, i); });

// Each step on the host comes while a kernel is on a queue.
TEST(the_host_uses_managed_memory_beside_a_kernel) {
  const impel_range managed = owned(impel_alloc(impel_managed(0), int32_t, 100)), other = ROOM(int32_t, 100);
  impel_queue *queue;
  OK(impel_queue_create(&queue, place));
  int32_t value = 0, *pointer;
  OK(impel_fill(other, 1, .queue = queue));
  OK(impel_copy(managed, impel_iota(100), .on = impel_host()));
  OK(impel_fill(other, 1, .queue = queue));
  OK(impel_set(managed, 0, 50));
  OK(impel_reduce(&value, managed, .on = impel_host()));
  EXPECT_EQ(value, 5000);
  OK(impel_fill(other, 1, .queue = queue));
  const impel_function through = impel_bind(by_pointer, impel_address(managed));
  OK(impel_reduce(impel_slice(managed, 1, 2), impel_map(through, impel_iota(4)), .on = impel_host()));
  OK(impel_fill(other, 1, .queue = queue));
  OK(impel_host_pointer(&pointer, managed));
  EXPECT_EQ(pointer[1], 56);
  OK(impel_queue_free(queue));
}

static int32_t *ones_on_the_host(size_t length) {
  int32_t *ones = mmap(NULL, length * sizeof *ones, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  EXPECT(ones != MAP_FAILED);
  for (size_t i = 0; i < length; i++) ones[i] = 1;
  return ones;
}

TEST(a_device_reaches_registered_memory) {
  enter_device(0);
  int32_t *ones = ones_on_the_host(LENGTH), sum = 0;
  CUDA(cuMemHostRegister_v2, ones, LENGTH * sizeof *ones, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  const impel_range registered = impel_wrap(int32_t, ones + 2, LENGTH - 2), on_device = ROOM(int32_t, LENGTH - 2);
  EXPECT(impel_place_of(registered).kind == IMPEL_PLACE_PINNED);
  OK(impel_inclusive_scan(on_device, registered));
  OK(impel_copy(impel_reversed(registered), on_device));
  EXPECT(ones[1] == 1 && ones[2] == LENGTH - 2 && ones[LENGTH - 1] == 1);
  const impel_function readers[] = {impel_bind(by_pointer, ones),
                                    impel_bind(by_span, impel_span_of(impel_wrap(int32_t, ones, LENGTH)))};
  for (int k = 0; k < 4; k++) {
    OK(impel_reduce(&sum, impel_map(readers[k % 2], impel_iota(3)), .on = place,
                    .check = k < 2 ? IMPEL_CHECK_DEFAULT : IMPEL_CHECK_FULL));
    EXPECT_EQ(sum, LENGTH);
  }

  // Each shard's device needs its own address.
  OK(impel_copy(owned(impel_alloc(impel_sharded(), int32_t, LENGTH - 2)), impel_reversed(registered)));
  OK(impel_reduce(&sum, registered, .op = impel_max, .on = impel_sharded()));
  EXPECT_EQ(sum, LENGTH - 2);

  // So do a count that a queue writes, and one that it reads.
  impel_queue *queue;
  OK(impel_queue_create(&queue, place));
  const impel_range count = impel_wrap(size_t, (size_t *)(void *)ones, 1);
  OK(impel_count(count, on_device, 5, .queue = queue));
  OK(impel_fill(impel_take(on_device, count), 9, .queue = queue));
  OK(impel_queue_free(queue));
  EXPECT_LIST(int32_t, on_device, 9, 2);
  CUDA(cuMemHostUnregister, ones);
}

TEST(a_buffer_may_be_registered_in_part) {
  enter_device(0);
  int32_t *ones = ones_on_the_host(3 * (size_t)LENGTH), sum = 0;
  CUDA(cuMemHostRegister_v2, ones + LENGTH, LENGTH * sizeof *ones,
       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  for (size_t first = 0; first <= LENGTH; first += LENGTH) {
    const size_t length = 3 * (size_t)LENGTH - first;
    const impel_range buffer = impel_wrap(int32_t, ones + first, length);
    OK(impel_reduce(&sum, buffer));
    EXPECT_EQ(sum, length);
    OK(impel_inclusive_scan(buffer, buffer, .on = place));
    EXPECT(ones[first + length - 1] == (int32_t)length);
    OK(impel_fill(buffer, 1));
  }
  CUDA(cuMemHostUnregister, ones + LENGTH);

  // Memory that the driver allocated really ends.
  void *pinned;
  CUDA(cuMemHostAlloc, &pinned, LENGTH * sizeof *ones, CU_MEMHOSTALLOC_PORTABLE);
  REFUSED(impel_reduce(&sum, impel_wrap(int32_t, (int32_t *)pinned, LENGTH + 1)), BOUNDS, "has room for 16384");
  CUDA(cuMemFreeHost, pinned);
}

static void map_at(char *address) {
  unsigned long long handle;
  CUDA(cuMemCreate, &handle, MAPPING_BYTES,
       &(allocation_properties){PINNED_ALLOCATION, .location_type = DEVICE_LOCATION}, 0);
  CUDA(cuMemMap, address, MAPPING_BYTES, 0, handle, 0);
  CUDA(cuMemSetAccess, address, MAPPING_BYTES, &(access_description){DEVICE_LOCATION, 0, READ_AND_WRITE}, 1);
  CUDA(cuMemRelease, handle);
}

static void expect_usable_across(char *border) {
  const impel_range across = impel_wrap(int32_t, (int32_t *)(void *)border - 3, 6);
  OK(impel_copy(across, impel_iota(6)));
  EXPECT_LIST(int32_t, across, 0, 1, 2, 3, 4, 5);
  for (int start = 0; start < 6; start += 5) {
    int32_t sum;
    const impel_function reader = impel_bind(by_pointer, (int32_t *)impel_address(across) + start);
    OK(impel_reduce(&sum, impel_map(reader, impel_sequence(-start, 1, 6)), .on = place));
    EXPECT_EQ(sum, 15);
  }
}

// Two reservations follow each other. Of the first one's sixteen parts, the first two and the last are mapped.
TEST(virtual_memory_reaches_as_far_as_it_is_mapped) {
  const size_t reserved_bytes = 16 * (size_t)MAPPING_BYTES;
  enter_device(0);
  char *first, *second;
  CUDA(cuMemAddressReserve, &first, reserved_bytes, 0, NULL, 0);
  CUDA(cuMemAddressReserve, &second, reserved_bytes, 0, first + reserved_bytes, 0);
  EXPECT(second == first + reserved_bytes);
  char *const mapped[] = {first, first + MAPPING_BYTES, second - MAPPING_BYTES, second};
  for (size_t k = 0; k < COUNT_OF(mapped); k++) map_at(mapped[k]);

  OK(impel_validate(impel_wrap(int32_t, (int32_t *)(void *)first, 2 * (size_t)MAPPING_LENGTH)));
  REFUSED(impel_fill(impel_wrap(int32_t, (int32_t *)(void *)first, 2 * (size_t)MAPPING_LENGTH + 1), 0), BOUNDS,
          "has room for 1048576");
  expect_usable_across(first + MAPPING_BYTES);
  expect_usable_across(second);
}
