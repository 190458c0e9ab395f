// A running total for each group that one worker has met.
#ifndef IMPEL_CPU_ENGINES_PARTS_GROUP_TOTALS_H
#define IMPEL_CPU_ENGINES_PARTS_GROUP_TOTALS_H

#include "cpu/engines/parts/key_table.h"
#include "cpu/tiles/operators.h"

// Neighbouring numbers of one type in a value. Each is summed in a word of 8 bytes.
typedef struct summed_part {
  const impel_type *type;
  size_t offset, first_word, count;
} summed_part;

typedef struct group_totals {
  operation with;
  int part_count; // 0 unless the operator is a built-in sum of numbers that fit a word
  summed_part parts[MAX_SORTED_BYTES];
  size_t total_bytes;
  const view *terms; // what add_to_groups takes: the values, or the int32_t that they widen
  buffer totals, cursors, lined_up;
} group_totals;

void group_totals_reserve(group_totals *plan, team *crew, const fold_groups_job *job, size_t groups,
                          size_t most_at_once);

// Folds values[i] into the total of groups[i]. The groups from `known` up to `met` are new, and all occur.
void add_to_groups(const group_totals *plan, const worker *self, const uint32_t *groups, const char *values,
                   size_t count, uint32_t known, uint32_t met);

void write_totals(const group_totals *plan, const worker *self, char *out, size_t count);

#endif
