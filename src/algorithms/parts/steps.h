// Small steps that many algorithms share. All but the open_ functions come after call_start.
#ifndef IMPEL_ALGORITHMS_PARTS_STEPS_H
#define IMPEL_ALGORITHMS_PARTS_STEPS_H

#include "call/entry/arguments.h"
#include "call/rehearsals.h"

#include <impel.h>

// For calls that take no options but have a site.
#define SITE_ONLY(site_) IMPEL_NO_OPTIONS(.site = (site_) ? *(site_) : (impel_site){0})

// out[i] = in[i], converted, for all of `in`.
bool assign(call *c, view *out, view *in);

// The same for the one element `first` and then the map `rest`, in one job. The call does not run in chunks.
bool assign_after(call *c, view *out, view *first, view *rest);

// A new array with the elements of `range`.
view *copy_of(call *c, view *range);

// `range` itself if it is contiguous, else a copy.
view *contiguous(call *c, view *range);

// One element, in host memory; null on failure.
const void *fetch(call *c, view *range, int64_t position);
int64_t fetch_integer(call *c, view *range, int64_t position);

view *negation(call *c, view *flags);

// out[i] = in[0] + ... + in[i], in the type of `out`.
bool running_total(call *c, view *out, view *in);

// The type for positions and counts up to `largest`. Where 32 bits do, they are twice as quick.
static inline const impel_type *type_of_positions(int64_t largest) {
  return largest <= UINT32_MAX ? type_of_kind(IMPEL_KIND_UINT32) : INDEX_TYPE;
}

// Refuses an output of positions or counts that cannot hold `largest`.
void check_holds_count(call *c, const view *out, int64_t largest);

// Refuses lengths that are not integers or are negative.
bool check_lengths(call *c, view *lengths);

// Element i of an input gives sizes[i] outputs, which end at ends[i].
typedef struct expansion {
  view *ends;
  int64_t total;
} expansion;

expansion plan_expansion(call *c, view *sizes);

// For each output, the position of the element that gave it.
view *expansion_sources(call *c, const expansion *plan);

// The flags that a predicate gives for `in`, or for `.keys` if the call has them.
view *open_test(call *c, view *in, const impel_function *predicate, int argument);

#endif
