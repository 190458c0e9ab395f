// A running total for each group that one worker has met.
#ifndef IMPEL_CPU_ENGINES_PARTS_GROUP_TOTALS_H
#define IMPEL_CPU_ENGINES_PARTS_GROUP_TOTALS_H

#include "cpu/engines/parts/key_table.h"
#include "cpu/tiles/operators.h"
#include "cpu/tiles/tiles.h"

// Neighbouring numbers of one type in a value. Each is summed in a word of 8 bytes.
typedef struct summed_part {
  const impel_type *type;
  size_t offset, first_word, count;
} summed_part;

typedef void extreme_loop(void *totals, const uint32_t *groups, const void *values, size_t count, uint32_t known);

typedef struct group_totals {
  operation with;
  extreme_loop *keep_extremes; // null unless the operator is impel_min or impel_max of a common number
  int part_count;              // 0 unless the operator is a built-in sum of numbers that fit a word
  summed_part parts[MAX_SORTED_BYTES];
  size_t total_bytes, lanes; // each group has a total for each lane
  const view *terms;         // the values, or the int32_t that they widen
  int64_t tile_length;       // the most rows for add_to_groups
  int64_t read_length;       // it reads so many terms at once
  buffer totals, spare, cursors, lined_up;
} group_totals;

// About `expected` groups will come, and at most `groups`.
void group_totals_reserve(group_totals *plan, team *crew, const fold_groups_job *job, int64_t expected, size_t groups);

// Folds a tile's values into the totals of their `groups`, which it may overwrite. The groups from `known` up to `met`
// are new, and first occur in that order.
void add_to_groups(const group_totals *plan, const tile *whole, uint32_t *groups, uint32_t known, uint32_t met);

void write_totals(const group_totals *plan, const worker *self, char *out, size_t count);

#endif
