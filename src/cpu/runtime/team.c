#include "cpu/runtime/team.h"

#include "core/process/threads.h"
#include "cpu/runtime/faults.h"
#include "cpu/runtime/memory.h"
#include "cpu/runtime/stream.h"
#include "cpu/runtime/waiting.h"

#include <omp.h>
#include <string.h>

enum {
  STACK_BYTES = 4 << 10,
  SHORT_CALL_BYTES = 32 << 20, // one thread streams these in about a time slice
};

// One line in front of each worker's buffers.
typedef struct counters {
  _Alignas(CACHE_LINE) _Atomic int64_t taken; // of this worker's share
  _Atomic int finished;                       // only the first worker's is used
  _Atomic int64_t arrivals;                   // at all barriers so far; likewise
  worker_notes notes;
} counters;

int team_limit(const struct work *work) {
  const int offered = work->threads == 1 ? 1 : threads_offered();
  return work->threads > 0 && work->threads < offered ? work->threads : offered;
}

int team_size(const struct work *work, uint64_t wanted) {
  const int limit = team_limit(work);
  const bool may_run_alone = limit > 1 && work->threads == 0 && wanted <= SHORT_CALL_BYTES / BYTES_FOR_A_THREAD;
  if (may_run_alone && cores_are_crowded(nanoseconds_now())) return 1;
  return wanted < (uint64_t)limit ? (int)wanted : limit;
}

int region_size(const struct work *work, int workers) {
  return workers > 1 ? (int)larger(workers, team_limit(work)) : 1;
}

static counters *counters_of(const worker *self, int index) {
  return (counters *)other_workers_buffer(self, index, (buffer){0}) - 1;
}

static size_t stride_of(const team *crew) {
  return sizeof(counters) + crew->buffer_bytes + whole_lines(crew->room_bytes);
}

static worker worker_in(const team *crew, char *memory, int index, int count) {
  char *buffers = memory + crew->shared_bytes + (size_t)index * stride_of(crew) + sizeof(counters);
  return (worker){.work = crew->work,
                  .index = index,
                  .count = count,
                  .buffers = buffers,
                  .room = buffers + crew->buffer_bytes,
                  .room_bytes = crew->room_bytes,
                  .shared = memory,
                  .stride = stride_of(crew),
                  .notes = &((counters *)buffers - 1)->notes};
}

static void publish_writes(const worker *self) {
  if (self->notes->has_streamed) finish_streaming();
}

typedef struct team_region {
  const team *crew;
  char *memory;
  team_task *task;
  void *context;
  region_times times;
} team_region;

static void run_worker(void *argument) {
  team_region *region = argument;
  const int index = omp_get_thread_num(), count = (int)smaller(omp_get_num_threads(), region->crew->size);
  if (index >= count) return;
  worker self = worker_in(region->crew, region->memory, index, count);
  const int64_t start = nanoseconds_now();
  region->task(&self, region->context);
  publish_writes(&self);
  if (self.index == 0) region->times.worked = nanoseconds_now() - start - self.notes->waited;
}

static void run_together(const team *crew, char *memory, team_task *task, void *context) {
  team_region region = {crew, memory, task, context, {.start = nanoseconds_now(), .workers = crew->size}};
  run_in_parallel(region_size(crew->work, crew->size), run_worker, &region);
  region.times.end = nanoseconds_now();
  note_region(region.times);
}

bool team_run(const team *crew, team_task *task, void *context) {
  _Alignas(CACHE_LINE) char on_stack[STACK_BYTES];
  const size_t bytes = crew->shared_bytes + (size_t)crew->size * stride_of(crew);
  char *memory = bytes <= sizeof on_stack ? on_stack : memory_get(bytes, crew->work->why);
  if (!memory) return false;

  worker alone = worker_in(crew, memory, 0, 1);
  if (crew->shared_bytes > 0) memset(memory, 0, crew->shared_bytes);
  for (int index = 0; index < crew->size; index++) *counters_of(&alone, index) = (counters){0};
  if (crew->size == 1 && crew->work->threads != 1) alone.notes->timings_left = crew->user_maps;
  if (crew->size == 1)
    task(&alone, context);
  else
    run_together(crew, memory, task, context);

  publish_writes(&alone);
  if (memory != on_stack) memory_put(memory, bytes);
  return true;
}

// Unlike OpenMP's barrier, this one soon gives up its core.
void worker_barrier(const worker *self) {
  if (self->count == 1) return;
  publish_writes(self);
  _Atomic int64_t *arrivals = &counters_of(self, 0)->arrivals;
  const int64_t complete = (atomic_fetch_add(arrivals, 1) / self->count + 1) * self->count;
  const int64_t start = nanoseconds_now();
  for (int attempts = 0; atomic_load(arrivals) < complete;) wait_a_little(&attempts);
  self->notes->waited += nanoseconds_now() - start;
}

int64_t worker_take(worker *self, int64_t count) {
  for (; self->emptied_shares < self->count && !has_faulted(self->work); self->emptied_shares++) {
    const int next = self->index + self->emptied_shares;
    const worker owner = {.index = next < self->count ? next : next - self->count, .count = self->count};
    const interval share = worker_share(&owner, count);
    const int64_t item = share.begin + worker_claim(self, &counters_of(self, owner.index)->taken);
    if (item < share.end) return item;
  }
  return -1;
}

bool worker_is_last(const worker *self) {
  return self->count == 1 || atomic_fetch_add(&counters_of(self, 0)->finished, 1) == self->count - 1;
}
