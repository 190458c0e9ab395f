// The `.segments` option.
#ifndef IMPEL_ALGORITHMS_SEGMENTS_H
#define IMPEL_ALGORITHMS_SEGMENTS_H

#include "algorithms/parts/steps.h"

// The offsets as int64_t, or null without the option.
view *open_offsets(call *c);

// Refuses offsets that descend or leave `data`. With `why_not_empty`, which may be null, also an empty segment.
bool check_offsets(call *c, view *offsets, const view *data, const char *why_not_empty);

// Whether a job may be given unchecked offsets and the flag `are_valid`. That saves a GPU a wait.
static inline bool checks_offsets_on_the_way(const call *c, const view *data) {
  return c->backend->checks_offsets && !c->work.checks_fully && data->type->size <= MAX_SORTED_BYTES;
}

// Whether the offsets are valid and their segments cover all of `data`. One look at them tells, with nothing fetched.
bool offsets_cover(call *c, view *offsets, const view *data);

// offsets[i] - origin
view *counted_from(call *c, view *offsets, int64_t origin);

// Flags that are true where a segment starts, for the elements from `begin`, the first offset, up to `end`, the last.
view *segment_starts(call *c, view *offsets, int64_t begin, int64_t end);

#endif
