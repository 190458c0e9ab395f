#include "gpu/memory/pool.h"

#include "checking/guards/answers.h"
#include "core/process/cgroup.h"
#include "core/process/checking.h"
#include "memory/allocators.h"
#include "memory/devices.h"
#include "memory/limits.h"
#include "memory/usage.h"
#include "memory/watchers.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum {
  MAX_IDLE_BLOCKS = 128,
  IDLE_SHARE = 4,   // idle blocks of one kind hold at most this fraction of a device's memory
  WASTE_SHARE = 8,  // a block is reused for a size that is smaller by at most this fraction,
  CROWDED_FIT = 4,  // or by this factor if a new block would push out idle ones,
  LOOSEST_FIT = 16, // or by this factor for a short while
  GRAIN_BYTES = 512,
  MAX_RETIRED_BLOCKS = 256,
  RETIRED_SHARE = 8, // retired blocks but the latest hold at most this fraction of a device's memory
};

typedef struct block {
  void *memory;
  size_t bytes, used_bytes;
  impel_place_kind kind;
  const gpu *device;
  unsigned long long context_id;
  bool is_retired;
  int owners; // more than one if a reset destroyed a block that is not yet freed, and its address came up again
} block;

// One kind of memory on one device.
typedef struct account {
  usage in_use;
  size_t held_bytes, idle_bytes;
} account;

// Freeing memory waits for running kernels, whose guards may be waiting for pool_state_of. So that function takes only
// the inner lock, which is open while the driver frees.
static pthread_mutex_t outer_lock = PTHREAD_MUTEX_INITIALIZER, inner_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_pool(void) {
  pthread_mutex_lock(&outer_lock);
  pthread_mutex_lock(&inner_lock);
}

static void unlock_pool(void) {
  pthread_mutex_unlock(&inner_lock);
  pthread_mutex_unlock(&outer_lock);
}

static void *blocks_by_address;
static block *idle[MAX_IDLE_BLOCKS + 1]; // oldest first
static int idle_count;
static account accounts[MAX_GPUS][IMPEL_PLACE_MANAGED + 1];
static block *retired[MAX_RETIRED_BLOCKS]; // oldest first; each still has its owner
static int retired_count;

static int compare_addresses(const void *a, const void *b) {
  const uintptr_t first = (uintptr_t)((const block *)a)->memory, second = (uintptr_t)((const block *)b)->memory;
  return (first > second) - (first < second);
}

static account *account_of(const block *member) { return &accounts[member->device->index][member->kind]; }

static void set_used_bytes(block *changed, size_t bytes) {
  account_of(changed)->in_use.now -= changed->used_bytes;
  usage_add(&account_of(changed)->in_use, changed->used_bytes = bytes);
}

static block *remove_idle(int position) {
  block *removed = idle[position];
  account_of(removed)->idle_bytes -= removed->bytes;
  for (idle_count--; position < idle_count; position++) idle[position] = idle[position + 1];
  return removed;
}

// AddressSanitizer and Valgrind see the memory that the host reaches, but not what a device writes there.
static bool is_watched(impel_place_kind kind) { return memory_is_watched && kind != IMPEL_PLACE_DEVICE; }

static void free_memory(impel_place_kind kind, void *memory, size_t bytes) {
  if (is_watched(kind)) watcher_allow(memory, bytes, true);
  if (kind == IMPEL_PLACE_PINNED)
    driver.cuMemFreeHost(memory);
  else
    driver.cuMemFree_v2(memory);
}

static void stop_counting(const block *gone) {
  if (gone->kind == IMPEL_PLACE_DEVICE) limit_return(gone->device->index, gone->bytes);
}

// Errors go unreported: in an exit handler the driver may be gone, and its memory with it.
static void destroy_idle(int position) {
  block *doomed = remove_idle(position);
  tdelete(doomed, &blocks_by_address, compare_addresses);
  failure ignored = {.status = IMPEL_OK};
  pthread_mutex_unlock(&inner_lock);
  if (gpu_enter(doomed->device->index, &ignored)) {
    if (doomed->context_id == doomed->device->context_id) free_memory(doomed->kind, doomed->memory, doomed->bytes);
    gpu_leave();
  }
  pthread_mutex_lock(&inner_lock);
  stop_counting(doomed);
  account_of(doomed)->held_bytes -= doomed->bytes;
  free(doomed);
}

static size_t most_idle_bytes(const block *freed) {
  const size_t of_device = freed->device->memory_bytes / IDLE_SHARE,
               of_host = cgroup_memory_bytes() / KEPT_SHARE_OF_HOST;
  return freed->kind != IMPEL_PLACE_DEVICE && of_host < of_device ? of_host : of_device;
}

// How much may stay idle beside a new block. The unused ends of blocks in use count as kept too. Only a new block makes
// the pool grow, so a program that repeats its calls never meets this limit.
static size_t idle_room_beside(const account *own, size_t new_bytes) {
  const size_t spare = usage_spare_bytes(own->in_use, new_bytes),
               wasted = own->held_bytes - own->idle_bytes - own->in_use.now;
  return spare > wasted ? spare - wasted : 0;
}

