#include "cpu/runtime/memory.h"

#include "core/integers.h"
#include "core/process/cgroup.h"
#include "cpu/runtime/simd.h"
#include "memory/allocators.h"
#include "memory/usage.h"
#include "memory/watchers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum {
  SMALLEST_KEPT = 16 << 10, // malloc itself reuses smaller blocks well
  MOST_KEPT_BLOCKS = 16,
  SIZES_PER_DOUBLING = 16,
  COLOURS = 16,
  LEAST_COLOURED_MEMORY = 1 << 30, // a process with less has no pages to spare
  COLOUR_BYTES = 29 << 10,         // differs within a small page too, and is an unlikely length for a grid's rows
};

typedef struct kept_block {
  char *memory;
  size_t bytes;
} kept_block;

// Freed blocks, oldest first. Reusing one saves its page faults, which cost more than most work on it.
static struct {
  pthread_mutex_t lock;
  kept_block blocks[MOST_KEPT_BLOCKS];
  int count;
  size_t bytes;
  usage in_use; // by blocks of the sizes that are kept
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_kept(void) { pthread_mutex_lock(&kept.lock); }
static void unlock_kept(void) { pthread_mutex_unlock(&kept.lock); }

__attribute__((constructor(101))) static void survive_fork(void) {
  pthread_atfork(lock_kept, unlock_kept, unlock_kept);
}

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

static void add_kept(kept_block block) {
  if (kept.count == MOST_KEPT_BLOCKS) give_to_system(remove_kept(0));
  kept.blocks[kept.count++] = block;
  kept.bytes += block.bytes;
}

static void keep_at_most(size_t bytes) {
  while (kept.bytes > bytes) give_to_system(remove_kept(0));
}

// Mapped blocks can be split, so the smallest that is large enough serves. The others must fit exactly.
static void *take_kept(size_t bytes) {
  int best = -1;
  for (int i = 0; i < kept.count; i++) {
    const size_t offered = kept.blocks[i].bytes;
    if ((offered == bytes || (offered > bytes && bytes >= HUGE_PAGE)) &&
        (best < 0 || offered <= kept.blocks[best].bytes))
      best = i;
  }
  if (best < 0) return NULL;
  const kept_block taken = remove_kept(best);
  if (taken.bytes > bytes) add_kept((kept_block){taken.memory + bytes, taken.bytes - bytes});
  return taken.memory;
}

static kept_block joined_with_neighbours(kept_block freed) {
  for (int i = kept.count - 1; i >= 0 && freed.bytes >= HUGE_PAGE; i--) {
    const kept_block other = kept.blocks[i];
    const bool is_before = other.memory + other.bytes == freed.memory;
    if (other.bytes >= HUGE_PAGE && (is_before || freed.memory + freed.bytes == other.memory))
      freed = (kept_block){is_before ? other.memory : freed.memory, freed.bytes + remove_kept(i).bytes};
  }
  return freed;
}

// The group counts all its processes, but not the pages of Impel's blocks that are still untouched. Asking it takes a
// few system calls, so only large blocks do.
static size_t used_bytes(size_t wanted) {
  const size_t by_group = wanted >= HUGE_PAGE ? cgroup_used_bytes() : 0;
  lock_kept();
  const size_t own = kept.in_use.now;
  unlock_kept();
  return own > by_group ? own : by_group;
}

// The kernel grants mappings past a control group's limit, and kills the process when their pages are touched.
static bool is_past_the_limit(size_t bytes) {
  if (bytes < SMALLEST_KEPT) return false;
  const size_t limit = cgroup_memory_bytes(), needed = used_bytes(bytes) + bytes;
  struct sysinfo machine;
  return needed > limit && sysinfo(&machine) == 0 && limit < (size_t)machine.totalram * machine.mem_unit &&
         needed - limit > (size_t)machine.totalswap * machine.mem_unit;
}

static void *take_new(size_t bytes) {
  void *memory = is_past_the_limit(bytes) ? NULL : take_from_system(bytes);
  if (memory) return memory;
  memory_trim();
  return is_past_the_limit(bytes) ? NULL : take_from_system(bytes);
}

// Kept blocks must not be what takes the process past its limit.
static size_t most_kept_bytes(size_t wanted) {
  const size_t all = cgroup_memory_bytes(), needed = kept.in_use.now + wanted;
  const size_t by_use = usage_spare_bytes(kept.in_use, wanted), by_share = all / KEPT_SHARE_OF_HOST;
  const size_t by_room = needed < all ? (all - needed) / 2 : 0, by_limit = by_room < by_share ? by_room : by_share;
  return by_use < by_limit ? by_use : by_limit;
}

static void *take_block(size_t bytes) {
  if (bytes < SMALLEST_KEPT) return take_new(bytes);
  lock_kept();
  void *memory = take_kept(bytes);
  if (!memory) {
    keep_at_most(most_kept_bytes(bytes));
    unlock_kept();
    memory = take_new(bytes);
    lock_kept();
  }
  if (memory) usage_add(&kept.in_use, bytes);
  unlock_kept();
  return memory;
}

void *memory_get_own(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return NULL;
  if (!memory_is_watched) return take_block(block_size(bytes));
  if (bytes >= (size_t)1 << 39) return NULL; // ASan aborts at sizes near a terabyte
  void *memory;
  return posix_memalign(&memory, CACHE_LINE, bytes) == 0 ? memory : NULL;
}

void memory_refuse(size_t bytes, failure *why) {
  if (bytes <= SIZE_MAX / 2 && is_past_the_limit(block_size(bytes)))
    fail(why, IMPEL_ERROR_MEMORY,
         "The host has no room for %zu more bytes, since the process's control group allows %zu in all, and %zu are in "
         "use. Raise that limit, free some memory, or work in smaller parts.",
         bytes, cgroup_memory_bytes(), used_bytes(bytes));
  fail(why, IMPEL_ERROR_MEMORY, "The host has no room for %zu more bytes. Free some memory, or work in smaller parts.",
       bytes);
}

// Intel's cores mistake a load for one of a recent store if both lie at the same place in their huge pages. That slows
// a stencil threefold. So each large array starts at an offset of its own, its colour. A colour may cost another huge
// page, so there are few, and further arrays have colour 0.
static _Atomic bool is_colour_taken[COLOURS];

static size_t coloured_size(size_t bytes, size_t offset) {
  return block_size(bytes) + (bytes + offset > block_size(bytes) ? HUGE_PAGE : 0);
}

static void *take_coloured(size_t bytes) {
  if (bytes < HUGE_PAGE || bytes > SIZE_MAX / 2 || memory_is_watched || cgroup_memory_bytes() < LEAST_COLOURED_MEMORY)
    return NULL;
  for (size_t colour = 1; colour < COLOURS; colour++) {
    if (atomic_exchange(&is_colour_taken[colour], true)) continue;
    char *block = take_block(coloured_size(bytes, colour * COLOUR_BYTES));
    if (block) return block + colour * COLOUR_BYTES;
    is_colour_taken[colour] = false;
    break;
  }
  return NULL;
}

static kept_block give_up_colour(char *memory, size_t bytes) {
  const size_t offset = bytes < HUGE_PAGE || memory_is_watched ? 0 : (uintptr_t)memory % HUGE_PAGE;
  if (offset > 0) is_colour_taken[offset / COLOUR_BYTES] = false;
  return (kept_block){memory - offset, coloured_size(bytes, offset)};
}

static void *get_for(impel_place place, size_t bytes, bool is_array, failure *why) {
  void *memory;
  if (allocator_take(place, bytes, &memory, why)) return memory;
  memory = is_array ? take_coloured(bytes) : NULL;
  if (!memory) memory = memory_get_own(bytes);
  if (!memory) memory_refuse(bytes, why);
  return memory;
}

void *memory_get(size_t bytes, failure *why) { return get_for(impel_host(), bytes, false, why); }
void *memory_get_for(impel_place place, size_t bytes, failure *why) { return get_for(place, bytes, false, why); }
void *memory_get_array(impel_place place, size_t bytes, failure *why) { return get_for(place, bytes, true, why); }

void memory_put(void *block, size_t bytes) {
  if (allocator_give_back(block)) return;
  const kept_block freed = give_up_colour(block, bytes);
  if (freed.bytes < SMALLEST_KEPT || memory_is_watched) {
    give_to_system(freed);
    return;
  }
  lock_kept();
  kept.in_use.now -= freed.bytes;
  const size_t most_bytes = most_kept_bytes(0);
  const bool is_kept = freed.bytes <= most_bytes;
  if (is_kept) {
    keep_at_most(most_bytes - freed.bytes);
    add_kept(joined_with_neighbours(freed));
  }
  unlock_kept();
  if (!is_kept) give_to_system(freed);
}

void memory_trim(void) {
  lock_kept();
  keep_at_most(0);
  kept.in_use.peak = kept.in_use.now;
  unlock_kept();
}
