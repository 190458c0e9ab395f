// A device's memory is a few regions of huge pages, so that opening it takes few system calls however many arrays it
// has. A large block is a region of its own, and small ones share slabs. Under AddressSanitizer or Valgrind every block
// comes from the C library, and the tool does the sealing, since it then says where the block was allocated.
#include "cpu/runtime/sealed_memory.h"

#include "cpu/runtime/memory.h"
#include "memory/devices.h"
#include "memory/watchers.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

// Small blocks have the sizes SMALLEST_BLOCK << k.
enum {
  SMALLEST_BLOCK = 64,
  SMALL_SIZES = 15,
  LARGEST_SMALL = SMALLEST_BLOCK << (SMALL_SIZES - 1),
  SLAB = 4 * HUGE_PAGE
};

typedef struct region {
  char *begin;
  size_t bytes;
  bool is_slab;
  struct region *next;
} region;

// The list cannot run through the blocks themselves, which are sealed.
typedef struct free_blocks {
  void **blocks;
  size_t count, capacity;
} free_blocks;

typedef struct slabs {
  free_blocks free[SMALL_SIZES];
  char *fresh; // the part of the newest slab that was never handed out
  size_t fresh_bytes, blocks_in_use;
} slabs;

typedef struct device_memory {
  region *regions;
  slabs small;
  int openings;
} device_memory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device_memory devices[MAX_DEVICES];

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// This runs after the constructor in cpu/runtime/memory.c, so a fork takes the two locks in the order in which they
// nest.
__attribute__((constructor(102))) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

static bool set_open(const region *area, bool is_open) {
  if (!memory_is_watched) return mprotect(area->begin, area->bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
  if (is_open)
    watcher_allow(area->begin, area->bytes, true);
  else
    watcher_forbid(area->begin, area->bytes);
  return true;
}

static char *add_region(device_memory *device, size_t bytes, bool is_slab) {
  if (!memory_is_watched) bytes = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  region *added = malloc(sizeof *added);
  char *memory = added ? memory_get_own(bytes) : NULL;
  if (!memory) {
    free(added);
    return NULL;
  }
  *added = (region){memory, bytes, is_slab, device->regions};
  device->regions = added;
  if (device->openings == 0) set_open(added, false);
  return memory;
}

// A region that cannot be opened must not serve the host again.
static void remove_region(region **link) {
  region *removed = *link;
  *link = removed->next;
  if (set_open(removed, true)) memory_put(removed->begin, removed->bytes);
  free(removed);
}

static bool is_small(size_t bytes) { return bytes <= LARGEST_SMALL && !memory_is_watched; }

static int size_index(size_t bytes) {
  int index = 0;
  while ((size_t)SMALLEST_BLOCK << index < bytes) index++;
  return index;
}

static void *take_small(device_memory *device, int index) {
  slabs *small = &device->small;
  const size_t bytes = (size_t)SMALLEST_BLOCK << index;
  if (small->free[index].count > 0) return small->free[index].blocks[--small->free[index].count];
  if (small->fresh_bytes < bytes) {
    small->fresh = add_region(device, SLAB, true);
    small->fresh_bytes = small->fresh ? SLAB : 0;
  }
  if (!small->fresh) return NULL;
  small->fresh_bytes -= bytes;
  return small->fresh + small->fresh_bytes;
}

// With no memory for a longer list, the block lies idle until its slab goes.
static void keep_small(free_blocks *list, void *block) {
  if (list->count == list->capacity) {
    const size_t capacity = 2 * list->capacity + 1;
    void **grown = realloc(list->blocks, capacity * sizeof *grown);
    if (!grown) return;
    *list = (free_blocks){grown, list->count, capacity};
  }
  list->blocks[list->count++] = block;
}

void *sealed_get(int device, size_t bytes, failure *why) {
  device_memory *memory = &devices[device];
  void *block = NULL;
  take_lock();
  if (is_small(bytes)) {
    block = take_small(memory, size_index(bytes));
    memory->small.blocks_in_use += block != NULL;
  } else if (bytes <= SIZE_MAX / 2) {
    block = add_region(memory, bytes, false);
  }
  drop_lock();
  if (!block) memory_refuse(bytes, why);
  return block;
}

void sealed_put(int device, void *block, size_t bytes) {
  device_memory *memory = &devices[device];
  take_lock();
  if (is_small(bytes)) {
    keep_small(&memory->small.free[size_index(bytes)], block);
    memory->small.blocks_in_use--;
  } else {
    region **link = &memory->regions;
    while ((*link)->begin != block) link = &(*link)->next;
    remove_region(link);
  }
  drop_lock();
}

static void remove_slabs(device_memory *device) {
  for (region **link = &device->regions; *link;)
    if ((*link)->is_slab)
      remove_region(link);
    else
      link = &(*link)->next;
  for (int k = 0; k < SMALL_SIZES; k++) free(device->small.free[k].blocks);
  device->small = (slabs){0};
}

void sealed_trim(void) {
  take_lock();
  for (device_memory *device = devices; device < devices + MAX_DEVICES; device++)
    if (device->regions && device->small.blocks_in_use == 0) remove_slabs(device);
  drop_lock();
}

static bool set_all_open(const device_memory *device, bool is_open) {
  bool succeeded = true;
  for (const region *each = device->regions; each; each = each->next) succeeded &= set_open(each, is_open);
  return succeeded;
}

bool sealed_open(int device, failure *why) {
  take_lock();
  const bool is_open = devices[device].openings > 0 || set_all_open(&devices[device], true);
  devices[device].openings += is_open;
  drop_lock();
  return is_open || fail(why, IMPEL_ERROR_MEMORY,
                         "The system has no room to map the memory of simulated device %d. Free some memory.", device);
}

void sealed_close(int device) {
  take_lock();
  if (--devices[device].openings == 0) set_all_open(&devices[device], false);
  drop_lock();
}
