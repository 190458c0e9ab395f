// The driver copies pageable memory through a pinned buffer on one thread, at a fraction of the link's speed.
// So a large copy goes through buffers of Impel's own, on several threads, each of which fills or empties one
// buffer while its other is on the link.
#include "cpu/team.h"
#include "cuda/engines.h"
#include "cuda/launcher.h"
#include "cuda/peers.h"
#include "cuda/pool.h"

#include <string.h>

enum { PART_BYTES = 1 << 20, THREAD_BUFFERS = 2, FEWEST_PARTS = 4, MAX_THREADS = 8 };

typedef struct transfer {
  char *to;
  const char *from;
  int64_t bytes;
  bool is_upload;
  char *buffers;
  atomic_bool has_failed;
} transfer;

// Empty when no part is left.
static interval next_part(worker *self, const transfer *job) {
  const int64_t part = job->has_failed ? -1 : worker_take(self, parts_needed(job->bytes, PART_BYTES));
  return part < 0 ? (interval){0, 0} : part_of(part, PART_BYTES, job->bytes);
}

static size_t bytes_in(interval part) { return (size_t)(part.end - part.begin); }

static char *buffer_for(const worker *self, const transfer *job, size_t turn) {
  return job->buffers + ((size_t)self->index * THREAD_BUFFERS + turn % THREAD_BUFFERS) * PART_BYTES;
}

static bool upload_parts(worker *self, const transfer *job, launcher *run) {
  for (size_t turn = 0;; turn++) {
    const interval part = next_part(self, job);
    if (bytes_in(part) == 0) return true;
    const char *pinned = memcpy(buffer_for(self, job, turn), job->from + part.begin, bytes_in(part));
    if (!launcher_wait(run) || !launcher_copy(run, job->to + part.begin, pinned, bytes_in(part))) return false;
  }
}

static bool download_parts(worker *self, const transfer *job, launcher *run) {
  interval arrived = {0, 0};
  for (size_t turn = 1;; turn++) {
    const interval part = next_part(self, job);
    if (bytes_in(part) > 0 && !launcher_copy(run, buffer_for(self, job, turn), job->from + part.begin, bytes_in(part)))
      return false;
    memcpy(job->to + arrived.begin, buffer_for(self, job, turn - 1), bytes_in(arrived));
    if (bytes_in(part) == 0) return true;
    if (!launcher_wait(run)) return false;
    arrived = part;
  }
}

// The first failure is the call's.
static void report(worker *self, transfer *job, const failure *why) {
  if (!atomic_exchange(&job->has_failed, true)) fail(self->work->why, why->status, "%s", why->message);
}

static void move_parts(worker *self, void *context) {
  transfer *job = context;
  failure why = {.status = IMPEL_OK};
  work own = {.device = self->work->device, .why = &why};
  launcher run;
  const bool has_begun = launcher_begin(&run, &own);
  if (!has_begun) report(self, job, &why);
  worker_barrier(self); // nothing is written unless every thread has its lane
  if (!has_begun) return;

  const bool ok = (job->is_upload ? upload_parts : download_parts)(self, job, &run);
  if (!launcher_end(&run, ok)) report(self, job, &why);
}

static bool move_in_parts(team crew, transfer *job) {
  const gpu *device = gpu_enter(crew.work->device, crew.work->why);
  if (!device) return false;
  job->buffers = pool_take(device, IMPEL_PLACE_PINNED, (size_t)crew.size * THREAD_BUFFERS * PART_BYTES, crew.work->why);
  gpu_leave();
  const bool ok = job->buffers && team_run(&crew, move_parts, job) && !job->has_failed;
  pool_give_back(job->buffers);
  return ok;
}

static int device_for(impel_place to, impel_place from) {
  if (from.kind == IMPEL_PLACE_DEVICE || from.kind == IMPEL_PLACE_MANAGED) return from.device;
  return to.kind == IMPEL_PLACE_DEVICE || to.kind == IMPEL_PLACE_MANAGED ? to.device : gpu_first_usable();
}

bool cuda_move_bytes(work *task, void *to, impel_place to_place, const void *from, impel_place from_place,
                     size_t bytes) {
  work moving = {.device = device_for(to_place, from_place), .threads = task->threads, .why = task->why};
  const bool is_upload = from_place.kind == IMPEL_PLACE_HOST && to_place.kind == IMPEL_PLACE_DEVICE;
  const bool is_download = from_place.kind == IMPEL_PLACE_DEVICE && to_place.kind == IMPEL_PLACE_HOST;
  const int64_t parts = (int64_t)(bytes / PART_BYTES);
  if ((is_upload || is_download) && parts >= FEWEST_PARTS) {
    const team crew = team_for(&moving, parts < MAX_THREADS ? parts : MAX_THREADS, BYTES_FOR_A_THREAD);
    return move_in_parts(crew, &(transfer){to, from, (int64_t)bytes, .is_upload = is_upload});
  }
  const bool is_between_devices = from_place.kind == IMPEL_PLACE_DEVICE && to_place.kind == IMPEL_PLACE_DEVICE &&
                                  from_place.device != to_place.device;
  if (is_between_devices && !peers_connect(from_place.device, to_place.device, task->why)) return false;
  launcher run;
  return launcher_begin(&run, &moving) && launcher_end(&run, launcher_copy(&run, to, from, bytes));
}

// Without the prefetch, each page comes when it is first touched, at a fraction of the link's speed.
bool cuda_prefetch(work *task, impel_place processor, const allocation_extent *managed) {
  work moving = *task;
  moving.device = device_for(managed->place, processor);
  launcher run;
  if (!launcher_begin(&run, &moving)) return false;
  const bool can_prefetch = run.gpu->shares_managed_memory && managed->bytes < run.gpu->memory_bytes;
  const int target = processor.kind == IMPEL_PLACE_HOST ? CU_DEVICE_CPU : run.gpu->handle;
  return launcher_end(&run, !can_prefetch || launcher_prefetch(&run, managed->begin, managed->bytes, target));
}
