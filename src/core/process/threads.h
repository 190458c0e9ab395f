// The library's only parallel region, and what another thread must take over to compute as the caller would.
#ifndef IMPEL_CORE_PROCESS_THREADS_H
#define IMPEL_CORE_PROCESS_THREADS_H

#include <fenv.h>
#include <sched.h>

typedef struct thread_settings {
  int openmp_threads;
  fenv_t float_modes; // rounding, flush-to-zero and traps
} thread_settings;

thread_settings thread_settings_now(void);
void thread_settings_adopt(const thread_settings *settings);

// How many threads should compute here and now. It is OpenMP's number, which by default stays within the CPU quota.
// It is 1 after a fork, and where OpenMP would not nest.
int threads_offered(void);

// Runs `body` on up to `threads` of OpenMP's threads, under the caller's floating-point modes. After a fork it runs on
// the calling thread alone.
void run_in_parallel(int threads, void (*body)(void *context), void *context);

// OMP_PROC_BIND ties a thread to one core, and the threads that it starts inherit the tie. The first of
// these lets this thread run in all of OpenMP's places, and returns what the second needs to undo that.
cpu_set_t unbind_thread(void);
void rebind_thread(const cpu_set_t *cores);

#endif
