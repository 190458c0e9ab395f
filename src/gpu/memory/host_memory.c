#include "gpu/memory/host_memory.h"

#include "gpu/cuda/gpu.h"

#include <pthread.h>

// A stream of each device that never gets any work.
static cuda_stream idle_stream(const gpu *device, failure *why) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static cuda_stream streams[MAX_GPUS];
  static unsigned long long context_ids[MAX_GPUS];
  const int index = device->index;
  pthread_mutex_lock(&lock);
  if (!streams[index] || context_ids[index] != device->context_id) {
    context_ids[index] = device->context_id;
    if (!driver_check(driver.cuStreamCreate(&streams[index], CU_STREAM_DEFAULT), "create a stream", why))
      streams[index] = NULL;
  }
  cuda_stream stream = streams[index];
  pthread_mutex_unlock(&lock);
  return stream;
}

// An event on another stream comes behind the legacy stream's work. To synchronise that stream itself would also wait
// for every queue, and would spoil a capture.
static bool await_legacy_stream(const gpu *device, failure *why) {
  static const char action[] = "wait for the default stream";
  cuda_stream stream = idle_stream(device, why);
  cuda_event event = NULL;
  if (!stream || !driver_check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), action, why)) return false;
  cuda_result result = driver.cuEventRecord(event, stream);
  if (result == CUDA_SUCCESS) result = driver.cuEventSynchronize(event);
  driver.cuEventDestroy_v2(event);
  return driver_check(result, action, why);
}

bool gpu_await_host_access(impel_place memory, failure *why) {
  failure ignored;
  ignored.status = IMPEL_OK;
  bool ok = true;
  for (int index = gpu_device_count(&ignored) - 1; ok && index >= 0; index--) {
    if (!gpu_is_open(index)) continue;
    const gpu *device = gpu_enter(index, why);
    if (!device) return false;
    ok = memory.kind == IMPEL_PLACE_MANAGED && !device->shares_managed_memory
             ? driver_check(driver.cuCtxSynchronize(), "finish its work", why)
             : await_legacy_stream(device, why);
    gpu_leave();
  }
  return ok;
}

bool gpu_shares_managed_memory(int device) {
  failure ignored;
  ignored.status = IMPEL_OK;
  return device >= gpu_device_count(&ignored) || gpu_at(device)->shares_managed_memory;
}

char *gpu_address_of_pinned(int device, char *address, failure *why) {
  if (gpu_at(device)->shares_registered_addresses) return address;
  if (!gpu_enter(device, why)) return NULL;
  char *mapped = NULL;
  const cuda_result result = driver.cuPointerGetAttributes(1, (int[]){CU_POINTER_ATTRIBUTE_DEVICE_POINTER},
                                                           (void *[]){(void *)&mapped}, address);
  // Full checking knows only the allocations that Impel was shown.
  allocation_extent ignored;
  if (result == CUDA_SUCCESS && mapped && mapped != address) gpu_devices.find_allocation(mapped, &ignored);
  gpu_leave();
  if (driver_check(result, "map pinned memory", why) && !mapped)
    fail(why, IMPEL_ERROR_PLACE,
         "device %d has no address for the pinned memory at %p. Register it as mapped and portable.", device,
         (void *)address);
  return mapped;
}
