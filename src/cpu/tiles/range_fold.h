// Folds a stretch of a view on one worker. The grouping depends only on the view and the stretch's length.
#ifndef IMPEL_CPU_TILES_RANGE_FOLD_H
#define IMPEL_CPU_TILES_RANGE_FOLD_H

#include "cpu/tiles/operators.h"
#include "cpu/tiles/tiles.h"

typedef struct range_fold {
  operation with;
  const view *in;
  int64_t tile_length, most_totals;
  impel_loop *add; // of the map that `in` is, where that adds up its own results
  buffer spare, totals;
} range_fold;

range_fold range_fold_plan(team *crew, const function *op, const view *in);

// The stretch is not empty.
void range_fold_run(const range_fold *plan, const worker *self, void *result, interval stretch);

#endif
