#include "gpu/memory/foreign_memory.h"

#include "gpu/cuda/driver.h"

#include <sys/uio.h>
#include <unistd.h>

// Whether the address was mapped by cuMemMap. The driver's allocation is then the reservation around it.
// The common kinds of memory are told apart first, since compute-sanitizer reports each call that the driver refuses.
static bool is_mapped_by_application(const char *address) {
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                      CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  unsigned memory_type = 0;
  void *context = NULL, *pool = NULL;
  driver.cuPointerGetAttributes(3, attributes, (void *[]){&memory_type, (void *)&context, (void *)&pool}, address);
  if (memory_type == 0 || context || pool) return false;
  unsigned long long handle = 0;
  if (driver.cuMemRetainAllocationHandle(&handle, (void *)address) != CUDA_SUCCESS) return false;
  driver.cuMemRelease(handle);
  return true;
}

// The pages that are mapped together with an address. It is empty if the driver cannot tell.
static allocation_extent mapping_at(const char *address) {
  int attributes[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
  allocation_extent found = {0};
  const cuda_result result =
      driver.cuPointerGetAttributes(2, attributes, (void *[]){(void *)&found.begin, &found.bytes}, address);
  return result == CUDA_SUCCESS ? found : (allocation_extent){0};
}

static const char *end_of_mapping(const char *address) {
  const allocation_extent mapping = mapping_at(address);
  return mapping.bytes > 0 ? mapping.begin + mapping.bytes : NULL;
}

static bool goes_on_at(const char *address) {
  allocation_extent next;
  return is_mapped_by_application(address) && gpu_devices.find_allocation(address, &next) &&
         next.place.kind == IMPEL_PLACE_DEVICE;
}

// Mappings that follow each other make one buffer, even across reservations.
static void follow_mappings(const char *address, size_t bytes, allocation_extent *found) {
  const char *end = end_of_mapping(address);
  if (!end) return;
  for (const char *next; (size_t)(end - address) < bytes && goes_on_at(end) && (next = end_of_mapping(end));)
    end = next;
  found->bytes = (size_t)(end - found->begin);
}

void join_reservations(allocation_extent *found) {
  allocation_extent next;
  for (const char *end; goes_on_at(end = found->begin + found->bytes) && is_mapped_by_application(end - 1) &&
                        gpu_devices.find_allocation(end, &next);)
    found->bytes = (size_t)(next.begin + next.bytes - found->begin);
  while (goes_on_at(found->begin - 1) && is_mapped_by_application(found->begin) &&
         gpu_devices.find_allocation(found->begin - 1, &next)) {
    found->bytes += (size_t)(found->begin - next.begin);
    found->begin = next.begin;
  }
}

static bool host_can_read(const char *address) {
  char byte;
  return process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)address, 1}, 1, 0) == 1;
}

// The driver does not say whether it allocated pinned memory or only registered it. But it allocates in whole blocks,
// behind which lies either another block or nothing that can be read.
static bool is_registered_part(const allocation_extent *part, const char *last) {
  enum { BLOCK_BYTES = 2 << 20 };
  const allocation_extent mapping = mapping_at(part->begin);
  const char *end = part->begin + part->bytes;
  if (mapping.bytes - part->bytes >= 2 * (size_t)getpagesize() || !host_can_read(last)) return false;
  const bool may_be_block = ((uintptr_t)mapping.begin | mapping.bytes) % BLOCK_BYTES == 0;
  return !may_be_block || (!end_of_mapping(end) && host_can_read(end));
}

void gpu_fit_allocation(const char *address, size_t bytes, allocation_extent *found) {
  const bool overruns = bytes > (size_t)(found->begin + found->bytes - address);
  if (found->place.kind == IMPEL_PLACE_DEVICE && is_mapped_by_application(address))
    follow_mappings(address, bytes, found);
  if (found->place.kind == IMPEL_PLACE_PINNED && overruns && is_registered_part(found, address + bytes - 1))
    *found = (allocation_extent){.place = {IMPEL_PLACE_HOST, 0}};
}
