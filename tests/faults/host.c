#include "host.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/types.h>

static atomic_long allocations_until_failure, blocks, mapped_bytes;
static const char *_Atomic failed_allocation;
static bool failure_lasts;
static size_t disk_room = SIZE_MAX;

void host_fail_allocation(long count, bool lasts) {
  allocations_until_failure = count;
  failure_lasts = lasts;
  failed_allocation = NULL;
}

const char *host_failed_allocation(void) { return failed_allocation; }
long host_blocks(void) { return blocks; }
long host_mapped_bytes(void) { return mapped_bytes; }
void host_limit_disk(size_t bytes) { disk_room = bytes; }

static bool is_doomed(const char *name) {
  if (allocations_until_failure > 0 && --allocations_until_failure == 0)
    failed_allocation = name;
  else if (!(failure_lasts && failed_allocation))
    return false;
  errno = ENOMEM;
  return true;
}

static void *counted(void *block) {
  blocks += block != NULL;
  return block;
}

// Declares real_<name>, and begins the function that the library's calls of <name> reach.
#define WRAP(Result, name, ...)                                \
  Result real_##name(__VA_ARGS__) __asm__("__real_" #name);    \
  Result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
  Result wrapped_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) { return is_doomed("malloc") ? NULL : counted(real_malloc(bytes)); }

WRAP(void *, calloc, size_t count, size_t bytes) {
  return is_doomed("calloc") ? NULL : counted(real_calloc(count, bytes));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t bytes) {
  return is_doomed("aligned_alloc") ? NULL : counted(real_aligned_alloc(alignment, bytes));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t bytes) {
  const int error = is_doomed("posix_memalign") ? ENOMEM : real_posix_memalign(block, alignment, bytes);
  blocks += error == 0;
  return error;
}

WRAP(void *, realloc, void *block, size_t bytes) {
  if (is_doomed("realloc")) return NULL;
  return block ? real_realloc(block, bytes) : counted(real_realloc(NULL, bytes));
}

WRAP(void, free, void *block) {
  blocks -= block != NULL;
  real_free(block);
}

// It allocates inside the C library.
WRAP(void *, tsearch, const void *key, void **root, int (*compare)(const void *, const void *)) {
  return is_doomed("tsearch") ? NULL : real_tsearch(key, root, compare);
}

WRAP(void *, mmap, void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
  void *memory = is_doomed("mmap") ? MAP_FAILED : real_mmap(address, bytes, protection, flags, file, offset);
  if (memory != MAP_FAILED) mapped_bytes += (long)bytes;
  return memory;
}

WRAP(int, munmap, void *memory, size_t bytes) {
  const int result = real_munmap(memory, bytes);
  if (result == 0) mapped_bytes -= (long)bytes;
  return result;
}

WRAP(ssize_t, write, int file, const void *from, size_t bytes) {
  if (disk_room == SIZE_MAX) return real_write(file, from, bytes);
  if (disk_room == 0) {
    errno = ENOSPC;
    return -1;
  }
  if (bytes > disk_room) bytes = disk_room;
  disk_room -= bytes;
  return real_write(file, from, bytes);
}
