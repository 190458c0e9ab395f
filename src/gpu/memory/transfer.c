// The driver copies pageable memory through a pinned buffer on one thread, at a fraction of the link's speed.
// So a large copy goes through buffers of Impel's own, on several threads, each of which fills or empties one
// buffer while its other is on the link.
#include "gpu/memory/transfer.h"
#include "core/process/threads.h"
#include "gpu/cuda/peers.h"

#include "gpu/memory/pool.h"
#include "gpu/runtime/launcher.h"

#include <omp.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
  PART_BYTES = 2 << 20, // the driver takes some 25 microseconds for each, and one thread at a time
  THREAD_BUFFERS = 2,
  FEWEST_PARTS = 4,
  MAX_THREADS = 12,
  SMALLEST_CONTENDED_BYTES = 256 << 10,
};

typedef struct transfer {
  struct work *work;
  char *to;
  const char *from;
  size_t bytes;
  bool is_upload;
  char *buffers;
  atomic_size_t taken_bytes;
  atomic_bool has_failed;
} transfer;

typedef struct part {
  size_t offset, bytes;
} part;

// Empty when no part is left.
static part next_part(transfer *job) {
  const size_t offset = atomic_fetch_add(&job->taken_bytes, PART_BYTES);
  if (offset >= job->bytes || job->has_failed) return (part){0, 0};
  return (part){offset, job->bytes - offset < PART_BYTES ? job->bytes - offset : PART_BYTES};
}

static char *buffer_for(const transfer *job, size_t turn) {
  return job->buffers + ((size_t)omp_get_thread_num() * THREAD_BUFFERS + turn % THREAD_BUFFERS) * PART_BYTES;
}

static bool upload_parts(transfer *job, launcher *run) {
  for (size_t turn = 0;; turn++) {
    const part next = next_part(job);
    if (next.bytes == 0) return true;
    const char *pinned = memcpy(buffer_for(job, turn), job->from + next.offset, next.bytes);
    if (!launcher_wait(run) || !launcher_copy(run, job->to + next.offset, pinned, next.bytes)) return false;
  }
}

// Stores that pass the cache spare reading what they overwrite, which doubles a thread's speed.
static void empty_buffer(char *to, const char *from, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  const size_t lead = -(uintptr_t)to % sizeof(__m128i);
  done = lead < bytes ? lead : bytes;
  memcpy(to, from, done);
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
    _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
  _mm_sfence();
#endif
  memcpy(to + done, from + done, bytes - done);
}

static bool download_parts(transfer *job, launcher *run) {
  part arrived = {0, 0};
  for (size_t turn = 1;; turn++) {
    const part next = next_part(job);
    if (next.bytes > 0 && !launcher_copy(run, buffer_for(job, turn), job->from + next.offset, next.bytes)) return false;
    empty_buffer(job->to + arrived.offset, buffer_for(job, turn - 1), arrived.bytes);
    if (next.bytes == 0) return true;
    if (!launcher_wait(run)) return false;
    arrived = next;
  }
}

// The first failure is the call's.
static void report(transfer *job, const failure *why) {
  if (!atomic_exchange(&job->has_failed, true)) fail(job->work->why, why->status, "%s", why->message);
}

static void move_parts(void *argument) {
  transfer *job = argument;
  failure why = {.status = IMPEL_OK};
  struct work own = {.device = job->work->device, .why = &why};
  launcher run;
  const bool has_begun = launcher_begin(&run, &own);
  if (!has_begun) report(job, &why);
#pragma omp barrier // nothing is written unless every thread has its stream
  if (has_begun && !launcher_end(&run, (job->is_upload ? upload_parts : download_parts)(job, &run))) report(job, &why);
}

static int threads_for(const transfer *job) {
  int threads = threads_offered() < MAX_THREADS ? threads_offered() : MAX_THREADS;
  if (job->work->threads > 0 && job->work->threads < threads) threads = job->work->threads;
  const size_t parts = (job->bytes - 1) / PART_BYTES + 1;
  return parts < (size_t)threads ? (int)parts : threads;
}

