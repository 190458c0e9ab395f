#include "checking/guards/answers.h"
#include "gpu/engines/engines.h"
#include "gpu/jit/supply.h"
#include "gpu/memory/foreign_memory.h"
#include "gpu/memory/host_memory.h"
#include "gpu/memory/pool.h"
#include "gpu/memory/transfer.h"
#include "gpu/runtime/graphs.h"
#include "gpu/runtime/queue.h"
#include "gpu/runtime/recording.h"
#include "gpu/runtime/rehearsal.h"
#include "gpu/runtime/stream.h"

// The driver is not started unless there are kernels to run.
static int count_devices(failure *why) {
  static atomic_bool has_supply;
  if (!has_supply && !gpu_is_lost_to_fork()) {
    if (!driver_load(why) || !supply_covers(ANY_COMPUTE_CAPABILITY, why)) return 0;
    has_supply = true;
  }
  return gpu_device_count(why);
}

static bool has_kernels(int device, failure *why) {
  static atomic_bool is_covered[MAX_GPUS];
  if (!gpu_device_is_usable(device, why)) return false;
  if (!is_covered[device] && supply_covers(gpu_at(device)->compute_capability, why)) is_covered[device] = true;
  return is_covered[device];
}

static bool is_usable(int device, failure *why) { return has_kernels(device, why) && gpu_claim(device, why); }

static void *allocate(impel_place place, size_t bytes, failure *why) {
  if (count_devices(why) == 0) return NULL;
  const int index = place.kind == IMPEL_PLACE_PINNED ? gpu_for_pinning() : place.device;
  const gpu *device = gpu_device_is_usable(index, why) ? gpu_enter(index, why) : NULL;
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
  failure why = {.status = IMPEL_OK};
  const int count = count_devices(&why);
  if (count == 0) text_add(to, "GPUs: none usable. %s\n", why.message);
  if (driver.version) text_add(to, "Driver: CUDA %d.%d\n", cuda_major(driver.version), cuda_minor(driver.version));
  supply_describe(to);
  for (int index = 0; index < count; index++) {
    const gpu *device = gpu_at(index);
    text_add(to, "Device %d: %s, compute capability %d.%d, %d multiprocessors, %zu MiB%s\n", index, device->name,
             device->compute_capability / 10, device->compute_capability % 10, device->multiprocessors,
             device->memory_bytes >> 20,
             device->compute_mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS ? ", for one process at a time" : "");
    why.status = IMPEL_OK;
    if (!has_kernels(index, &why)) text_add(to, "  Not usable. %s\n", why.message);
  }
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
  return !gpu_is_lost_to_fork() && driver_is_in_process() && driver_find_allocation(address, found);
}

// The launcher rehearses the job, to find the engine's programs ahead of their use.
#define DEFINE_ENGINE(engine)                                            \
  static bool run_##engine(struct work *work, const engine##_job *job) { \
    work->job = &(any_job){ENGINE_##engine, .engine = *job};             \
    const bool ok = gpu_##engine(work, job);                             \
    work->job = NULL;                                                    \
    return ok;                                                           \
  }
EACH_ENGINE(DEFINE_ENGINE)

#define LIST_ENGINE(engine) .engine = run_##engine,
static const backend engines = {.allocate = allocate,
                                .release = release,
                                .trim = trim,
                                .move_bytes = gpu_move_bytes,
                                .move_in_turn = gpu_move_in_turn,
                                .least_folded_bytes = gpu_least_folded_bytes,
                                .sorts_by_converted_offsets = true,
                                .checks_offsets = true,
                                .shortest_sort_source = gpu_shortest_sort_source,
                                .describe = describe,
                                .axis_chunk = gpu_axis_chunk,
                                EACH_ENGINE(LIST_ENGINE)};

const device_table gpu_devices = {
    .engines = &engines,
    .streams = &gpu_streams,
    .count = count_devices,
    .is_usable = is_usable,
    .reaches_pageable_memory = gpu_reaches_pageable_memory,
    .spare_bytes = spare_bytes,
    .prefetch = gpu_prefetch,
    .await_host_access = gpu_await_host_access,
    .shares_managed_memory = gpu_shares_managed_memory,
    .address_of_pinned = gpu_address_of_pinned,
    .is_recording = gpu_is_recording,
    .rehearse = gpu_rehearse,
    .load_rehearsed = gpu_load_rehearsed,
    .era = gpu_era,
    .find_allocation = find_allocation,
    .fit_allocation = gpu_fit_allocation,
    .forget_array = answers_retract,
    .compile_function = gpu_compile_function,
};
