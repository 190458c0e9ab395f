// Where work on each place runs, and what it can reach.
#ifndef IMPEL_CORE_PLACES_H
#define IMPEL_CORE_PLACES_H

#include <impel/place.h>

#include <stdbool.h>

enum { MAX_DEVICES = 64 };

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

#endif
