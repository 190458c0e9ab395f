// Simulated devices: the CPU's engines, on memory that is limited and sealed as a GPU's is.
#include "cpu/runtime/sealed_memory.h"
#include "engine.h"
#include "memory/allocators.h"
#include "memory/limits.h"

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

static bool open_place(work *task, impel_place place) {
  return place.kind != IMPEL_PLACE_DEVICE || sealed_open(place.device, task->why);
}

static void close_place(impel_place place) {
  if (place.kind == IMPEL_PLACE_DEVICE) sealed_close(place.device);
}

static bool move_bytes(work *task, void *to, impel_place to_place, const void *from, impel_place from_place,
                       size_t bytes) {
  if (!open_place(task, to_place)) return false;
  const bool are_open = open_place(task, from_place);
  const bool moved = are_open && cpu_backend.move_bytes(task, to, to_place, from, from_place, bytes);
  if (are_open) close_place(from_place);
  close_place(to_place);
  return moved;
}

static bool closed_after(const work *task, bool ran) {
  sealed_close(task->device);
  return ran;
}

#define DEFINE_ENGINE(engine)                                                                         \
  static bool simulate_##engine(work *task, const engine##_job *job) {                                \
    return sealed_open(task->device, task->why) && closed_after(task, cpu_backend.engine(task, job)); \
  }
EACH_ENGINE(DEFINE_ENGINE)

#define LIST_ENGINE(engine) .engine = simulate_##engine,

const backend simulated_backend = {
    .allocate = allocate, .release = release, .trim = sealed_trim, .move_bytes = move_bytes, EACH_ENGINE(LIST_ENGINE)};
