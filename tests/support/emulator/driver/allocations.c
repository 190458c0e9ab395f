// The driver's calls that allocate, free and describe memory.
#include "driver/devices.h"
#include "driver/graphs.h"
#include "machine/memory.h"
#include "machine/module.h"

enum { MEMORY_TYPE_DEVICE = 2, NO_DEVICE_ORDINAL = -2, MAPPING_GRAIN = 2 << 20 };

static size_t free_bytes_now(void) { return devices.memory_bytes - memory_in_use(current_context()->device); }

static cuda_result allocate(void **memory, size_t bytes, memory_kind kind) {
  if (bytes == 0) return RESULT_INVALID_VALUE;
  if (spoils_capture(NULL)) return RESULT_CAPTURE_UNSUPPORTED;
  if (bytes > (kind == MEMORY_PINNED ? devices.memory_bytes : free_bytes_now())) return CUDA_ERROR_OUT_OF_MEMORY;
  *memory = memory_allocate(bytes, kind, current_context()->device, current_context());
  return CUDA_SUCCESS;
}

static bool release(void *memory, bool is_pinned) {
  if (spoils_capture(NULL)) return false;
  queue_finish();
  allocation *block = memory_find(memory);
  if (!block || block->begin != memory || (block->kind == MEMORY_PINNED) != is_pinned) return !memory;
  memory_free(block);
  return true;
}

cuda_result cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  *free_bytes = free_bytes_now();
  *total_bytes = devices.memory_bytes;
  return CUDA_SUCCESS;
}

cuda_result cuMemAlloc_v2(void **memory, size_t bytes) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  return allocate(memory, bytes, MEMORY_DEVICE);
}

cuda_result cuMemAllocManaged(void **memory, size_t bytes, unsigned flags) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  return flags == CU_MEM_ATTACH_GLOBAL ? allocate(memory, bytes, MEMORY_MANAGED) : RESULT_INVALID_VALUE;
}

cuda_result cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  const bool are_flags_known = !(flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  return are_flags_known ? allocate(memory, bytes, MEMORY_PINNED) : RESULT_INVALID_VALUE;
}

cuda_result cuMemFree_v2(void *memory) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  return release(memory, false) ? RESULT_OF_RELEASE : RESULT_INVALID_VALUE;
}

cuda_result cuMemFreeHost(void *memory) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  return release(memory, true) ? RESULT_OF_RELEASE : RESULT_INVALID_VALUE;
}

static bool is_in_reach(const allocation *block) {
  return block->begin &&
         (block->kind != MEMORY_DEVICE || !current_context() || block->device == current_context()->device);
}

static void describe(const allocation *block, const char *address, int attribute, void *value) {
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *(unsigned *)value = !block->begin ? 0 : block->kind == MEMORY_PINNED ? CU_MEMORYTYPE_HOST : MEMORY_TYPE_DEVICE;
    break;
  case CU_POINTER_ATTRIBUTE_CONTEXT: *(const void **)value = block->owner; break;
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(void **)value = NULL; break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = block->kind == MEMORY_MANAGED; break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = block->device; break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(void **)value = block->reserved ? block->reserved : block->begin; break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *(size_t *)value = block->reserved ? block->reserved_bytes : block->bytes;
    break;
  case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: *(void **)value = block->begin; break;
  case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    *(size_t *)value = block->bytes + (block->is_borrowed ? 0 : -block->bytes % MAPPING_GRAIN);
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    *(const char **)value = !is_in_reach(block)     ? NULL
                            : block->device_address ? block->device_address + (address - block->begin)
                                                    : address;
    break;
  default: give_up("pointer attribute %d is not emulated. Add it to %s.", attribute, __FILE__);
  }
}

static allocation allocation_around(const void *address) {
  memory_lock();
  const allocation *block = memory_find(address);
  const module *code = module_at(address);
  allocation found = block ? *block : (allocation){.device = NO_DEVICE_ORDINAL};
  if (code)
    found = (allocation){(char *)code->image_begin, (size_t)(code->image_end - code->image_begin), MEMORY_DEVICE,
                         .device = current_context() ? current_context()->device : 0};
  memory_unlock();
  return found;
}

// An address that the driver does not know is no error. This answers while a kernel runs.
cuda_result cuPointerGetAttributes(unsigned count, int *attributes, void **values, const void *address) {
  if (!driver_is_started()) return RESULT_NOT_INITIALIZED;
  if (call_is_doomed(__func__)) return RESULT_UNKNOWN;
  const allocation found = allocation_around(address);
  for (unsigned i = 0; i < count; i++) describe(&found, address, attributes[i], values[i]);
  return CUDA_SUCCESS;
}