static void keep_idle_at_most(const account *own, size_t bytes) {
  for (int position = 0; own->idle_bytes > bytes;) {
    if (account_of(idle[position]) == own)
      destroy_idle(position);
    else
      position++;
  }
}

static void *reuse(const gpu *device, impel_place_kind kind, size_t bytes, size_t most_waste) {
  for (int position = idle_count - 1; position >= 0; position--) {
    block *candidate = idle[position];
    if (candidate->device == device && candidate->kind == kind && candidate->context_id == device->context_id &&
        candidate->bytes >= bytes && candidate->bytes - bytes <= most_waste) {
      remove_idle(position)->owners = 1;
      set_used_bytes(candidate, bytes);
      return candidate->memory;
    }
  }
  return NULL;
}

// Returns null if a new block is needed.
static void *reuse_or_make_room(const gpu *device, impel_place_kind kind, size_t bytes, bool is_brief) {
  lock_pool();
  void *memory = reuse(device, kind, bytes, bytes / WASTE_SHARE + GRAIN_BYTES);
  if (!memory && is_brief) memory = reuse(device, kind, bytes, bytes * (LOOSEST_FIT - 1));
  const account *own = &accounts[device->index][kind];
  if (!memory && own->idle_bytes > idle_room_beside(own, bytes)) {
    memory = reuse(device, kind, bytes, bytes * (CROWDED_FIT - 1));
    if (!memory) keep_idle_at_most(own, idle_room_beside(own, bytes));
  }
  unlock_pool();
  return memory;
}

