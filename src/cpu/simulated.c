// Simulated devices: the CPU's engines, on memory that is limited and sealed as a GPU's is.
#include "core/places.h"
#include "cpu/engines/engines.h"
#include "cpu/runtime/sealed_memory.h"
#include "device.h"
#include "memory/allocators.h"
#include "memory/limits.h"

#include <pthread.h>

static void *allocate(impel_place place, size_t bytes, failure *why) {
  if (place.kind != IMPEL_PLACE_DEVICE) return cpu_backend.allocate(place, bytes, why);
  void *memory;
  if (allocator_take(place, bytes, &memory, why)) return memory;
  if (!limit_claim(place.device, bytes)) {
    limit_refuse(place.device, bytes, why);
    return NULL;
  }
  memory = sealed_get(place.device, bytes, why);
  if (!memory) limit_return(place.device, bytes);
  return memory;
}

static void release(impel_place place, void *memory, size_t bytes) {
  if (place.kind != IMPEL_PLACE_DEVICE) {
    cpu_backend.release(place, memory, bytes);
  } else if (!allocator_give_back(memory)) {
    sealed_put(place.device, memory, bytes);
    limit_return(place.device, bytes);
  }
}

static bool open_place(struct work *work, impel_place place) {
  return place.kind != IMPEL_PLACE_DEVICE || sealed_open(place.device, work->why);
}

static void close_place(impel_place place) {
  if (place.kind == IMPEL_PLACE_DEVICE) sealed_close(place.device);
}

static bool move_bytes(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                       size_t bytes) {
  if (!open_place(work, to_place)) return false;
  const bool are_open = open_place(work, from_place);
  const bool moved = are_open && cpu_backend.move_bytes(work, to, to_place, from, from_place, bytes);
  if (are_open) close_place(from_place);
  close_place(to_place);
  return moved;
}

static bool closed_after(const struct work *work, bool ran) {
  sealed_close(work->device);
  return ran;
}

// A GPU sorts in place only what one block holds, and bytes without values. Otherwise it needs a copy of each array
// that has no spare, even where the CPU does not.
static size_t scratch_of_sort(const sort_job *job) {
  enum { BLOCK_BYTES = 32 << 10 };
  const size_t length = (size_t)job->keys->length, key_bytes = job->keys->type->size;
  const size_t value_bytes = job->values ? job->values->type->size : 0;
  if (length * (key_bytes + value_bytes) <= BLOCK_BYTES) return 0;
  if (key_bytes + value_bytes == 1 && job->less->kind == FUNCTION_LESS && !job->offsets) return 0;
  return length * ((job->spares[0] ? 0 : key_bytes) + (job->spares[1] ? 0 : value_bytes));
}

// Scratch is claimed as a GPU would claim it, and left unused. The other engines need only a small part of their data.
#define SCRATCH_OF(job) _Generic(job, const sort_job * : scratch_of_sort((const void *)job), default : 0)

#define DEFINE_ENGINE(engine)                                                                  \
  static bool simulate_##engine(struct work *work, const engine##_job *job) {                  \
    const size_t bytes = SCRATCH_OF(job);                                                      \
    void *scratch = bytes > 0 ? allocate(impel_device(work->device), bytes, work->why) : NULL; \
    const bool ran = (scratch || bytes == 0) && sealed_open(work->device, work->why) &&        \
                     closed_after(work, cpu_backend.engine(work, job));                        \
    if (scratch) release(impel_device(work->device), scratch, bytes);                          \
    return ran;                                                                                \
  }
EACH_ENGINE(DEFINE_ENGINE)

static struct impel_for_team *lend_loop(struct work *work, const loop_job *job, int32_t *threads) {
  if (!sealed_open(work->device, work->why)) return NULL;
  struct impel_for_team *crew = cpu_backend.lend_loop(work, job, threads);
  if (!crew) sealed_close(work->device);
  return crew;
}

static void reclaim_loop(struct work *work, struct impel_for_team *crew) {
  cpu_backend.reclaim_loop(work, crew);
  sealed_close(work->device);
}

#define LIST_ENGINE(engine) .engine = simulate_##engine,

static const backend engines = {.allocate = allocate,
                                .release = release,
                                .trim = sealed_trim,
                                .move_bytes = move_bytes,
                                .axis_chunk = cpu_axis_chunk,
                                .lend_loop = lend_loop,
                                .reclaim_loop = reclaim_loop,
                                EACH_ENGINE(LIST_ENGINE)};

static bool is_forked;
static void note_fork(void) { is_forked = true; }
static void watch_for_fork(void) { pthread_atfork(NULL, NULL, note_fork); }

// Like a GPU, a simulated device is lost to a child that was forked after its first use. The setting says how many of
// them are used.
static int count(failure *why) {
  static pthread_once_t first_use = PTHREAD_ONCE_INIT;
  pthread_once(&first_use, watch_for_fork);
  if (!is_forked) return MAX_DEVICES;
  return fail(
      why, IMPEL_ERROR_NO_DEVICE,
      "devices cannot be used after fork, since the parent had started them. Fork first, or exec in the child.");
}

static bool is_usable(int device IMPEL_UNUSED, failure *why IMPEL_UNUSED) { return true; }
static bool reaches_pageable_memory(int device IMPEL_UNUSED) { return false; }

const device_table simulated_devices = {.engines = &engines,
                                        .count = count,
                                        .is_usable = is_usable,
                                        .reaches_pageable_memory = reaches_pageable_memory,
                                        .spare_bytes = limit_room};
