// Runs one task on several threads, each with buffers of its own:
//
//     team crew = team_for(call, length, bytes_per_element);
//     team_will_use(&crew, job->in);
//     state.buffer = team_reserve(&crew, tile_bytes);
//     return team_run(&crew, task, &state);
#ifndef IMPEL_CPU_RUNTIME_TEAM_H
#define IMPEL_CPU_RUNTIME_TEAM_H

#include "cpu/runtime/simd.h"
#include "engine.h"

typedef struct team {
  struct work *work;
  int size;            // the most workers that a run has; an engine may lower it
  size_t buffer_bytes; // what each worker gets for the engine
  size_t room_bytes;   // and for the interpreter
  size_t shared_bytes;
  int user_maps; // in the views that it uses
} team;

// What a worker keeps from step to step.
typedef struct worker_notes {
  int timings_left;  // see cpu/runtime/slow_functions.h
  bool has_streamed; // see cpu/runtime/stream.h
  int64_t waited;    // nanoseconds, at barriers
} worker_notes;

typedef struct worker {
  struct work *work;
  int index, count; // OpenMP may grant fewer than the team's size
  char *buffers;
  char *room;
  size_t room_bytes;
  char *shared;
  size_t stride;      // from one worker's buffers to the next one's
  int emptied_shares; // for worker_take
  worker_notes *notes;
} worker;

// Where a buffer lies in each worker's memory.
typedef struct buffer {
  size_t offset;
} buffer;

// Where a buffer lies in the memory that all workers share.
typedef struct shared_buffer {
  size_t offset;
} shared_buffer;

typedef struct interval {
  int64_t begin, end;
} interval;

typedef void team_task(worker *self, void *context);

// A thread is worth waking for about as much work as streaming this many bytes.
enum { BYTES_FOR_A_THREAD = 256 << 10 };

// The most threads that a call may use here and now: 1 after a fork, or where OpenMP would not nest.
int team_limit(const struct work *work);

// How many threads a call gets whose work is worth `wanted`, which is at least 2.
int team_size(const struct work *work, uint64_t wanted);

// The threads of the OpenMP region for a team. They are all that the call may use, and the spare ones return at once.
// GCC's runtime ends the threads that a region leaves out, and starting them again takes up to a millisecond.
int region_size(const struct work *work, int workers);

// A team for `count` items that each cost about as much as streaming `item_bytes`, which is below 2^32.
static inline team team_for(struct work *work, int64_t count, size_t item_bytes) {
  const uint64_t wanted = (count < INT32_MAX ? (uint64_t)count : INT32_MAX) * item_bytes / BYTES_FOR_A_THREAD;
  return (team){.work = work, .size = wanted < 2 ? 1 : team_size(work, wanted)};
}

static inline size_t whole_lines(size_t bytes) { return (bytes + CACHE_LINE - 1) & ~(size_t)(CACHE_LINE - 1); }

static inline int64_t parts_needed(int64_t length, int64_t part) {
  return length <= part ? 1 : (length - 1) / part + 1;
}

// How many of the items from `first` on, up to `end`, fit in a part.
static inline size_t part_length(int64_t first, int64_t end, int64_t part) {
  return (size_t)(end - first < part ? end - first : part);
}

static inline interval part_of(int64_t index, int64_t part, int64_t length) {
  return (interval){index * part, index * part + (int64_t)part_length(index * part, length, part)};
}

// Gives each worker an uninitialised buffer, aligned to a cache line.
static inline buffer team_reserve(team *crew, size_t bytes) {
  const buffer reserved = {crew->buffer_bytes};
  crew->buffer_bytes += whole_lines(bytes);
  return reserved;
}

static inline void *worker_buffer(const worker *self, buffer which) { return self->buffers + which.offset; }

static inline void *other_workers_buffer(const worker *self, int index, buffer which) {
  return self->buffers + (ptrdiff_t)(index - self->index) * (ptrdiff_t)self->stride + which.offset;
}

// Gives the workers one buffer between them, zeroed and aligned to a cache line.
static inline shared_buffer team_reserve_shared(team *crew, size_t bytes) {
  const shared_buffer reserved = {crew->shared_bytes};
  crew->shared_bytes += whole_lines(bytes);
  return reserved;
}

static inline void *worker_shared(const worker *self, shared_buffer which) { return self->shared + which.offset; }

// Gets the workers' memory, and only then runs the task on each. False if there is not enough. A small team of one
// costs neither an allocation nor an OpenMP region. A fault never leaves a task early; see cpu/runtime/faults.h.
bool team_run(const team *crew, team_task *task, void *context);

// Waits for all workers of the run.
void worker_barrier(const worker *self);

// This worker's part of `count` items that are shared out evenly and in order.
static inline interval worker_share(const worker *self, int64_t count) {
  if (self->count == 1) return (interval){0, count};
  const int64_t each = count / self->count, extra = count % self->count;
  const int64_t begin = self->index * each + (self->index < extra ? self->index : extra);
  return (interval){begin, begin + each + (self->index < extra)};
}

// Hands out each of `count` items once in a run, and then -1; also after a fault. A worker goes through its own share
// first, which keeps memory near the same thread from call to call, and then helps with the others.
int64_t worker_take(worker *self, int64_t count);

// Each worker asks once. True for the last to do so, who then sees all that the others wrote before they asked.
bool worker_is_last(const worker *self);

// Hands out 0, 1, 2, ... from a counter that starts at 0, so that a worker that loses its core holds up nobody.
static inline int64_t worker_claim(const worker *self, _Atomic int64_t *counter) {
  if (self->count > 1) return atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
  const int64_t claimed = atomic_load_explicit(counter, memory_order_relaxed);
  atomic_store_explicit(counter, claimed + 1, memory_order_relaxed);
  return claimed;
}

#endif
