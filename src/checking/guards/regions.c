#include "checking/guards/regions.h"

#include "gpu/memory/foreign_memory.h"
#include "gpu/memory/pool.h"
#include "memory/allocations.h"

#include <stdio.h>
#include <string.h>

bool driver_find_allocation(const void *address, allocation_extent *found) {
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned memory_type = 0, is_managed = 0;
  int device = 0;
  allocation_extent extent = {0};
  void *values[] = {&memory_type, &is_managed, &device, (void *)&extent.begin, &extent.bytes};
  // A driver that nobody started refuses, and one that does not know the address answers with zeroes.
  if (driver.cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values, address) != CUDA_SUCCESS ||
      memory_type == 0)
    return false;
  if (is_managed)
    extent.place = (impel_place){IMPEL_PLACE_MANAGED, device < 0 ? 0 : device};
  else if (memory_type == CU_MEMORYTYPE_HOST)
    extent.place = (impel_place){IMPEL_PLACE_PINNED, 0};
  else
    extent.place = (impel_place){IMPEL_PLACE_DEVICE, device};
  *found = extent;
  return true;
}

// Mappings that touch count as one, since an array can lie across them. The driver's own do not count.
guard_region host_mapping_at(uint64_t address, bool *is_stack) {
  FILE *maps = fopen("/proc/self/maps", "re");
  guard_region run = {0};
  unsigned long long begin, end;
  char rest[256];
  while (maps && fscanf(maps, "%llx-%llx %255[^\n]%*[^\n]", &begin, &end, rest) == 3) {
    const bool is_readable = rest[0] == 'r' && !strstr(rest, "/dev/nvidia");
    const bool goes_on = is_readable && begin == run.begin + run.bytes;
    if (!goes_on && region_holds(run, address, 1)) break;
    if (address >= begin && address < end) *is_stack = strstr(rest, "[stack]") != NULL;
    if (!goes_on) run.begin = begin;
    run.bytes = is_readable ? end - run.begin : 0;
  }
  if (maps) fclose(maps);
  return region_holds(run, address, 1) ? run : (guard_region){0};
}

// The driver denies knowing the memory that a CUDA kernel gets from malloc. It keeps the host away from those addresses
// with a mapping that starts in a fixed window.
static guard_region kernel_heap_at(uint64_t address) {
  static const guard_region WINDOW = {2ULL << 32, 1ULL << 32};
  FILE *maps = address >= WINDOW.begin && address >> 40 == 0 ? fopen("/proc/self/maps", "re") : NULL;
  if (!maps) return (guard_region){0};
  unsigned long long begin = 0, end = 0;
  char rights[8] = "";
  while (end <= address && fscanf(maps, "%llx-%llx %7s%*[^\n]", &begin, &end, rights) == 3) continue;
  fclose(maps);
  const guard_region mapping = {begin, end - begin};
  const bool is_heap = region_holds(mapping, address, 1) && region_holds(WINDOW, begin, 1) && rights[0] == '-';
  return is_heap ? mapping : (guard_region){0};
}

// Another device's memory is in reach once peer access is on.
static bool is_in_reach(const gpu *device, const allocation_extent *extent) {
  if (processor_reaches(impel_device(device->index), extent->place)) return true;
  if (extent->place.kind == IMPEL_PLACE_HOST) return device->reaches_pageable_memory;
  int attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  void *on_device = NULL, *value = (void *)&on_device;
  return extent->place.kind == IMPEL_PLACE_DEVICE &&
         driver.cuPointerGetAttributes(1, &attribute, &value, extent->begin) == CUDA_SUCCESS && on_device;
}

static allocation allocation_of_address(uint64_t address) {
  return allocation_at((const void *)address); // NOLINT(performance-no-int-to-ptr)
}

static bool is_foreign_block(const allocation *found) {
  return found->extent.begin && !found->owner && pool_state_of(found->extent.begin) == POOL_FOREIGN;
}

// Such a block may hold the copy of a span that `.on` moved. One that holds an array allows only that.
static bool is_scratch_block(const allocation *found) {
  const char *begin = found->extent.begin;
  return pool_state_of(begin) == POOL_IN_USE && !allocation_at(begin + pool_red_zone_bytes()).owner;
}

static guard_region region_of(const gpu *device, const allocation *found) {
  allocation_extent extent = found->extent;
  if (!extent.begin || !is_in_reach(device, &extent)) return (guard_region){0};
  const bool is_foreign = is_foreign_block(found);
  if (!found->owner && !is_foreign && !is_scratch_block(found)) return (guard_region){0};
  if (is_foreign && extent.place.kind == IMPEL_PLACE_DEVICE) join_reservations(&extent);
  return (guard_region){(uintptr_t)extent.begin, extent.bytes};
}

guard_region region_at(const gpu *device, uint64_t address, bool *is_foreign) {
  const allocation found = allocation_of_address(address);
  *is_foreign = is_foreign_block(&found);
  if (found.extent.begin) return region_of(device, &found);
  const guard_region heap = kernel_heap_at(address);
  return heap.bytes > 0 || !device->reaches_pageable_memory ? heap : host_mapping_at(address, &(bool){false});
}

// A pointer to the start of one array may also be the end of another.
static guard_region with_array_before(const gpu *device, guard_region region, uint64_t pointer) {
  if (region.bytes > 0 && region.begin != pointer) return region;
  const allocation found = allocation_of_address(pointer - 1);
  const bool ends_here = (uintptr_t)found.extent.begin + found.extent.bytes == pointer;
  const guard_region before = ends_here ? region_of(device, &found) : (guard_region){0};
  return before.bytes > 0 ? (guard_region){before.begin, before.bytes + region.bytes} : region;
}

guard_region region_of_captured(const gpu *device, guard_region captured, bool *starts_array) {
  static const guard_region ALL_MEMORY = {NULL_REACH, 1ULL << 62};
  if (captured.begin == 0) return (guard_region){0};
  const allocation found = allocation_of_address(captured.begin);
  const guard_region region = region_of(device, &found);
  // The call has checked its spans. The copy of one that `.on` moved is no array.
  if (captured.bytes > 0)
    return (found.owner || is_foreign_block(&found)) && region_holds(region, captured.begin, captured.bytes) ? region
                                                                                                             : captured;
  // The list of mappings takes too long to read for each call.
  if (!found.extent.begin && device->reaches_pageable_memory) return ALL_MEMORY;
  *starts_array = region.bytes > 0 && region.begin == captured.begin;
  return with_array_before(device, region, captured.begin);
}
