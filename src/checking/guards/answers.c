#include "checking/guards/answers.h"

#include "checking/guards/region_cache.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
  NANOSECONDS = 1000000000,
  // The thread spins after a question, since more tend to follow. Then its naps grow, unless kernels are launched.
  SPIN_NANOSECONDS = 200000,
  SHORTEST_NAP = 20000,
  NAP_WHILE_BUSY = 250000,
  LONGEST_NAP = 20000000,
};

// The questions are in Impel's own pages, which outlast a reset of the device and the driver's end at exit.
typedef struct listener {
  const gpu *device;
  unsigned long long context_id;
  guard_question *questions, *questions_on_device;
  cache_keeper *cache; // null if the driver cannot share those pages
  sem_t has_started, alarm;
  atomic_bool expects_questions, naps_long, is_retired;
} listener;

static const size_t QUESTION_BYTES = QUESTION_COUNT * sizeof(guard_question);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(listener *) listeners[MAX_GPUS];
static atomic_int listener_limit; // one more than the highest device that has one

// ---- The thread

// An access that leaves its pointer's array is refused even if it lands in another.
static void answer(listener *self, guard_question *question) {
  const uint64_t anchor = question->anchor;
  bool is_foreign = false, ignored;
  const guard_region region = region_at(self->device, question->address, &is_foreign);
  const bool is_own = anchor == 0 || anchor - region.begin <= region.bytes;
  const guard_region home = is_own ? region : region_at(self->device, anchor, &ignored);
  question->is_allowed =
      region_holds(region, question->address, question->bytes) && (is_own || !region_holds(home, anchor, 1));
  question->region = question->is_allowed ? region : home;
  question->level = (unsigned)level_of(region);
  if (question->is_allowed) cache_note(self->cache, region, is_foreign);
}

static bool answer_all(listener *self) {
  bool has_answered = false;
  for (guard_question *each = self->questions; each < self->questions + QUESTION_COUNT; each++) {
    const unsigned asked = __atomic_load_n(&each->asked, __ATOMIC_ACQUIRE);
    if (asked == each->answered) continue;
    answer(self, each);
    __atomic_store_n(&each->answered, asked, __ATOMIC_RELEASE);
    has_answered = true;
  }
  return has_answered;
}

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * (int64_t)NANOSECONDS + now.tv_nsec;
}

static void nap(listener *self, int64_t nanoseconds) {
  const int64_t end = nanoseconds_now() + nanoseconds;
  self->naps_long = nanoseconds > 4 * (int64_t)NAP_WHILE_BUSY;
  if (self->naps_long && self->expects_questions) return;
  sem_clockwait(&self->alarm, CLOCK_MONOTONIC, &(struct timespec){end / NANOSECONDS, end % NANOSECONDS});
}

static void *listen_for_questions(void *argument) {
  listener *self = argument;
  driver.cuCtxPushCurrent_v2(self->device->context);
  sem_post(&self->has_started);
  for (int64_t nanoseconds = SHORTEST_NAP, spin_end = 0; !self->is_retired;) {
    if (answer_all(self)) {
      nanoseconds = SHORTEST_NAP;
      spin_end = nanoseconds_now() + SPIN_NANOSECONDS;
    } else if (nanoseconds_now() >= spin_end) {
      if (atomic_exchange(&self->expects_questions, false) && nanoseconds > NAP_WHILE_BUSY)
        nanoseconds = NAP_WHILE_BUSY;
      nap(self, nanoseconds);
      if (nanoseconds < LONGEST_NAP) nanoseconds += nanoseconds / 8;
    }
  }
  munmap(self->questions, QUESTION_BYTES);
  return NULL;
}

// ---- Starting one

// The thread takes none of the application's signals.
static bool start_thread(listener *made) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const bool has_thread = pthread_create(&thread, NULL, listen_for_questions, made) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!has_thread) return false;
  pthread_setname_np(thread, "impel guards");
  pthread_detach(thread);
  while (sem_wait(&made->has_started) != 0) continue;
  return true;
}

static bool refuse_for_memory(failure *why) {
  return fail(why, IMPEL_ERROR_MEMORY, "The host has no room for the thread that answers a GPU's guards.");
}

static bool equip(listener *made, failure *why) {
  static const char action[] = "share memory with the guards";
  const cuda_result result = driver.cuMemHostRegister_v2(made->questions, QUESTION_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP);
  if (result == CUDA_ERROR_NOT_SUPPORTED) return true;
  if (!driver_check(result, action, why)) return false;
  int attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  void *value = (void *)&made->questions_on_device;
  if (driver_check(driver.cuPointerGetAttributes(1, &attribute, &value, made->questions), action, why))
    made->cache = cache_open(why);
  if (made->cache && (start_thread(made) || refuse_for_memory(why))) return true;
  if (made->cache) cache_close(made->cache);
  driver.cuMemHostUnregister(made->questions);
  return false;
}

static listener *new_listener(const gpu *device, failure *why) {
  listener *made = malloc(sizeof *made);
  void *pages =
      made ? mmap(NULL, QUESTION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
  if (pages != MAP_FAILED) {
    *made = (listener){.device = device, .context_id = device->context_id, .questions = pages};
    sem_init(&made->has_started, 0, 0);
    sem_init(&made->alarm, 0, 0);
    if (equip(made, why)) return made;
    munmap(pages, QUESTION_BYTES);
  }
  free(made);
  refuse_for_memory(why);
  return NULL;
}

static bool is_current(const listener *known) { return known && known->context_id == known->device->context_id; }

// A listener that a reset has left behind is not freed, since other threads may still look at it.
static listener *listener_of(const gpu *device, failure *why) {
  listener *known = listeners[device->index];
  if (is_current(known)) return known;
  pthread_mutex_lock(&lock);
  known = listeners[device->index];
  if (!is_current(known)) {
    if (known) known->is_retired = true;
    known = new_listener(device, why);
    listeners[device->index] = known;
    if (listener_limit <= device->index) listener_limit = device->index + 1;
  }
  pthread_mutex_unlock(&lock);
  return known;
}

bool answers_prepare(const gpu *device, guard_words *words, bool is_thorough, failure *why) {
  listener *self = listener_of(device, why);
  if (!self || !self->cache) return self != NULL;
  words->questions = self->questions_on_device;
  self->expects_questions = true;
  if (self->naps_long && atomic_exchange(&self->naps_long, false)) sem_post(&self->alarm);
  return cache_prepare(self->cache, words, is_thorough, why);
}

void answers_retract(const void *begin) {
  for (int index = 0; index < listener_limit && !gpu_is_lost_to_fork(); index++) {
    const listener *self = listeners[index];
    if (!self || !self->cache) continue;
    cache_forget_freed(self->cache); // this array may have taken its place
    if (!cache_has(self->cache, (uintptr_t)begin) || !gpu_enter(index, &(failure){.status = IMPEL_OK})) continue;
    if (is_current(self)) cache_retract(self->cache, (uintptr_t)begin);
    gpu_leave();
  }
}

bool answers_recall_freed(int device, uint64_t address, guard_region *freed) {
  const listener *self = listeners[device];
  *freed = self && self->cache ? cache_latest_freed(self->cache) : (guard_region){0};
  return region_holds(*freed, address, 1);
}
