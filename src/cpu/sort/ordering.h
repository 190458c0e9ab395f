// Any order, a user's or a built-in one, as operations on contiguous arrays.
#ifndef IMPEL_CPU_SORT_ORDERING_H
#define IMPEL_CPU_SORT_ORDERING_H

#include "cpu/sort/radix/ranks.h"

typedef struct ordering {
  struct work *work;
  const function *less;
  const impel_order_loops *loops;
  const key_layout *layout; // of a struct in the built-in order
  size_t size;              // of an item in the arrays
  bool swapped, by_handle;
} ordering;

typedef struct items {
  const char *data;
  size_t count;
} items;

// `layout` is room that lives as long as the ordering.
ordering ordering_of(struct work *work, const function *less, key_layout *layout);

// The same order on handles of the elements.
static inline ordering ordering_by_handle(ordering order) {
  order.size = sizeof(impel_handle);
  order.by_handle = true;
  return order;
}

bool ordering_before(const ordering *order, const void *a, const void *b);

// Writes a stable merge. After a fault `out` is partly written.
void ordering_merge(const ordering *order, char *out, items first, items second);

// Writes the elements that the IMPEL_KEEP bits name, and returns their number. `out` has room for both inputs.
size_t ordering_match(const ordering *order, char *out, items first, items second, unsigned keep);

// Sorts stably with the help of `spare`, which is as large. Returns the array that holds the result, null on a fault.
char *ordering_sort(const ordering *order, char *data, char *spare, size_t count);

// Moves positions[i] on by `step` if sorted[positions[i]] lies before the lower, or the upper, bound of queries[i].
void ordering_probe(const ordering *order, int64_t *positions, int64_t step, const char *sorted, items queries,
                    bool upper);

// positions[i] = the lower or upper bound of queries[i]. It is within `sorted` even after a fault.
void ordering_search(const ordering *order, int64_t *positions, items sorted, items queries, bool upper);

// The same, where each query searches the `sorted.count` elements from its present position on.
void ordering_search_on(const ordering *order, int64_t *positions, items sorted, items queries, bool upper);

#endif
