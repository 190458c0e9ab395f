// Devices that are missing, too old, full, reset or lost.
#include "holdings.h"
#include "scenarios.h"

#include <stdlib.h>

// The environment spoils the driver, NVRTC or the device. The argument is words that the message must have.
SCENARIO(unusable_device) {
  for (int attempt = 0; attempt < 2; attempt++) {
    int64_t total = -1;
    REFUSED(impel_reduce(&total, impel_iota(10), .on = impel_device(0)), NO_DEVICE, argument);
    EXPECT(total == -1);
    const impel_place places[] = {impel_device(0), impel_managed(0), impel_pinned()};
    for (size_t i = 0; i < COUNT_OF(places); i++)
      REFUSED(impel_validate(impel_alloc(places[i], int, 10)), NO_DEVICE, argument);
    EXPECT(impel_best().kind == IMPEL_PLACE_HOST);
    require_working(impel_best());
  }
}

// The device has 4 MiB.
SCENARIO(full_device) {
  enum { LENGTH = 3 << 18 };
  const impel_range keys = impel_alloc(impel_device(0), int32_t, LENGTH);
  IMPEL_CHECK(impel_copy(keys, impel_sequence(LENGTH, -1, LENGTH)));
  REFUSED(impel_validate(impel_alloc(impel_device(0), int32_t, LENGTH)), MEMORY, "3145728 bytes");
  REFUSED(impel_sort(keys), MEMORY, "out of memory");
  int32_t first;
  IMPEL_CHECK(impel_get(&first, keys, 0));
  EXPECT(first == LENGTH);

  // Memory that the library keeps for reuse does not stand in the way.
  IMPEL_CHECK(impel_free(keys));
  for (size_t length = LENGTH / 4; length <= LENGTH; length += LENGTH / 4) {
    const impel_range next = impel_alloc(impel_device(0), int32_t, length);
    IMPEL_CHECK(impel_validate(next));
    IMPEL_CHECK(impel_free(next));
  }
  require_working(impel_device(0));
}

// As by the application's cudaDeviceReset.
SCENARIO(device_reset) {
  const impel_range elsewhere = impel_clone(impel_device(1), impel_iota(100));
  for (int round = 0; round < 3; round++) {
    require_working(impel_device(0));
    const impel_range lost = impel_clone(impel_device(0), impel_iota(100));
    int64_t total;
    IMPEL_CHECK(impel_reduce(&total, lost));
    impel_queue *queue;
    IMPEL_CHECK(impel_queue_create(&queue, impel_device(0)));
    IMPEL_CHECK(impel_reverse(lost, .queue = queue));
    driver_reset(0);
    REFUSED(impel_queue_wait(queue), FREED, "reset");
    REFUSED(impel_reduce(&total, impel_iota(5), .queue = queue), FREED, "reset");
    REFUSED(impel_queue_free(queue), FREED, "reset");
    REFUSED(impel_reduce(&total, lost), FREED, "reset");

    // The new array may get the old one's address, and must outlive it.
    const impel_range fresh = impel_clone(impel_device(0), impel_iota(100));
    REFUSED(impel_reduce(&total, lost), FREED, "reset");
    REFUSED(impel_free(lost), FREED, "reset");
    impel_release_scratch();
    IMPEL_CHECK(impel_reduce(&total, fresh));
    EXPECT(total == 4950);
    IMPEL_CHECK(impel_free(fresh));
    IMPEL_CHECK(impel_reduce(&total, elsewhere));
    EXPECT(total == 4950);
  }
  IMPEL_CHECK(impel_free(elsewhere));
  impel_release_scratch();
  EXPECT(driver_census().memory_bytes == 0);
}

IMPEL_MAP_WITH(int64_t, look_ahead, (const int64_t *items;), (int64_t i), { return env.items[i + 1]; });

// Without guards, an overrun costs the context, but not the process.
SCENARIO(illegal_address) {
  enum { LENGTH = 1 << 10 };
  const impel_range items = impel_clone(impel_device(0), impel_iota(LENGTH));
  const impel_range ahead = impel_map(impel_bind(look_ahead, .items = impel_address(items)), impel_iota(LENGTH));
  int64_t total;
  REFUSED(impel_reduce(&total, ahead, .check = IMPEL_CHECK_UNGUARDED), DEVICE, "look_ahead");
  REFUSED(impel_reduce(&total, items), DEVICE, "estart the process");
  IMPEL_CHECK(impel_free(items));
  impel_release_scratch();
  require_working(impel_host());
  EXPECT(driver_census().pushed_contexts == 0);
}

SCENARIO(illegal_address_on_a_queue) {
  enum { LENGTH = 1 << 10 };
  const impel_range items = impel_clone(impel_device(0), impel_iota(LENGTH)), total = impel_alloc_like(items, 1);
  const impel_range ahead = impel_map(impel_bind(look_ahead, .items = impel_address(items)), impel_iota(LENGTH));
  impel_queue *queue;
  IMPEL_CHECK(impel_queue_create(&queue, impel_device(0)));
  IMPEL_CHECK(impel_reduce(total, ahead, .queue = queue, .check = IMPEL_CHECK_UNGUARDED));
  REFUSED(impel_queue_wait(queue), DEVICE, "the queued impel_reduce at " __FILE__);
  EXPECT(last_error_has("raw pointer"));
  IMPEL_CHECK(impel_free(items, total));
  REFUSED(impel_queue_free(queue), DEVICE, "estart the process");
  require_working(impel_host());
  EXPECT(driver_census().pushed_contexts == 0);
}
