#include "cpu/sort/ordering.h"

#include "cpu/runtime/faults.h"
#include "cpu/sort/builtin_orders.h"

#include <string.h>

// Runs of this length or more are tested for being in order already. On shorter ones the test is often mispredicted.
enum { TESTED_RUN = 64 };

// A search in more goes level by level through all its queries, which overlaps more cache misses.
enum { CACHED_BYTES = 128 << 10 };

ordering ordering_of(struct work *work, const function *less, key_layout *layout) {
  ordering order = {.work = work, .less = less, .size = less->parameters[0]->size};
  if (less->kind == FUNCTION_USER) {
    order.loops = less->user->declaration->loops->order;
    order.swapped = less->descending;
  } else {
    order.loops = builtin_order_loops(less, &order.swapped);
    if (!has_order_loops(less->parameters[0])) key_layout_of(layout, less, NULL);
    order.layout = layout;
  }
  return order;
}

static impel_order_tile tile_for(const ordering *order, void *out, items first, items second) {
  return (impel_order_tile){.swapped = order->swapped,
                            .by_handle = order->by_handle,
                            .out = out,
                            .first = first.data,
                            .first_count = first.count,
                            .second = second.data,
                            .second_count = second.count};
}

static bool run(const ordering *order, void (*loop)(void *tile), impel_order_tile *task) {
  if (order->less->kind == FUNCTION_USER) {
    task->captures = order->less->captures;
    return run_guarded(order->work, order->less, loop, task);
  }
  task->captures = order;
  loop(task);
  return true;
}

void ordering_probe(const ordering *order, int64_t *positions, int64_t step, const char *sorted, items queries,
                    bool upper) {
  impel_order_tile task = tile_for(order, positions, (items){.data = sorted}, queries);
  task.step = step;
  task.swapped ^= upper;
  task.negated = upper;
  run(order, order->loops->probe, &task);
}

bool ordering_before(const ordering *order, const void *a, const void *b) {
  int64_t position = 0;
  ordering_probe(order, &position, 1, a, (items){b, 1}, false);
  return position;
}

// How far a search steps when `candidates` positions remain. An exact half would put all the first probes of a large
// power of two into one cache set.
static int64_t search_step(int64_t candidates) { return candidates / 2 - candidates / 1024; }

void ordering_search_on(const ordering *order, int64_t *positions, items sorted, items queries, bool upper) {
  for (int64_t candidates = (int64_t)sorted.count + 1; candidates > 1;) {
    const int64_t step = search_step(candidates);
    ordering_probe(order, positions, step, sorted.data + (size_t)(step - 1) * order->size, queries, upper);
    candidates -= step;
  }
}

void ordering_search(const ordering *order, int64_t *positions, items sorted, items queries, bool upper) {
  if (!upper && queries.count >= IMPEL_SEARCHES && sorted.count * order->size <= CACHED_BYTES) {
    impel_order_tile task = tile_for(order, positions, sorted, queries);
    if (run(order, order->loops->search, &task)) return;
  }
  memset(positions, 0, queries.count * sizeof *positions);
  ordering_search_on(order, positions, sorted, queries, upper);
}

static char *append(const ordering *order, char *out, items from) {
  if (from.count) memcpy(out, from.data, from.count * order->size);
  return out + from.count * order->size;
}

static void merge_rounds(const ordering *order, char *out, items first, items second, size_t rounds) {
  impel_order_tile task = tile_for(order, out, first, second);
  task.rounds = rounds;
  run(order, order->loops->merge, &task);
}

static const char *last_of(const ordering *order, items from) { return from.data + (from.count - 1) * order->size; }

typedef enum run_order { RUNS_OVERLAP, FIRST_RUN_LEADS, SECOND_RUN_LEADS } run_order;

static run_order order_of_runs(const ordering *order, items first, items second) {
  if (!first.count || !second.count) return FIRST_RUN_LEADS;
  if (first.count < TESTED_RUN) return RUNS_OVERLAP;
  if (!ordering_before(order, second.data, last_of(order, first))) return FIRST_RUN_LEADS;
  return ordering_before(order, last_of(order, second), first.data) ? SECOND_RUN_LEADS : RUNS_OVERLAP;
}

void ordering_merge(const ordering *order, char *out, items first, items second) {
  switch (order_of_runs(order, first, second)) {
  case RUNS_OVERLAP: merge_rounds(order, out, first, second, 1); break;
  case FIRST_RUN_LEADS: append(order, append(order, out, first), second); break;
  case SECOND_RUN_LEADS: append(order, append(order, out, second), first); break;
  }
}

size_t ordering_match(const ordering *order, char *out, items first, items second, unsigned keep) {
  impel_order_tile task = tile_for(order, out, first, second);
  task.keep = keep;
  if (first.count && second.count && !run(order, order->loops->match, &task)) return 0;
  char *end = task.out;
  if (keep & IMPEL_KEEP_FIRST) end = append(order, end, (items){task.first, task.first_count});
  if (keep & IMPEL_KEEP_SECOND) end = append(order, end, (items){task.second, task.second_count});
  return (size_t)(end - out) / order->size;
}

// How many whole pairs of runs of `width` elements, from the front on, have to be merged element by element.
static size_t count_overlapping_pairs(const ordering *order, items rest, size_t width) {
  const size_t pairs = rest.count >> __builtin_ctzll(2 * width), bytes = width * order->size;
  if (width < TESTED_RUN) return pairs;
  size_t count = 0;
  for (const char *run = rest.data;
       count < pairs && order_of_runs(order, (items){run, width}, (items){run + bytes, width}) == RUNS_OVERLAP;
       run += 2 * bytes)
    count++;
  return count;
}

// Merges each pair of neighbouring runs of `width` elements.
static void merge_runs(const ordering *order, char *to, items rest, size_t width) {
  while (rest.count > 0) {
    const items first = {rest.data, rest.count < width ? rest.count : width};
    const items second = {rest.data + first.count * order->size,
                          rest.count - first.count < width ? rest.count - first.count : width};
    const size_t pairs = count_overlapping_pairs(order, rest, width);
    if (pairs > 0)
      merge_rounds(order, to, first, second, pairs);
    else
      ordering_merge(order, to, first, second);
    const size_t merged = pairs > 0 ? pairs * 2 * width : first.count + second.count;
    to += merged * order->size;
    rest = (items){rest.data + merged * order->size, rest.count - merged};
  }
}

char *ordering_sort(const ordering *order, char *data, char *spare, size_t count) {
  for (size_t width = 1; width < count; width *= 2) {
    merge_runs(order, spare, (items){data, count}, width);
    if (has_faulted(order->work)) return NULL;
    char *const merged = spare;
    spare = data;
    data = merged;
  }
  return data;
}
