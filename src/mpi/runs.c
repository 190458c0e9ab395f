// On the CPU, pivots cut all runs into slabs of neighbouring keys. Each slab is gathered and then sorted within the
// cache, which for numbers takes the time of one round of merges, where 16 runs would need four.
#include "mpi/runs.h"

#include <string.h>

enum { SHORTEST_SLAB = 2048, SHORTEST_STRIP = 128 }; // a strip is what one run adds to a slab

typedef struct slabs {
  size_t count;
  size_t *ends; // of each strip within its run: all of the first run's, then the second's
} slabs;

static slabs find_slabs(collective *c, const impel_range *runs, const size_t *offsets) {
  const size_t ranks = (size_t)c->ranks, strip = most(SHORTEST_SLAB / ranks, SHORTEST_STRIP);
  const impel_range spaced = impel_stride(*runs, strip);
  const impel_range *sample = scratch_on(c, c->place, c->type, impel_length(spaced));
  const impel_range spaced_sample = impel_stride(*sample, ranks);
  const impel_range *pivots = scratch_on(c, c->place, c->type, impel_length(spaced_sample));
  deliver(c, sample, &spaced);
  LOCAL(c, (impel_sort)(sample, &c->given));
  deliver(c, pivots, &spaced_sample);

  const size_t count = impel_length(*pivots) + 1;
  const slabs found = {count, scratch_sizes(c, ranks * count)};
  for (size_t rank = 0; is_ok(c) && rank < ranks; rank++) {
    const impel_range run = impel_slice(*runs, offsets[rank], offsets[rank + 1]);
    const impel_range ends = impel_wrap(size_t, found.ends + rank * count, count - 1);
    LOCAL(c, (impel_lower_bound)(&ends, &run, pivots, &c->given));
    found.ends[rank * count + count - 1] = impel_length(run);
  }
  return found;
}

// Equal keys fall into one slab, in the order of their runs.
static impel_range *sort_by_slabs(collective *c, const impel_range *runs, const size_t *offsets) {
  const slabs cut = find_slabs(c, runs, offsets);
  impel_range *sorted = scratch_on(c, c->place, c->type, impel_length(*runs));
  size_t *starts = scratch_sizes(c, cut.count + 1), *taken = scratch_sizes(c, (size_t)c->ranks);
  if (!is_ok(c)) return sorted;

  const size_t size = impel_type_size(c->type);
  const char *from = impel_address(*runs);
  char *to = impel_address(*sorted);
  for (size_t slab = 0, filled = 0; slab < cut.count; starts[++slab] = filled) {
    for (size_t rank = 0; rank < (size_t)c->ranks; rank++) {
      // Under a broken order the ends need not ascend.
      const size_t length = most(cut.ends[rank * cut.count + slab], taken[rank]) - taken[rank];
      memcpy(to + filled * size, from + (offsets[rank] + taken[rank]) * size, length * size);
      taken[rank] += length;
      filled += length;
    }
  }
  impel_options by_slab = c->given;
  by_slab.segments = impel_wrap(int64_t, (int64_t *)starts, cut.count + 1);
  LOCAL(c, (impel_sort)(sorted, &by_slab));
  return sorted;
}

impel_range *combine_runs(collective *c, impel_range *runs, const size_t *offsets) {
  int filled_runs = 0;
  for (int rank = 0; rank < c->ranks; rank++) filled_runs += offsets[rank + 1] > offsets[rank];
  if (filled_runs <= 1) return runs;
  if (c->place.kind == IMPEL_PLACE_HOST) return sort_by_slabs(c, runs, offsets);
  // A GPU sorts them afresh in a small part of the time that they took to arrive.
  LOCAL(c, (impel_sort)(runs, &c->given));
  return runs;
}
