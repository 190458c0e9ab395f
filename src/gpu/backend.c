#include "checking/guards/shown.h"
#include "gpu/engines/engines.h"
#include "gpu/jit/disk_cache.h"
#include "gpu/runtime/graphs.h"
#include "gpu/runtime/pool.h"
#include "gpu/runtime/queue.h"
#include "gpu/runtime/stream.h"
#include "gpu/runtime/transfer.h"

static void *allocate(impel_place place, size_t bytes, failure *why) {
  if (gpu_device_count(why) == 0) return NULL;
  const gpu *device = gpu_enter(place.kind == IMPEL_PLACE_PINNED ? gpu_first_usable() : place.device, why);
  if (!device) return NULL;
  void *memory = pool_take(device, place.kind, bytes, why);
  gpu_leave();
  return memory;
}

static void release(impel_place place, void *memory, size_t bytes) {
  (void)place;
  if (!graphs_keep_block(memory, bytes)) pool_retire(memory);
}

// Without a driver there is nothing to hand back, and a fork must not find the pools' locks taken.
static void trim(void) {
  if (!driver_is_loaded() || gpu_is_lost_to_fork()) return;
  graphs_trim();
  streams_trim();
  pool_trim();
}

static void describe(text *to) {
  gpus_describe(to);
  disk_cache_describe(to);
}

static size_t spare_bytes(int device) {
  failure ignored;
  ignored.status = IMPEL_OK;
  const gpu *entered = gpu_enter(device, &ignored);
  if (!entered) return SIZE_MAX;
  const size_t spare = pool_spare_bytes(entered);
  gpu_leave();
  return spare;
}

static bool find_allocation(const void *address, allocation_extent *found) {
  if (gpu_is_lost_to_fork() || !driver_is_in_process() || !driver_find_allocation(address, found)) return false;
  shown_add(found);
  return true;
}

#define LIST_ENGINE(engine) .engine = gpu_##engine,
static const backend engines = {.allocate = allocate,
                                .release = release,
                                .trim = trim,
                                .move_bytes = gpu_move_bytes,
                                .sorts_by_converted_offsets = true,
                                .describe = describe,
                                EACH_ENGINE(LIST_ENGINE)};

const device_table gpu_devices = {
    .engines = &engines,
    .streams = &gpu_streams,
    .count = gpu_device_count,
    .is_usable = gpu_device_is_usable,
    .reaches_pageable_memory = gpu_reaches_pageable_memory,
    .spare_bytes = spare_bytes,
    .prefetch = gpu_prefetch,
    .era = gpu_era,
    .find_allocation = find_allocation,
    .compile_function = gpu_compile_function,
};
