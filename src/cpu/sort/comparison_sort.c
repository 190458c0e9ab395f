// Sorts by comparisons alone: pieces by merging, and longer stretches by splitters drawn from a sample.
#include "cpu/sort/sorter.h"

#include "cpu/runtime/faults.h"

#include <string.h>

enum { COMPARED_TILE = 256 };

static impel_handle handle_at(const sorter *sort, int64_t position, size_t origin) {
  const char *key = key_at(sort, position);
  return (impel_handle){sort->table ? sort->table->data + *(const int64_t *)key * sort->table->step : key, origin};
}

static void make_handles(const sorter *sort, impel_handle *handles, int64_t begin, size_t count) {
  for (size_t i = 0; i < count; i++) handles[i] = handle_at(sort, begin + (int64_t)i, i);
}

// The keys in the form that sort->order takes: themselves, or handles of their elements in the table.
static items comparable_keys(const sorter *sort, int64_t begin, size_t count, impel_handle *handles) {
  if (!sort->table) return (items){key_at(sort, begin), count};
  make_handles(sort, handles, begin, count);
  return (items){(const char *)handles, count};
}

static const impel_handle *sort_handles(const sorter *sort, impel_handle *handles, void *spare, size_t count) {
  const ordering order = ordering_by_handle(sort->order);
  return (const impel_handle *)ordering_sort(&order, (char *)handles, spare, count);
}

static void sort_piece(const sorter *sort, const worker *self, stretch piece) {
  if (piece.count < 2) return;
  const size_t count = (size_t)piece.count;
  void *front = worker_buffer(self, sort->front), *back = worker_buffer(self, sort->back);
  if (!needs_handles(sort)) {
    char *keys = key_at(sort, piece.begin);
    if (ordering_sort(&sort->order, keys, back, count) == back) memcpy(keys, back, count * sort->order.size);
    return;
  }
  make_handles(sort, front, piece.begin, count);
  const impel_handle *sorted = sort_handles(sort, front, back, count);
  if (!sorted) return;
  for (size_t i = 0; i < count; i++) { // memcpy, since this may overwrite the handles
    const uint32_t origin = (uint32_t)sorted[i].origin;
    memcpy((uint32_t *)front + i, &origin, sizeof origin);
  }
  permute_piece(sort, piece, front, UINT32_MAX, back);
}

static void sort_batch(const sorter *sort, const worker *self, const int64_t *offsets, int segment_count) {
  for (int s = 0; s < segment_count; s++)
    sort_piece(sort, self, (stretch){.begin = offsets[s], .count = offsets[s + 1] - offsets[s]});
}

// How many of `count` items in `a` go before their fellow in `b`.
static size_t count_before(const sorter *sort, const char *a, const char *b, size_t count) {
  int64_t positions[COMPARED_TILE];
  size_t moved = 0;
  for (size_t i = 0; i < count; i++) positions[i] = (int64_t)i;
  ordering_probe(&sort->order, positions, 1, a, (items){b, count}, false);
  for (size_t i = 0; i < count; i++) moved += (size_t)positions[i] - i;
  return moved;
}

static unsigned survey(const sorter *sort, stretch keys) {
  unsigned seen = 0;
  for (int64_t done = 0; done < keys.count; done += COMPARED_TILE) {
    impel_handle handles[COMPARED_TILE + 1];
    const size_t count = (size_t)smaller(COMPARED_TILE, keys.count - done);
    const char *these = comparable_keys(sort, keys.begin + done, count + 1, handles).data;
    const char *next = these + sort->order.size;
    const size_t rises = count_before(sort, these, next, count), falls = count_before(sort, next, these, count);
    seen |= (rises ? SEEN_RISE : 0) | (falls ? SEEN_FALL : 0) | (rises + falls < count ? SEEN_TIE : 0);
  }
  return seen;
}

// Takes evenly spaced splitters, and only one of equals. Returns whether there were equals.
static bool pick_splitters(const sorter *sort, plan *cuts, const impel_handle *sorted, size_t count, size_t buckets) {
  const ordering order = ordering_by_handle(sort->order);
  const impel_handle *last = NULL;
  bool has_equals = false;
  cuts->splitter_count = 0;
  for (size_t bucket = 1; bucket < buckets; bucket++) {
    const impel_handle *next = &sorted[bucket * count / buckets];
    if (last && !ordering_before(&order, last, next)) {
      has_equals = true;
      continue;
    }
    memcpy((char *)cuts->table + cuts->splitter_count++ * sort->order.size,
           sort->table ? (const void *)next : next->element, sort->order.size);
    last = next;
  }
  return has_equals;
}

// If keys repeat often, those that equal a splitter get a bucket of their own. Otherwise no partition would part them
// from the rest.
static void make_plan(const sorter *sort, const worker *self, plan *cuts, int part, size_t sample_count, int wanted) {
  (void)part;
  int64_t *positions = worker_buffer(self, sort->front);
  impel_handle *samples = worker_buffer(self, sort->back);
  for (size_t i = 0; i < sample_count; i++) samples[i] = handle_at(sort, positions[i], i);
  const impel_handle *sorted = sort_handles(sort, samples, positions, sample_count);
  cuts->splitter_count = 0;
  cuts->pairs_buckets = sorted && pick_splitters(sort, cuts, sorted, sample_count, (size_t)wanted);
  if (cuts->pairs_buckets && cuts->splitter_count >= (size_t)wanted / 2)
    pick_splitters(sort, cuts, sorted, sample_count, (size_t)wanted / 2);
  cuts->bucket_count = (int)(cuts->splitter_count << cuts->pairs_buckets) + 1;
}

static void classify(const sorter *sort, const plan *cuts, stretch keys, uint16_t *buckets) {
  const items splitters = {cuts->table, cuts->splitter_count};
  impel_handle handles[CLASSIFIED_LENGTH];
  int64_t lower[CLASSIFIED_LENGTH], upper[CLASSIFIED_LENGTH];
  const size_t count = (size_t)keys.count;
  const items queries = comparable_keys(sort, keys.begin, count, handles);
  ordering_search(&sort->order, lower, splitters, queries, false);
  if (cuts->pairs_buckets) { // the splitters differ, so the upper bound is at most one further
    for (size_t i = 0; i < count; i++) upper[i] = smaller(lower[i], (int64_t)splitters.count - 1);
    ordering_probe(&sort->order, upper, 1, splitters.data, queries, true);
    for (size_t i = 0; i < count; i++) lower[i] += upper[i];
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) buckets[i] = (uint16_t)lower[i];
}

const sort_method comparison_method = {sort_piece, sort_batch, survey, make_plan, classify};
