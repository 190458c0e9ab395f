// Which places exist, which back end serves each, and what each can reach.
#ifndef IMPEL_CORE_PLACES_H
#define IMPEL_CORE_PLACES_H

#include "engine.h"

enum { MAX_DEVICES = 64 };

// Whether one place exists and can be used. For any place but the host this may start the driver.
bool place_check(impel_place place, failure *why);

// Lists the devices that can be used, and returns their number; or 0 with `why` set.
int usable_devices(int devices[MAX_DEVICES], failure *why);

bool devices_are_simulated(void);

const backend *backend_of(impel_place place);

// Where work on memory in this place runs: the host, a device, or for shards all of theirs.
static inline impel_place processor_of(impel_place place) {
  if (place.kind == IMPEL_PLACE_SHARDED) return place;
  const bool on_device = place.kind == IMPEL_PLACE_DEVICE || place.kind == IMPEL_PLACE_MANAGED;
  return on_device ? (impel_place){IMPEL_PLACE_DEVICE, place.device} : (impel_place){IMPEL_PLACE_HOST, 0};
}

static inline bool places_equal(impel_place a, impel_place b) { return a.kind == b.kind && a.device == b.device; }

static inline bool processor_reaches(impel_place processor, impel_place memory) {
  return memory.kind == IMPEL_PLACE_PINNED || memory.kind == IMPEL_PLACE_MANAGED || places_equal(processor, memory);
}

// Whether functions that run there can follow a raw pointer into this place. Some devices reach all host memory.
bool processor_follows_pointers(impel_place processor, impel_place memory);

// How much a device could still allocate, or SIZE_MAX if that is unknown.
size_t device_spare_bytes(int device);

// Copies bytes between any two places.
bool move_between(work *task, void *to, impel_place to_place, const void *from, impel_place from_place, size_t bytes);

#endif
