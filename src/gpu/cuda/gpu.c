#include "gpu/cuda/gpu.h"

#include "device.h"

#include <pthread.h>

static gpu gpus[MAX_GPUS];
static atomic_int gpu_count; // 0 until the driver has started and each device is read
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_forked_child;

bool gpu_is_lost_to_fork(void) { return is_forked_child; }
static void note_fork(void) { is_forked_child = true; }
static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

static bool read_device(gpu *device, int index, failure *why) {
  static const char action[] = "describe a device";
  int major = 0, minor = 0;
  const struct {
    int attribute, *value;
  } questions[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->max_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &device->reaches_pageable_memory},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &device->shares_managed_memory},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, &device->shares_registered_addresses},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &device->compute_mode},
  };
  if (!driver_check(driver.cuDeviceGet(&device->handle, index), action, why)) return false;
  for (size_t k = 0; k < sizeof questions / sizeof *questions; k++)
    if (!driver_check(driver.cuDeviceGetAttribute(questions[k].value, questions[k].attribute, device->handle), action,
                      why))
      return false;
  device->index = index;
  device->compute_capability = 10 * major + minor;
  return driver_check(driver.cuDeviceGetName(device->name, sizeof device->name, device->handle), action, why) &&
         driver_check(driver.cuDeviceTotalMem_v2(&device->memory_bytes, device->handle), action, why);
}

static bool start_driver(failure *why) {
  if (!driver_load(why)) return false;

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_for_forks);
  int count = 0;
  const cuda_result started = driver.cuInit(0);
  if (started == CUDA_ERROR_NOT_INITIALIZED)
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "The CUDA driver cannot start, as happens after a fork from a process that used CUDA. Fork before the "
                "first use of a GPU, or exec a new program.");
  if (started != CUDA_ERROR_NO_DEVICE &&
      !(driver_check(started, "start", why) && driver_check(driver.cuDeviceGetCount(&count), "count its devices", why)))
    return false;
  if (count == 0)
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "The NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.");

  if (count > MAX_GPUS) count = MAX_GPUS;
  for (int index = 0; index < count; index++)
    if (!read_device(&gpus[index], index, why)) return false;
  gpu_count = count;
  return true;
}

int gpu_device_count(failure *why) {
  if (is_forked_child) {
    fail(why, IMPEL_ERROR_NO_DEVICE,
         "This process is a fork of one that had started CUDA, and a GPU cannot be used after a fork. Fork before "
         "the first use of a GPU, or exec a new program.");
    return 0;
  }
  if (gpu_count > 0) return gpu_count;
  pthread_mutex_lock(&starting);
  if (gpu_count == 0) start_driver(why);
  pthread_mutex_unlock(&starting);
  return gpu_count;
}

static bool device_exists(int device, failure *why) {
  const int count = gpu_device_count(why);
  return (device >= 0 && device < count) ||
         fail(why, IMPEL_ERROR_NO_DEVICE, "There is no device %d; the devices are 0 to %d.", device, count - 1);
}

bool gpu_device_is_usable(int device, failure *why) {
  if (!device_exists(device, why)) return false;
  if (gpus[device].compute_mode == CU_COMPUTEMODE_PROHIBITED)
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "Device %d (%s) is in the compute mode Prohibited. Use another GPU, or the host.", device,
                gpus[device].name);
  const int capability = gpus[device].compute_capability;
  return capability >= OLDEST_COMPUTE_CAPABILITY ||
         fail(why, IMPEL_ERROR_NO_DEVICE,
              "Device %d (%s) has compute capability %d.%d, and Impel needs %d.%d or later. Use a newer GPU, or the "
              "host.",
              device, gpus[device].name, capability / 10, capability % 10, OLDEST_COMPUTE_CAPABILITY / 10,
              OLDEST_COMPUTE_CAPABILITY % 10);
}

bool gpu_reaches_pageable_memory(int device) { return gpus[device].reaches_pageable_memory; }

const gpu *gpu_at(int device) { return &gpus[device]; }

// Retains the primary context, for the first time or after a reset.
static bool open_context(gpu *device, failure *why) {
  cuda_context context = NULL;
  unsigned long long id = 0;
  const cuda_result opened = driver.cuDevicePrimaryCtxRetain(&context, device->handle);
  if (device->compute_mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS &&
      (opened == CUDA_ERROR_DEVICE_UNAVAILABLE || opened == CUDA_ERROR_INVALID_DEVICE))
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "Device %d (%s) serves one process at a time, and another has it. Use another GPU, or the host.",
                device->index, device->name);
  if (!driver_check(opened, "open a device", why) ||
      !driver_check(driver.cuCtxGetId(context, &id), "identify its context", why))
    return false;
  device->context_id = id;
  device->context = context;
  return true;
}

bool gpu_claim(int device, failure *why) {
  gpu *wanted = &gpus[device];
  return wanted->compute_mode != CU_COMPUTEMODE_EXCLUSIVE_PROCESS || wanted->context || open_context(wanted, why);
}

bool gpu_is_open(int device) {
  unsigned flags = 0;
  int is_active = 0;
  return driver.cuDevicePrimaryCtxGetState(gpus[device].handle, &flags, &is_active) == CUDA_SUCCESS && is_active;
}

static int choose_for_pinning(void) {
  failure ignored;
  ignored.status = IMPEL_OK;
  for (int index = 0; index < gpu_count; index++)
    if (gpu_is_open(index) && gpu_device_is_usable(index, &ignored)) return index;
  for (int index = 0; index < gpu_count; index++)
    if (gpu_device_is_usable(index, &ignored) && gpu_claim(index, &ignored)) return index;
  return -1;
}

// The choice lasts, since pinned memory lives and dies with that device's context.
int gpu_for_pinning(void) {
  static atomic_int chosen = -1;
  int none = -1;
  if (chosen < 0) atomic_compare_exchange_strong(&chosen, &none, choose_for_pinning());
  return chosen < 0 ? 0 : chosen;
}

// While a stream is being captured, any wait or allocation spoils the capture, unless the thread says that it means it.
static _Thread_local struct { int depth, callers_capture_mode; } entries;

gpu *gpu_enter(int device, failure *why) {
  if (!device_exists(device, why)) return NULL;
  gpu *entered = &gpus[device];
  cuda_context context = entered->context;
  unsigned long long id = 0;
  const bool is_open = context && driver.cuCtxGetId(context, &id) == CUDA_SUCCESS && id == entered->context_id;
  if (!is_open && !open_context(entered, why)) return NULL;
  if (!driver_check(driver.cuCtxPushCurrent_v2(entered->context), "enter its context", why)) return NULL;
  if (entries.depth++ == 0) {
    entries.callers_capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&entries.callers_capture_mode);
  }
  return entered;
}

uint64_t gpu_era(impel_place place) {
  const gpu *device = &gpus[place.kind == IMPEL_PLACE_PINNED ? gpu_for_pinning() : place.device];
  unsigned long long id = 0;
  const cuda_result result = is_forked_child ? CUDA_ERROR_NOT_INITIALIZED : driver.cuCtxGetId(device->context, &id);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED) return UINT64_MAX;
  return 1 + (result == CUDA_SUCCESS ? id : device->context_id);
}

void gpu_leave(void) {
  if (--entries.depth == 0) driver.cuThreadExchangeStreamCaptureMode(&entries.callers_capture_mode);
  cuda_context left = NULL;
  driver.cuCtxPopCurrent_v2(&left);
}
