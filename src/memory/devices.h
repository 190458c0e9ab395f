// Which places exist, and which back end serves each.
#ifndef IMPEL_MEMORY_DEVICES_H
#define IMPEL_MEMORY_DEVICES_H

#include "core/places.h"
#include "device.h"

// Whether one place exists and can be used. For any place but the host this may start the driver.
bool place_check(impel_place place, failure *why);

// Lists the devices that can be used, and returns their number; or 0 with `why` set.
int usable_devices(int devices[MAX_DEVICES], failure *why);

// Real GPUs, or simulated devices if IMPEL_DEVICES asks for those.
const device_table *devices_in_use(void);

const backend *backend_of(impel_place place);

// Null unless a queue on this processor is a stream.
static inline const stream_table *streams_of(impel_place processor) {
  return processor.kind == IMPEL_PLACE_HOST ? NULL : devices_in_use()->streams;
}

// Whether functions that run there can follow a raw pointer into this place. Some devices reach all host memory.
bool processor_follows_pointers(impel_place processor, impel_place memory);

// While a thread allows spills, its large blocks of scratch lie in pinned memory if their device has no room for them.
// Kernels work on them there just the same, so the results keep their bits.
void allow_spills(bool are_allowed);
impel_place place_for_scratch(impel_place wanted, size_t bytes);

// Copies bytes between any two places.
bool move_between(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                  size_t bytes);

// Comes before the host touches memory on a place. It waits only if a GPU may be using that memory.
bool await_host_access(impel_place memory, failure *why);

#endif
