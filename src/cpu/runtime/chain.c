#include "cpu/runtime/chain.h"

#include "cpu/runtime/faults.h"
#include "cpu/runtime/waiting.h"

enum {
  SMALLEST_CHUNK_BYTES = 32 << 10,
  LARGEST_CHUNK_BYTES = 128 << 10,
  DATA_PER_BUFFER_BYTE = 100,
};

// Any waiting worker links every chunk that is ready, whoever owns it. So a worker that has lost its core holds up the
// others only while it prepares, and more threads than cores form no queue.
typedef struct progress {
  _Alignas(CACHE_LINE) _Atomic int64_t claimed;
  _Alignas(CACHE_LINE) _Atomic int64_t linked;
  atomic_bool is_linking;
  _Atomic(const worker *) waiting[]; // a ring by chunk; each worker has at most one that is not linked
} progress;

typedef struct chain_state {
  const chain *stages;
  shared_buffer progress;
} chain_state;

static void link_ready_chunks(const chain *stages, progress *shared, int ring_size) {
  for (int64_t next = atomic_load(&shared->linked);; next++) {
    const worker *owner = atomic_load(&shared->waiting[next % ring_size]);
    if (!owner) return;
    stages->link(owner, next, stages->context);
    atomic_store_explicit(&shared->waiting[next % ring_size], NULL, memory_order_relaxed);
    atomic_store_explicit(&shared->linked, next + 1, memory_order_release);
  }
}

static void await_link(const worker *self, const chain *stages, progress *shared, int64_t chunk) {
  atomic_store_explicit(&shared->waiting[chunk % self->count], self, memory_order_release);
  int attempts = 0;
  for (int64_t next; (next = atomic_load(&shared->linked)) <= chunk;) {
    if (atomic_load(&shared->waiting[next % self->count]) && !atomic_load(&shared->is_linking) &&
        !atomic_exchange(&shared->is_linking, true)) {
      link_ready_chunks(stages, shared, self->count);
      atomic_store_explicit(&shared->is_linking, false, memory_order_release);
    } else {
      wait_a_little(&attempts);
    }
  }
}

static void work_together(worker *self, void *context) {
  const chain_state *state = context;
  const chain *stages = state->stages;
  progress *shared = worker_shared(self, state->progress);
  while (!has_faulted(self->work)) {
    // Not relaxed: a chunk's place in the ring must be seen as free by whoever claims the chunk.
    const int64_t chunk = atomic_fetch_add(&shared->claimed, 1);
    if (chunk >= stages->chunk_count) return;
    stages->prepare(self, chunk, stages->context);
    await_link(self, stages, shared, chunk);
    stages->finish(self, chunk, stages->context);
  }
}

static void work_alone(worker *self, void *context) {
  const chain *stages = ((const chain_state *)context)->stages;
  for (int64_t chunk = 0; chunk < stages->chunk_count && !has_faulted(self->work); chunk++) {
    stages->prepare(self, chunk, stages->context);
    stages->link(self, chunk, stages->context);
    stages->finish(self, chunk, stages->context);
  }
}

bool chain_run(team *crew, const chain *stages) {
  chain_state state = {.stages = stages};
  if (crew->size > stages->chunk_count) crew->size = (int)stages->chunk_count;
  if (crew->size == 1) return team_run(crew, work_alone, &state);
  state.progress = team_reserve_shared(crew, sizeof(progress) + (size_t)crew->size * sizeof(worker *));
  return team_run(crew, work_together, &state);
}

size_t chunk_bytes_for(const team *crew, int64_t length, size_t element_bytes) {
  if (crew->size == 1) return SMALLEST_CHUNK_BYTES;
  const size_t allowed = part_length(0, length, INT32_MAX) * element_bytes / DATA_PER_BUFFER_BYTE / (size_t)crew->size;
  size_t bytes = LARGEST_CHUNK_BYTES;
  while (bytes > SMALLEST_CHUNK_BYTES && bytes > allowed) bytes /= 2;
  return bytes;
}
