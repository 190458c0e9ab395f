// An algorithm that runs several jobs, or that picks its jobs by the length or the data, puts them in a loop:
//
//   WITH_REHEARSALS(c, keys, out) assign(c, out, sorted_positions(c, keys, ...));
//
// The last pass is the real one, and it is usually the only one. Before it, a GPU may ask for rehearsals, in which jobs
// only name their kernels and all that is fetched is made up. The first call of its kind gets a few, so that
// its kernels compile side by side. A run with IMPEL_RECORD gets many, with random answers, and with random lengths for
// the listed views. So the body must not leave the loop, change a variable from outside it, or trust what it fetches.
#ifndef IMPEL_CALL_REHEARSALS_H
#define IMPEL_CALL_REHEARSALS_H

#include "call/call.h"

// The first view has the call's length. Any other may be null.
#define WITH_REHEARSALS(c, ...)                                                                       \
  for (pass_loop each_pass = begin_passes(c, (view *const[]){__VA_ARGS__}, IMPEL_COUNT(__VA_ARGS__)); \
       each_pass.goes_on; each_pass.goes_on = each_pass.rehearsals && end_rehearsal(&each_pass.rehearsals))

typedef struct pass_loop {
  struct rehearsals *rehearsals; // null in the real pass
  bool goes_on;
} pass_loop;

struct rehearsals *begin_rehearsals(call *c, view *const *views, int count);

static inline pass_loop begin_passes(call *c, view *const *views, int count) {
  return (pass_loop){c->place.kind == IMPEL_PLACE_DEVICE ? begin_rehearsals(c, views, count) : NULL, true};
}

// Sets the call up for the next pass, and clears `*all` if that is the real one. Returns true.
bool end_rehearsal(struct rehearsals **all);

// A number that differs from run to run of a program, as a length does. A rehearsal may get any from 0 to `most`.
int64_t varied(call *c, int64_t number, int64_t most);

// In a rehearsal, these stand in for an allocation, and for a copy of device memory to the host.
char *make_up_memory(call *c, size_t bytes);
void make_up_bytes(call *c, void *to, size_t bytes);

#endif