// The driver is as quick as one thread. But it serves the threads of a parallel region one after the other.
static bool is_worth_own_buffers(const transfer *job) {
  if (omp_in_parallel()) return job->bytes >= SMALLEST_CONTENDED_BYTES;
  return job->bytes / PART_BYTES >= FEWEST_PARTS && threads_for(job) > 1;
}

static bool move_in_parts(transfer *job) {
  const int threads = threads_for(job);
  const gpu *device = gpu_enter(job->work->device, job->work->why);
  if (!device) return false;
  job->buffers = pool_take(device, IMPEL_PLACE_PINNED, (size_t)threads * THREAD_BUFFERS * PART_BYTES, job->work->why);
  gpu_leave();
  if (!job->buffers) return false;
  run_in_parallel(threads, move_parts, job);
  pool_give_back(job->buffers);
  return !job->has_failed;
}

// The driver refuses a copy that starts in the registered part of a buffer and runs past it.
static bool starts_registered(const void *address, impel_place place) {
  allocation_extent registered;
  return place.kind == IMPEL_PLACE_HOST && gpu_devices.find_allocation(address, &registered);
}

static int device_for(impel_place to, impel_place from) {
  if (from.kind == IMPEL_PLACE_DEVICE || from.kind == IMPEL_PLACE_MANAGED) return from.device;
  return to.kind == IMPEL_PLACE_DEVICE || to.kind == IMPEL_PLACE_MANAGED ? to.device : gpu_for_pinning();
}

bool gpu_move_bytes(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                    size_t bytes) {
  if (work->rehearsal) return true;
  struct work moving = {
      .device = device_for(to_place, from_place), .threads = work->threads, .why = work->why, .queued = work->queued};
  const bool is_upload = from_place.kind == IMPEL_PLACE_HOST && to_place.kind == IMPEL_PLACE_DEVICE;
  const bool is_download = from_place.kind == IMPEL_PLACE_DEVICE && to_place.kind == IMPEL_PLACE_HOST;
  transfer pageable = {&moving, to, from, bytes, .is_upload = from_place.kind == IMPEL_PLACE_HOST};
  if (((is_upload || is_download) && is_worth_own_buffers(&pageable)) || starts_registered(from, from_place) ||
      starts_registered(to, to_place))
    return move_in_parts(&pageable);
  const bool is_between_devices = from_place.kind == IMPEL_PLACE_DEVICE && to_place.kind == IMPEL_PLACE_DEVICE &&
                                  from_place.device != to_place.device;
  if (is_between_devices && !peers_connect(from_place.device, to_place.device, work->why)) return false;
  launcher run;
  return launcher_begin(&run, &moving) && launcher_end(&run, launcher_copy(&run, to, from, bytes));
}

bool gpu_move_in_turn(struct work *work, const byte_move *moves, int count) {
  struct work moving = {.device = work->device, .why = work->why, .rehearsal = work->rehearsal};
  launcher run;
  if (!launcher_begin(&run, &moving)) return false;
  bool ok = true;
  for (int k = 0; ok && k < count; k++) ok = launcher_copy(&run, moves[k].to, moves[k].from, moves[k].bytes);
  return launcher_end(&run, ok);
}

// Without the prefetch, each page comes when it is first touched, at a fraction of the link's speed.
bool gpu_prefetch(struct work *work, impel_place processor, const allocation_extent *managed) {
  struct work moving = *work;
  moving.device = device_for(managed->place, processor);
  launcher run;
  if (!launcher_begin(&run, &moving)) return false;
  const bool can_prefetch = run.gpu->shares_managed_memory && managed->bytes < run.gpu->memory_bytes;
  const int target = processor.kind == IMPEL_PLACE_HOST ? CU_DEVICE_CPU : run.gpu->handle;
  return launcher_end(&run, !can_prefetch || launcher_prefetch(&run, managed->begin, managed->bytes, target));
}
