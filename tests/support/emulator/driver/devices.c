#include "driver/devices.h"

#include "driver/handles.h"
#include "driver/queue.h"
#include "machine/memory.h"

#include <stdio.h>

enum { MOST_DEVICES = 16, MOST_PUSHED_CONTEXTS = 16 };

device_model devices;

static struct CUctx_st contexts[MOST_DEVICES];
static unsigned long long last_context_id;
static _Thread_local cuda_context pushed[MOST_PUSHED_CONTEXTS];
static _Thread_local int pushed_count;

static int most_shared_kilobytes(int compute_capability) {
  switch (compute_capability) {
  case 70: return 96;
  case 75: return 64;
  case 80:
  case 87: return 163;
  case 90:
  case 100: return 227;
  default: return compute_capability < 70 ? 48 : 99;
  }
}

bool devices_start(void) {
  devices.count = (int)setting("IMPEL_EMULATOR_DEVICES", 2);
  devices.compute_capability = (int)setting("IMPEL_EMULATOR_CAPABILITY", 90);
  devices.multiprocessors = (int)setting("IMPEL_EMULATOR_MULTIPROCESSORS", 3);
  devices.most_shared_bytes = most_shared_kilobytes(devices.compute_capability) << 10;
  devices.memory_bytes = (size_t)setting("IMPEL_EMULATOR_MEGABYTES", 2048) << 20;
  devices.reaches_pageable_memory = setting("IMPEL_EMULATOR_PAGEABLE", 0);
  devices.is_like_wsl = setting("IMPEL_EMULATOR_WSL", 0);
  devices.taken_count = (int)setting("IMPEL_EMULATOR_TAKEN", 0);
  devices.compute_mode = (int)setting("IMPEL_EMULATOR_COMPUTE_MODE", 0);
  if (devices.count > MOST_DEVICES) give_up("there can be at most %d devices.", MOST_DEVICES);
  return devices.count > 0;
}

cuda_context current_context(void) { return pushed_count > 0 ? pushed[pushed_count - 1] : NULL; }
int pushed_context_count(void) { return pushed_count; }

static cuda_result check_device(int device) {
  return device >= 0 && device < devices.count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

cuda_result cuDeviceGetCount(int *count) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  *count = devices.count;
  return CUDA_SUCCESS;
}

cuda_result cuDeviceGet(int *device, int ordinal) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  *device = ordinal;
  return check_device(ordinal);
}

cuda_result cuDeviceGetName(char *name, int room, int device) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  snprintf(name, (size_t)room, "Emulated GPU");
  return check_device(device);
}

cuda_result cuDeviceGetAttribute(int *value, int attribute, int device) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = devices.multiprocessors; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = devices.compute_capability / 10; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = devices.compute_capability % 10; break;
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: *value = devices.reaches_pageable_memory; break;
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
  case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM: *value = !devices.is_like_wsl; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: *value = devices.compute_mode; break;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = devices.most_shared_bytes; break;
  default: give_up("device attribute %d is not emulated. Add it to %s.", attribute, __FILE__);
  }
  return check_device(device);
}

cuda_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  *bytes = devices.memory_bytes;
  return check_device(device);
}

cuda_result cuDevicePrimaryCtxRetain(cuda_context *context, int device) {
  BEGIN_CALL(NEEDS_INIT, CUDA_ERROR_OUT_OF_MEMORY);
  if (check_device(device) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_DEVICE;
  if (device < devices.taken_count || devices.compute_mode == CU_COMPUTEMODE_PROHIBITED)
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  *context = &contexts[device];
  if (!contexts[device].is_active)
    contexts[device] = (struct CUctx_st){.device = device, .is_active = true, .id = ++last_context_id};
  return CUDA_SUCCESS;
}

cuda_result cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  if (check_device(device) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_DEVICE;
  *flags = 0;
  *is_active = contexts[device].is_active;
  return CUDA_SUCCESS;
}

cuda_result cuDevicePrimaryCtxReset_v2(int device) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  if (check_device(device) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_DEVICE;
  queue_finish();
  contexts[device].is_active = false;
  memory_free_all_of(&contexts[device]);
  handles_destroy_all_of(&contexts[device]);
  return CUDA_SUCCESS;
}

cuda_result cuCtxGetId(cuda_context context, unsigned long long *id) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  if (!context) context = current_context();
  if (!context) return RESULT_INVALID_CONTEXT;
  if (!context->is_active) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  *id = context->id;
  return CUDA_SUCCESS;
}

// It stands for a green context too.
cuda_result cuCtxCreate_v2(cuda_context *context, unsigned flags IMPEL_UNUSED, int device) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  *context = pushed[pushed_count++] = resize_array(NULL, 1, sizeof **context);
  **context = (struct CUctx_st){.device = device, .is_active = true, .id = ++last_context_id};
  return CUDA_SUCCESS;
}

cuda_result cuCtxGetDevice(int *device) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  *device = current_context()->device;
  return CUDA_SUCCESS;
}

cuda_result cuCtxPushCurrent_v2(cuda_context context) {
  BEGIN_CALL(NEEDS_INIT, RESULT_UNKNOWN);
  if (!context) return RESULT_INVALID_VALUE;
  if (pushed_count == MOST_PUSHED_CONTEXTS) give_up("%d contexts were pushed and not popped.", pushed_count);
  pushed[pushed_count++] = context;
  return CUDA_SUCCESS;
}

cuda_result cuCtxPopCurrent_v2(cuda_context *context) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  if (pushed_count == 0) return RESULT_INVALID_CONTEXT;
  if (context) *context = current_context();
  pushed_count--;
  return RESULT_OF_RELEASE;
}
