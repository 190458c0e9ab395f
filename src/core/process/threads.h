// The library's only parallel region, and what another thread must take over to compute as the caller would.
#ifndef IMPEL_CORE_PROCESS_THREADS_H
#define IMPEL_CORE_PROCESS_THREADS_H

#include <fenv.h>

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

#endif
