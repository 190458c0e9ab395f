#include "core/process/threads.h"

#include "core/process/cgroup.h"

#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

// OpenMP's threads do not exist in a forked child, and a region there would wait for them for ever.
static bool was_forked;
static void note_fork(void) { was_forked = true; }
__attribute__((constructor(101))) static void watch_for_fork(void) { pthread_atfork(NULL, NULL, note_fork); }

thread_settings thread_settings_now(void) {
  thread_settings settings = {.openmp_threads = omp_get_max_threads()};
  fegetenv(&settings.float_modes);
  return settings;
}

void thread_settings_adopt(const thread_settings *settings) {
  omp_set_num_threads(settings->openmp_threads);
  fesetenv(&settings->float_modes);
}

// What OpenMP offers if the user names no number: one thread for each core. It is 0 if the environment names one.
static int default_threads;

static void find_default_threads(void) {
  const char *chosen = getenv("OMP_NUM_THREADS");
  default_threads = chosen && *chosen ? 0 : omp_get_num_procs();
}

int threads_offered(void) {
  if (was_forked || omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_default_threads);
  const int offered = omp_get_max_threads();
  return offered == default_threads && offered > cgroup_cores() ? cgroup_cores() : offered;
}

// The user's own regions run on these threads too, so each gets its modes back.
static void run_under(const fenv_t *modes, void (*body)(void *context), void *context) {
  fenv_t own;
  fegetenv(&own);
  fesetenv(modes);
  body(context);
  fesetenv(&own);
}

void run_in_parallel(int threads, void (*body)(void *context), void *context) {
  fenv_t callers;
  fegetenv(&callers);
#pragma omp parallel num_threads(was_forked ? 1 : threads)
  if (omp_get_thread_num() == 0)
    body(context);
  else
    run_under(&callers, body, context);
}

cpu_set_t unbind_thread(void) {
  cpu_set_t before, all;
  CPU_ZERO(&before);
  if (omp_get_num_places() == 0 || sched_getaffinity(0, sizeof before, &before) != 0) return before;
  all = before;
  int cores[CPU_SETSIZE];
  for (int place = 0; place < omp_get_num_places(); place++) {
    const int count = omp_get_place_num_procs(place);
    if (count <= CPU_SETSIZE) omp_get_place_proc_ids(place, cores);
    for (int k = 0; count <= CPU_SETSIZE && k < count; k++) CPU_SET((size_t)cores[k], &all);
  }
  sched_setaffinity(0, sizeof all, &all);
  return before;
}

void rebind_thread(const cpu_set_t *cores) {
  if (CPU_COUNT(cores) > 0) sched_setaffinity(0, sizeof *cores, cores);
}
