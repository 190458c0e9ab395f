// Simulated devices: the CPU's engines, on memory that is limited and sealed as a GPU's is.
#include "core/places.h"
#include "cpu/engines/engines.h"
#include "cpu/runtime/sealed_memory.h"
#include "job.h"
#include "memory/allocators.h"
#include "memory/devices.h"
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

// What follows estimates the scratch of the GPU's engines, even where the CPU's need none.
enum {
  BLOCK_BYTES = 32 << 10, // one block works on so much with no scratch
  TILE_SHARE = 256,       // what the tiles of longer data tell one another
  ROWS_FOR_A_GROUP = 4,
  MOST_GROUPS_BYTES = 64 << 20,
  ELEMENTS_FOR_AN_INDEX_ENTRY = 14,
  FEWEST_INDEXED_QUERIES = 1 << 18,
  WIDEST_INDEXED_BYTES = 16,
};

static size_t bytes_of(const view *range) { return range ? (size_t)range->length * range->type->size : 0; }

// A copy of each array that has no spare. Bytes without values are only counted.
static size_t scratch_of_sort(const sort_job *job) {
  const size_t keys = bytes_of(job->keys), values = bytes_of(job->values);
  if (keys + values <= BLOCK_BYTES) return 0;
  if (keys + values == (size_t)job->keys->length && job->less->kind == FUNCTION_LESS && !job->offsets) return 0;
  return (job->spares[0] ? 0 : keys) + (job->spares[1] ? 0 : values);
}

static size_t scratch_of_search(const search_job *job) {
  const int64_t entries = job->sorted->length / ELEMENTS_FOR_AN_INDEX_ENTRY, queries = job->queries->length;
  const size_t size = job->sorted->type->size;
  return queries >= entries && queries >= FEWEST_INDEXED_QUERIES && size <= WIDEST_INDEXED_BYTES
             ? (size_t)entries * size
             : 0;
}

// Large elements that are compacted in place are first set aside.
static size_t set_aside(const view *in, const view *out, const view *other_out) {
  const bool is_large = in && in->type->size > MAX_SORTED_BYTES;
  return is_large && (shares_memory(in, out) || shares_memory(in, other_out)) ? bytes_of(in) : 0;
}

static size_t scratch_of_engine(const any_job *job) {
  switch (job->kind) {
  case ENGINE_sort: return scratch_of_sort(&job->sort);
  case ENGINE_search: return scratch_of_search(&job->search);
  case ENGINE_select: return set_aside(job->select.in, job->select.out, job->select.rejected);
  case ENGINE_reduce_runs:
    return set_aside(job->reduce_runs.runs.keys, job->reduce_runs.out_keys, job->reduce_runs.out_values) +
           set_aside(job->reduce_runs.values, job->reduce_runs.out_keys, job->reduce_runs.out_values);
  case ENGINE_fold_groups: {
    const size_t bytes = (bytes_of(job->fold_groups.keys) + bytes_of(job->fold_groups.values)) / ROWS_FOR_A_GROUP;
    return bytes < MOST_GROUPS_BYTES ? bytes : MOST_GROUPS_BYTES;
  }
  default: return 0;
  }
}

static size_t scratch_of_tiles(const any_job *job) {
  size_t bytes = 0;
  switch (job->kind) {
  case ENGINE_merge: bytes = bytes_of(job->merge.first) + bytes_of(job->merge.second); break;
  case ENGINE_reduce_segments: bytes = bytes_of(job->reduce_segments.in); break;
  case ENGINE_scan:
  case ENGINE_select:
  case ENGINE_reduce_runs:
  case ENGINE_sort: bytes = bytes_of(job_leader(job)); break;
  default: break;
  }
  return bytes > BLOCK_BYTES ? bytes / TILE_SHARE : 0;
}

// The scratch is claimed as a GPU would claim it, and left unused.
static bool simulate(struct work *work, const any_job *job) {
  const size_t bytes = scratch_of_engine(job) + scratch_of_tiles(job);
  const impel_place place = place_for_scratch(impel_device(work->device), bytes);
  void *scratch = bytes > 0 ? allocate(place, bytes, work->why) : NULL;
  const bool ran = (scratch || bytes == 0) && sealed_open(work->device, work->why) &&
                   closed_after(work, job_run(&cpu_backend, work, job));
  if (scratch) release(place, scratch, bytes);
  return ran;
}

#define DEFINE_ENGINE(engine)                                                 \
  static bool simulate_##engine(struct work *work, const engine##_job *job) { \
    return simulate(work, &(any_job){ENGINE_##engine, .engine = *job});       \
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
