// What guards cost on a GPU. The peer of each row is the same function, on raw pointers and with no guards.
#ifndef BENCH_GUARDS_GUARDS_H
#define BENCH_GUARDS_GUARDS_H

#include "measure.h"

typedef enum guard_way { BY_DEFAULT, WITH_SPANS, WITH_FULL_CHECKING, GUARD_WAY_COUNT } guard_way;

typedef struct guard_case {
  const char *names[GUARD_WAY_COUNT]; // Null if the case cannot be written in that way.
  int log2n;
  struct guard_job (*prepare)(size_t length, uint64_t seed);
} guard_case;

// Ends with a case that has no size.
extern const guard_case guard_cases[];

// False, with the cause printed, if the two results differ. `runs` may be 0.
bool measure_guards(measurement *result, const guard_case *what, guard_way way, int log2n, int runs, uint64_t seed);

#endif
