// The memory that functions on a GPU may touch: the live arrays that the device reaches, any CUDA memory of others that
// it reaches, and on some devices ordinary host memory.
#ifndef IMPEL_CHECKING_GUARDS_REGIONS_H
#define IMPEL_CHECKING_GUARDS_REGIONS_H

#include "device.h"
#include "gpu/cuda/gpu.h"
#include "gpu/kernels/functions/guard_protocol.h"

// These two need the GPU's context to be current.

// The region at an address, or zeroes. An address in an array's spare room gives that array.
// `*is_foreign` says that the region is a CUDA allocation whose end Impel will not hear of.
guard_region region_at(const gpu *device, uint64_t address, bool *is_foreign);

// The bounds of a captured pointer, which has no bytes, or of a captured span. If the pointer is the start of an
// array, this sets `*starts_array`, and the bounds include any array that ends there.
guard_region region_of_captured(const gpu *device, guard_region captured, bool *starts_array);

static inline bool region_holds(guard_region region, uint64_t address, uint64_t bytes) {
  const uint64_t offset = address - region.begin;
  return offset < region.bytes && bytes <= region.bytes - offset;
}

// What the driver knows about an address.
bool driver_find_allocation(const void *address, allocation_extent *found);

// The host's readable memory around an address, by the kernel's list of mappings; or zeroes.
guard_region host_mapping_at(uint64_t address, bool *is_stack);

#endif
