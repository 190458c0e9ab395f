// What the checks of preconditions share: choosing elements, and bringing them to the host.
#ifndef IMPEL_CHECKING_PRECONDITIONS_SAMPLES_H
#define IMPEL_CHECKING_PRECONDITIONS_SAMPLES_H

#include "checking/preconditions/preconditions.h"

// Position `k` of `count` ascending ones below `length`, which is `count` or more. They have no period that the data
// could share, and the first is 0.
int64_t sampled_position(int64_t k, int64_t count, int64_t length);

// The elements at positions that lie in host memory.
view *elements_at(call *c, view *range, const int64_t *positions, int64_t count);

// All elements, in host memory; null on failure.
void *download(call *c, view *range);

// Elements [origin + i], [origin + i + 1] and [origin + i + 2] of a range, for each i below `count`.
typedef struct triples {
  int64_t origin, count;
  view *is_in_one_part; // null if all are
} triples;

triples triples_of(call *c, const view *range, parts cut);

// A function with its file and line. The text lasts until call_end.
const char *function_in_words(call *c, const function *named);

#endif
