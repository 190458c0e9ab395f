#include "checking/guards/shown.h"
#include "gpu/engines/engines.h"
#include "gpu/engines/sort/order.h"
#include "gpu/jit/disk_cache.h"
#include "gpu/runtime/graphs.h"
#include "gpu/runtime/pool.h"
#include "gpu/runtime/stream.h"

static void *allocate(impel_place place, size_t bytes, failure *why) {
  if (cuda_device_count(why) == 0) return NULL;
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
  lanes_trim();
  pool_trim();
}

static void describe(text *to) {
  gpus_describe(to);
  disk_cache_describe(to);
}

size_t cuda_spare_bytes(int device) {
  failure ignored;
  ignored.status = IMPEL_OK;
  const gpu *entered = gpu_enter(device, &ignored);
  if (!entered) return SIZE_MAX;
  const size_t spare = pool_spare_bytes(entered);
  gpu_leave();
  return spare;
}

bool cuda_find_allocation(const void *address, allocation_extent *found) {
  if (gpu_is_lost_to_fork() || !driver_is_in_process() || !driver_find_allocation(address, found)) return false;
  shown_add(found);
  return true;
}

const backend cuda_backend = {
    .allocate = allocate,
    .release = release,
    .trim = trim,
    .move_bytes = cuda_move_bytes,
    .copy = cuda_copy,
    .reduce = cuda_reduce,
    .find = cuda_find,
    .extreme = cuda_extreme,
    .scan = cuda_scan,
    .select = cuda_select,
    .reduce_runs = cuda_reduce_runs,
    .reduce_segments = cuda_reduce_segments,
    .sort = cuda_sort,
    .merge = cuda_merge,
    .search = cuda_search,
    .histogram = cuda_histogram,
    .sorts_by_converted_offsets = true,
    .describe = describe,
};