static cuda_result ask_driver(const gpu *device, impel_place_kind kind, size_t bytes, void **memory) {
  // The driver calls a size that no machine has an invalid argument.
  static const size_t ADDRESS_SPACE_BYTES = (size_t)1 << 47;
  if (bytes >= ADDRESS_SPACE_BYTES) return CUDA_ERROR_OUT_OF_MEMORY;
  if (kind == IMPEL_PLACE_PINNED)
    return driver.cuMemHostAlloc(memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  if (kind == IMPEL_PLACE_MANAGED) return driver.cuMemAllocManaged(memory, bytes, CU_MEM_ATTACH_GLOBAL);
  if (!limit_claim(device->index, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  const cuda_result result = driver.cuMemAlloc_v2(memory, bytes);
  if (result != CUDA_SUCCESS) limit_return(device->index, bytes);
  return result;
}

static bool remember(const block *fresh) {
  block *record = malloc(sizeof *record);
  if (!record) return false;
  *record = *fresh;
  lock_pool();
  block **found = (block **)tsearch(record, &blocks_by_address, compare_addresses);
  const bool is_new = found && *found == record;
  if (found && !is_new) {
    for (int position = 0; position < idle_count; position++)
      if (idle[position] == *found) remove_idle(position);
    record->owners += (*found)->owners;
    stop_counting(*found);
    set_used_bytes(*found, 0);
    account_of(*found)->held_bytes -= (*found)->bytes;
    **found = *record;
  }
  if (found) {
    account_of(*found)->held_bytes += fresh->bytes;
    set_used_bytes(*found, fresh->bytes);
  }
  unlock_pool();
  if (!is_new) free(record);
  return found != NULL;
}

static void report_shortage(const gpu *device, impel_place_kind kind, size_t bytes, failure *why) {
  size_t free_bytes = 0, total_bytes = 0;
  if (kind == IMPEL_PLACE_DEVICE && bytes > limit_room(device->index))
    limit_refuse(device->index, bytes, why);
  else if (kind == IMPEL_PLACE_DEVICE && driver.cuMemGetInfo_v2(&free_bytes, &total_bytes) == CUDA_SUCCESS)
    fail(why, IMPEL_ERROR_MEMORY,
         "Device %d is out of memory: %zu bytes are needed, and %zu of its %zu are free. Free some ranges, or work in "
         "parts.",
         device->index, bytes, free_bytes, total_bytes);
  else
    fail(why, IMPEL_ERROR_MEMORY, "Out of %s memory: %zu bytes are needed. Free some ranges, or work in parts.",
         kind == IMPEL_PLACE_PINNED    ? "pinned"
         : kind == IMPEL_PLACE_MANAGED ? "managed"
                                       : "device",
         bytes);
}

static char *take_block(const gpu *device, impel_place_kind kind, size_t bytes, bool is_brief, failure *why) {
  void *memory = reuse_or_make_room(device, kind, bytes, is_brief);
  if (memory) return memory;

  cuda_result result = ask_driver(device, kind, bytes, &memory);
  // Other threads may take the room that a trim makes, and free other blocks.
  for (bool has_trimmed = true; result == CUDA_ERROR_OUT_OF_MEMORY && has_trimmed;) {
    has_trimmed = pool_trim();
    result = ask_driver(device, kind, bytes, &memory);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) report_shortage(device, kind, bytes, why);
  if (!driver_check(result, "allocate memory", why)) return NULL;
  const block fresh = {memory, bytes, 0, kind, device, device->context_id, .owners = 1};
  if (remember(&fresh)) return memory;
  free_memory(kind, memory, bytes);
  stop_counting(&fresh);
  fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of an allocation.");
  return NULL;
}

size_t pool_red_zone_bytes(void) { return process_checks_fully() ? RED_ZONE_BYTES : 0; }

static void *take(const gpu *device, impel_place_kind kind, size_t bytes, bool is_brief, failure *why) {
  void *lent;
  if (allocator_take((impel_place){kind, device->index}, bytes, &lent, why)) return lent;
  const size_t zone = bytes < SIZE_MAX / 2 ? pool_red_zone_bytes() : 0;
  char *memory = take_block(device, kind, bytes + 2 * zone, is_brief, why);
  if (memory && is_watched(kind)) watcher_allow(memory + zone, bytes, true);
  return memory ? memory + zone : NULL;
}

void *pool_take(const gpu *device, impel_place_kind kind, size_t bytes, failure *why) {
  return take(device, kind, bytes, false, why);
}

void *pool_borrow(const gpu *device, size_t bytes, failure *why) {
  return take(device, place_for_scratch(impel_device(device->index), bytes).kind, bytes, true, why);
}

static void make_idle(block *freed) {
  account *own = account_of(freed);
  set_used_bytes(freed, 0);
  idle[idle_count++] = freed;
  own->idle_bytes += freed->bytes;
  const size_t most_bytes = most_idle_bytes(freed);
  if (freed->bytes > most_bytes) destroy_idle(idle_count - 1);
  if (idle_count > MAX_IDLE_BLOCKS) destroy_idle(0);
  keep_idle_at_most(own, most_bytes);
}

static block *block_at(const void *memory) {
  block **found = (block **)tfind(&(block){.memory = (void *)memory}, &blocks_by_address, compare_addresses);
  return found ? *found : NULL;
}

static void disown(block *freed) {
  freed->is_retired = false;
  if (--freed->owners == 0) make_idle(freed);
}

static void release_oldest_retired(void) {
  block *oldest = retired[0];
  retired_count--;
  for (int position = 0; position < retired_count; position++) retired[position] = retired[position + 1];
  disown(oldest);
}

static void retire(block *freed) {
  size_t bytes = 0;
  for (int position = 0; position < retired_count; position++) bytes += retired[position]->bytes;
  while (retired_count == MAX_RETIRED_BLOCKS || bytes > freed->device->memory_bytes / RETIRED_SHARE) {
    bytes -= retired[0]->bytes;
    release_oldest_retired();
  }
  freed->is_retired = freed->owners == 1;
  retired[retired_count++] = freed;
}

static void give_back(void *memory, void (*dispose)(block *freed)) {
  if (!memory || gpu_is_lost_to_fork() || allocator_give_back(memory)) return;
  answers_retract((char *)memory - pool_red_zone_bytes());
  lock_pool();
  block *found = block_at((char *)memory - pool_red_zone_bytes());
  if (found && is_watched(found->kind) && found->owners == 1 && found->context_id == found->device->context_id)
    watcher_forbid(found->memory, found->bytes);
  if (found) dispose(found);
  unlock_pool();
}

void pool_give_back(void *memory) { give_back(memory, disown); }
void pool_retire(void *memory) { give_back(memory, process_checks_fully() ? retire : disown); }

pool_state pool_state_of(const void *allocation) {
  pthread_mutex_lock(&inner_lock);
  const block *found = block_at(allocation);
  const pool_state state = !found || found->context_id != found->device->context_id ? POOL_FOREIGN
                           : found->owners == 0 || found->is_retired                ? POOL_FREED
                                                                                    : POOL_IN_USE;
  pthread_mutex_unlock(&inner_lock);
  return state;
}

static size_t device_bytes_among(block *const *blocks, int count, const gpu *device) {
  size_t bytes = 0;
  for (int position = 0; position < count; position++)
    if (blocks[position]->device == device && blocks[position]->kind == IMPEL_PLACE_DEVICE)
      bytes += blocks[position]->bytes;
  return bytes;
}

size_t pool_spare_bytes(const gpu *device) {
  size_t spare = 0, total_bytes = 0;
  if (driver.cuMemGetInfo_v2(&spare, &total_bytes) != CUDA_SUCCESS) return SIZE_MAX;
  lock_pool();
  const size_t allowed = limit_room(device->index);
  if (allowed < spare) spare = allowed;
  spare += device_bytes_among(idle, idle_count, device) + device_bytes_among(retired, retired_count, device);
  unlock_pool();
  return spare;
}

bool pool_trim(void) {
  lock_pool();
  const bool has_any = retired_count + idle_count > 0;
  while (retired_count > 0) release_oldest_retired();
  while (idle_count > 0) destroy_idle(idle_count - 1);
  for (int device = 0; device < MAX_GPUS; device++)
    for (int kind = 0; kind <= IMPEL_PLACE_MANAGED; kind++)
      accounts[device][kind].in_use.peak = accounts[device][kind].in_use.now;
  unlock_pool();
  return has_any;
}
