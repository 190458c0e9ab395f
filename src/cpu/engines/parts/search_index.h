// An index over a sorted array that is too large for the cache. Each level holds every sixteenth element of the one
// below, so a search misses the cache about once for each level, where a plain one misses at nearly every step.
#ifndef IMPEL_CPU_ENGINES_PARTS_SEARCH_INDEX_H
#define IMPEL_CPU_ENGINES_PARTS_SEARCH_INDEX_H

#include "cpu/runtime/team.h"
#include "cpu/sort/ordering.h"

enum { MOST_INDEX_LEVELS = 16 };

typedef struct search_index {
  int top;
  items levels[MOST_INDEX_LEVELS]; // the first is the array itself
  char *memory;
  size_t bytes;
} search_index;

// Adds levels only if the queries repay them and there is memory; the search works without.
void index_plan(search_index *index, items sorted, size_t size, int64_t query_count);
void index_free(const search_index *index);

// Every worker calls it before its first search.
void index_fill(const search_index *index, const worker *self, size_t size);

// As ordering_search.
void index_search(const search_index *index, const ordering *order, int64_t *positions, items queries, bool upper);

#endif
