// Memory that the application registers with the driver, or maps by the calls for virtual memory.
#include "driver/devices.h"
#include "machine/memory.h"

#include <sys/mman.h>

enum { MOST_RESERVATIONS = 16, ADDRESS_SPACE_BYTES = 1 << 28 };

// A second address for the same pages needs memory that was mapped as shared.
cuda_result cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags IMPEL_UNUSED) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  allocation block = {memory, bytes, MEMORY_PINNED, current_context()->device, current_context(), .is_borrowed = true};
  if (devices.is_like_wsl) {
    allocation twin = block;
    block.device_address = twin.begin = mremap(memory, 0, bytes, MREMAP_MAYMOVE);
    if (twin.begin == MAP_FAILED) give_up("with IMPEL_EMULATOR_WSL, registered memory must be mapped as shared.");
    memory_add(twin);
  }
  memory_add(block);
  return CUDA_SUCCESS;
}

cuda_result cuMemHostUnregister(void *memory) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  const char *twin = memory_find(memory)->device_address;
  memory_free(memory_find(memory));
  if (twin) memory_free(memory_find(twin));
  return CUDA_SUCCESS;
}

// Reservations follow each other, and are never given back.
static char *reservations[MOST_RESERVATIONS + 1];
static int reservation_count;

cuda_result cuMemAddressReserve(char **address, size_t bytes, size_t alignment IMPEL_UNUSED, char *wanted IMPEL_UNUSED,
                                unsigned long long flags IMPEL_UNUSED) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  if (reservation_count == 0) reservations[0] = map_memory(ADDRESS_SPACE_BYTES);
  *address = reservations[reservation_count];
  if (reservation_count == MOST_RESERVATIONS || bytes > (size_t)(reservations[0] + ADDRESS_SPACE_BYTES - *address))
    return CUDA_ERROR_OUT_OF_MEMORY;
  reservations[++reservation_count] = *address + bytes;
  return CUDA_SUCCESS;
}

// A handle is the number of its device.
cuda_result cuMemCreate(unsigned long long *handle, size_t bytes IMPEL_UNUSED, const allocation_properties *properties,
                        unsigned long long flags IMPEL_UNUSED) {
  *handle = (unsigned long long)properties->device;
  return CUDA_SUCCESS;
}

cuda_result cuMemMap(char *address, size_t bytes, size_t offset IMPEL_UNUSED, unsigned long long handle,
                     unsigned long long flags IMPEL_UNUSED) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  for (int i = 0; i < reservation_count; i++) {
    if (address < reservations[i] || address + bytes > reservations[i + 1]) continue;
    memory_add((allocation){address, bytes, MEMORY_DEVICE, (int)handle, .is_borrowed = true,
                            .reserved = reservations[i],
                            .reserved_bytes = (size_t)(reservations[i + 1] - reservations[i])});
    return CUDA_SUCCESS;
  }
  return RESULT_INVALID_VALUE;
}

cuda_result cuMemSetAccess(char *address, size_t bytes IMPEL_UNUSED,
                           const access_description *descriptions IMPEL_UNUSED, size_t count IMPEL_UNUSED) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  return memory_find(address) ? CUDA_SUCCESS : RESULT_INVALID_VALUE;
}

cuda_result cuMemRetainAllocationHandle(unsigned long long *handle, void *address) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  const allocation *block = memory_find(address);
  if (!block || !block->reserved) return RESULT_INVALID_VALUE;
  *handle = (unsigned long long)block->device;
  return CUDA_SUCCESS;
}

cuda_result cuMemRelease(unsigned long long handle IMPEL_UNUSED) { return CUDA_SUCCESS; }
