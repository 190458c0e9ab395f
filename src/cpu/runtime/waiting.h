// How threads wait for each other where other programs want the cores too.
//
// OpenMP's threads spin between regions. If one of them has lost its core, or spins on the very core that
// another needs, the region takes a whole time slice however little work it held. While that keeps happening, short
// calls are better off without a team.
#ifndef IMPEL_CPU_RUNTIME_WAITING_H
#define IMPEL_CPU_RUNTIME_WAITING_H

#include <stdbool.h>
#include <stdint.h>

int64_t nanoseconds_now(void);

// Spins at first, then yields the core, then naps. A wait starts with `*attempts` at 0.
void wait_a_little(int *attempts);

// A region as the thread that opened it saw it, in nanoseconds.
typedef struct region_times {
  int64_t start, end;
  int64_t worked; // the rest of the time it waited
  int workers;
} region_times;

void note_region(region_times region);

// Whether regions have lately stalled, again and again.
bool cores_are_crowded(int64_t now);

#endif
