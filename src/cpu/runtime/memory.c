#include "cpu/runtime/memory.h"

#include "cpu/runtime/simd.h"
#include "memory/allocators.h"
#include "memory/watchers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  SMALLEST_KEPT = 16 << 10, // malloc itself reuses smaller blocks well
  MOST_KEPT_BLOCKS = 16,
  KEPT_SHARE_OF_MEMORY = 8, // kept blocks take at most an eighth of the machine's memory
  SIZES_PER_DOUBLING = 16,
};

typedef struct kept_block {
  void *memory;
  size_t bytes;
} kept_block;

// Freed blocks, oldest first. Reusing one saves its page faults, which cost more than most work on it.
static struct {
  pthread_mutex_t lock;
  kept_block blocks[MOST_KEPT_BLOCKS];
  int count;
  size_t bytes, most_bytes;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_kept(void) { pthread_mutex_lock(&kept.lock); }
static void unlock_kept(void) { pthread_mutex_unlock(&kept.lock); }

__attribute__((constructor(101))) static void start_keeping(void) {
  kept.most_bytes = (size_t)sysconf(_SC_PHYS_PAGES) / KEPT_SHARE_OF_MEMORY * (size_t)sysconf(_SC_PAGESIZE);
  pthread_atfork(lock_kept, unlock_kept, unlock_kept);
}

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) & ~(unit - 1); }

// Sizes are rounded so that similar requests share blocks. Pages that nobody touches cost nothing.
static size_t block_size(size_t bytes) {
  if (bytes < SMALLEST_KEPT) return round_up(bytes, CACHE_LINE);
  const size_t power_of_two = (size_t)1 << (63 - __builtin_clzll(bytes));
  bytes = round_up(bytes, power_of_two / SIZES_PER_DOUBLING);
  return bytes < HUGE_PAGE ? bytes : round_up(bytes, HUGE_PAGE);
}

static void *take_from_system(size_t bytes) {
  if (bytes < HUGE_PAGE) return aligned_alloc(CACHE_LINE, bytes);
  char *mapped = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  const size_t skipped = -(uintptr_t)mapped % HUGE_PAGE;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(mapped + skipped + bytes, HUGE_PAGE - skipped);
  madvise(mapped + skipped, bytes, MADV_HUGEPAGE);
  return mapped + skipped;
}

static void give_to_system(kept_block block) {
  if (block.bytes < HUGE_PAGE || memory_is_watched)
    free(block.memory);
  else
    munmap(block.memory, block.bytes);
}

static kept_block remove_kept(int index) {
  const kept_block removed = kept.blocks[index];
  kept.count--;
  kept.bytes -= removed.bytes;
  memmove(&kept.blocks[index], &kept.blocks[index + 1], (size_t)(kept.count - index) * sizeof removed);
  return removed;
}

// A request that no kept block serves pushes out the large ones that it has outgrown.
static void *take_kept(size_t bytes) {
  void *memory = NULL;
  lock_kept();
  for (int i = kept.count - 1; i >= 0 && !memory; i--)
    if (kept.blocks[i].bytes == bytes) memory = remove_kept(i).memory;
  for (int i = kept.count - 1; i >= 0 && !memory; i--)
    if (kept.blocks[i].bytes >= HUGE_PAGE && kept.blocks[i].bytes < bytes) give_to_system(remove_kept(i));
  unlock_kept();
  return memory;
}

static void *take_block(size_t bytes) {
  void *memory = bytes >= SMALLEST_KEPT ? take_kept(bytes) : NULL;
  if (!memory) memory = take_from_system(bytes);
  if (memory) return memory;
  memory_trim();
  return take_from_system(bytes);
}

void *memory_get_own(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return NULL;
  if (!memory_is_watched) return take_block(block_size(bytes));
  if (bytes >= (size_t)1 << 39) return NULL; // ASan aborts at sizes near a terabyte
  void *memory;
  return posix_memalign(&memory, CACHE_LINE, bytes) == 0 ? memory : NULL;
}

void memory_refuse(size_t bytes, failure *why) {
  fail(why, IMPEL_ERROR_MEMORY, "The host has no room for %zu more bytes. Free some memory, or work in smaller parts.",
       bytes);
}

void *memory_get_for(impel_place place, size_t bytes, failure *why) {
  void *memory;
  if (allocator_take(place, bytes, &memory, why)) return memory;
  memory = memory_get_own(bytes);
  if (!memory) memory_refuse(bytes, why);
  return memory;
}

void *memory_get(size_t bytes, failure *why) { return memory_get_for(impel_host(), bytes, why); }

void memory_put(void *block, size_t bytes) {
  if (allocator_give_back(block)) return;
  const kept_block freed = {block, block_size(bytes)};
  if (freed.bytes < SMALLEST_KEPT || freed.bytes > kept.most_bytes || memory_is_watched) {
    give_to_system(freed);
    return;
  }
  lock_kept();
  while (kept.count == MOST_KEPT_BLOCKS || kept.bytes + freed.bytes > kept.most_bytes) give_to_system(remove_kept(0));
  kept.blocks[kept.count++] = freed;
  kept.bytes += freed.bytes;
  unlock_kept();
}

void memory_trim(void) {
  lock_kept();
  while (kept.count > 0) give_to_system(remove_kept(kept.count - 1));
  unlock_kept();
}
