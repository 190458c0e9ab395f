#include "cpu/runtime/waiting.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

enum {
  SPINS = 512, // about as long as a chunk of a chain takes
  YIELDS = 256,
  NAP_NANOSECONDS = 50000,
  SHORTEST_STALL = 1000000, // nanoseconds; far more than it takes to wake a thread on an idle core
  LONGEST_COUNTED_STALL = 10000000,
  CLOSE_STALLS = 4,  // are less than this many times their length apart
  PAUSE_STALLS = 16, // a pause lasts this many times the stall that began it
};

// The end of the latest pause, or of a stall that began none.
static _Atomic int64_t crowded_until;

int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void wait_a_little(int *attempts) {
  if (*attempts < SPINS) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
  } else if (*attempts < SPINS + YIELDS) {
    sched_yield();
  } else {
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    return;
  }
  ++*attempts;
}

// A stall is a wait that took longer than all the work would have taken on one thread.
void note_region(region_times region) {
  const int64_t wait = region.end - region.start - region.worked;
  if (wait < SHORTEST_STALL || wait < region.worked * region.workers) return;
  const int64_t stall = wait < LONGEST_COUNTED_STALL ? wait : LONGEST_COUNTED_STALL;
  const bool is_repeated = region.start - atomic_load(&crowded_until) < CLOSE_STALLS * stall;
  atomic_store(&crowded_until, region.end + (is_repeated ? PAUSE_STALLS * stall : 0));
}

bool cores_are_crowded(int64_t now) { return now < atomic_load(&crowded_until); }
