// The sort engine: it sizes the buffers, sorts the short segments as pieces, and leaves the long ones to the backlog.
#include "cpu/engines/engines.h"

#include "cpu/sort/backlog.h"
#include "cpu/sort/nearly_sorted.h"
#include "cpu/sort/radix/counting_sort.h"
#include "cpu/sort/vector/team_split.h"
#include "cpu/sort/vector/words.h"

enum {
  ELEMENT_COST = 32,       // sorting one element, in bytes of streaming
  BUFFER_PERCENT = 5,      // of the data, for the buffers of all workers
  SURELY_A_PIECE = 2048,   // spares short sorts the divisions
  LONGEST_BATCHED = 48,    // a longer segment is sorted as fast on its own
  MOST_CAPACITY = 1 << 19, // a position and a digit must fit in a word
  SEGMENT_GROUPS = 1024,   // that are measured to bound the longest segment
  RADIX_PIECE_BYTES = 16 << 10,
  COMPARED_PIECE_BYTES = 64 << 10,
  CLAIM_WEIGHT = 8192, // elements and segments together
};

typedef struct sort_run {
  sorter sort;
  backlog *longer; // null if every segment is a piece
  const int64_t *offsets;
  int64_t segment_count;
  _Atomic int64_t next_claim;
} sort_run;

// Empty segments take time too.
static int64_t weight_before(const sort_run *run, int64_t segment) {
  return run->offsets[segment] - run->offsets[0] + segment;
}

static int64_t first_segment_from(const sort_run *run, int64_t low, int64_t weight) {
  for (int64_t high = smaller(run->segment_count, low + weight - weight_before(run, low)); low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (weight_before(run, middle) < weight)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void sort_segment(const sort_run *run, const worker *self, const int64_t *offsets) {
  const stretch keys = {.begin = offsets[0], .count = offsets[1] - offsets[0]};
  if (keys.count > run->sort.capacity)
    backlog_add(run->longer, keys);
  else
    method_for(&run->sort, 0)->sort_piece(&run->sort, self, keys);
}

static void sort_segments(const sort_run *run, const worker *self, interval segments) {
  for (const int64_t *offsets = run->offsets + segments.begin, *end = run->offsets + segments.end; offsets < end;) {
    int batch = 0;
    while (offsets + batch < end && offsets[batch + 1] - offsets[batch] <= LONGEST_BATCHED &&
           offsets[batch + 1] - offsets[0] <= BATCH_LENGTH)
      batch++;
    if (batch > 1)
      method_for(&run->sort, 0)->sort_batch(&run->sort, self, offsets, batch);
    else
      sort_segment(run, self, offsets);
    offsets += larger(batch, 1);
  }
}

static void sort_task(worker *self, void *context) {
  sort_run *run = context;
  if (run->segment_count == 1 && self->index == 0) sort_segment(run, self, run->offsets);
  for (interval segments = {0, 0}; run->segment_count > 1 && segments.end < run->segment_count;) {
    const int64_t weight = worker_claim(self, &run->next_claim) * CLAIM_WEIGHT;
    segments.begin = first_segment_from(run, segments.end, weight);
    segments.end = first_segment_from(run, segments.begin, weight + CLAIM_WEIGHT);
    sort_segments(run, self, segments);
  }
  if (run->longer) backlog_sort(run->longer, self);
}

// A length that no segment passes, found without reading every offset.
static int64_t bound_segments(const sort_run *run) {
  const int64_t group = run->segment_count / SEGMENT_GROUPS + 1;
  int64_t longest = 0;
  for (int64_t first = 0; first < run->segment_count; first += group)
    longest = larger(longest, run->offsets[smaller(first + group, run->segment_count)] - run->offsets[first]);
  return longest;
}

// The longest piece that the workers' buffers may hold.
static int64_t capacity_for(const sorter *sort, int64_t length, int workers) {
  const int64_t data_bytes = length * (int64_t)row_bytes(sort);
  const int64_t bytes = larger(2 * (int64_t)LEAST_BUFFER_BYTES, data_bytes / 100 * BUFFER_PERCENT / workers);
  const int64_t beside_front = (bytes - LEAST_BUFFER_BYTES) / (int64_t)sort->back_bytes;
  const int64_t capacity =
      smaller(smaller(MOST_CAPACITY, beside_front), bytes / (int64_t)(sort->front_bytes + sort->back_bytes));
  // Padding must fit too.
  return words_room((size_t)capacity) > (size_t)capacity ? power_of_two_in(capacity) : capacity;
}

static column column_of(const view *range) { return range ? (column){range->data, range->type->size} : (column){0}; }

static void describe_keys(sorter *sort, struct work *work, const sort_job *job) {
  sort->columns[0] = column_of(job->keys);
  sort->columns[1] = column_of(job->values);
  sort->spares[0] = job->spares[0];
  sort->spares[1] = job->spares[1];
  sort->column_count = job->values ? 2 : 1;
  sort->table = job->table;
  key_layout_of(&sort->layout, job->less, job->table);
  const bool compares = !sort->layout.is_whole;
  if (compares) sort->order = ordering_of(work, job->less, &sort->element_layout);
  if (compares && job->table) sort->order = ordering_by_handle(sort->order);

  const impel_type *type = job->less->parameters[0];
  sort->part_count = sort->layout.count + compares;
  sort->is_users_order = job->less->kind == FUNCTION_USER;
  sort->keys_are_numbers = !compares && !job->values && !job->table && type_is_number(type) && sort->layout.count == 1;
  sort->keys_are_ranks = sort->keys_are_numbers && type_is_integer(type);
  sort->split = sort->keys_are_numbers && type->size == sizeof(uint32_t) ? best_splitter() : NULL;

  const bool has_ranks = sort->layout.count > 0;
  sort->front_bytes = compares && needs_handles(sort) ? sizeof(impel_handle) : has_ranks ? sizeof(uint32_t) : 0;
  sort->back_bytes = (size_t)larger((int64_t)sort->front_bytes, (int64_t)widest_column(sort));
  sort->best_piece_bytes = has_ranks ? RADIX_PIECE_BYTES : COMPARED_PIECE_BYTES;
}

static attempt_outcome try_special_sorts(const sorter *sort, team crew, int64_t length) {
  sort_attempt *const attempts[] = {try_counting_sort, try_nearly_sorted, try_team_split};
  attempt_outcome outcome = KEYS_UNSUITED;
  for (size_t k = 0; k < sizeof attempts / sizeof *attempts && outcome == KEYS_UNSUITED; k++)
    outcome = attempts[k](sort, crew, length);
  return outcome;
}

__attribute__((noinline)) static bool sort_by_team(struct work *work, const sort_job *job) {
  const int64_t whole[] = {0, job->keys->length};
  sort_run run; // not cleared, since the layout is large and a small sort is short
  run.offsets = job->offsets ? (const int64_t *)job->offsets->data : whole;
  run.segment_count = job->offsets ? job->offsets->length - 1 : 1;
  run.longer = NULL;
  atomic_init(&run.next_claim, 0);
  const int64_t longest = job->offsets ? bound_segments(&run) : whole[1];
  if (longest < 2) return true;

  sorter *sort = &run.sort;
  describe_keys(sort, work, job);

  const int64_t length = run.offsets[run.segment_count] - run.offsets[0];
  team crew = team_for(work, length, ELEMENT_COST);
  sort->capacity = longest <= SURELY_A_PIECE ? longest : smaller(longest, capacity_for(sort, length, crew.size));
  const bool has_longer = longest > sort->capacity;
  if (!has_longer && run.segment_count == 1) crew.size = 1;
  const size_t room = words_room((size_t)larger(sort->capacity, job->offsets ? smaller(length, BATCH_LENGTH) : 0));
  const int64_t least_bytes = has_longer ? LEAST_BUFFER_BYTES : 0;
  sort->front = team_reserve(&crew, (size_t)larger(least_bytes, (int64_t)(room * sort->front_bytes)));
  sort->back = team_reserve(&crew, (size_t)larger(least_bytes, (int64_t)(room * sort->back_bytes)));

  if (has_longer) {
    const attempt_outcome outcome = job->offsets ? KEYS_UNSUITED : try_special_sorts(sort, crew, length);
    if (outcome != KEYS_UNSUITED) return outcome == KEYS_SORTED;
    run.longer = backlog_make(sort, length, longest, crew.size, work->why);
    if (!run.longer) return false;
  }
  const bool ran = team_run(&crew, sort_task, &run);
  if (run.longer) backlog_free(run.longer);
  return ran;
}

// A few numbers need no team and no plan.
bool cpu_sort(struct work *work, const sort_job *job) {
  const view *keys = job->keys;
  key_layout layout;
  if (keys->length > FEW_KEYS || job->offsets || job->table) return sort_by_team(work, job);
  key_layout_of(&layout, job->less, NULL);
  if (layout.count != 1 || !layout.is_whole) return sort_by_team(work, job);
  uint32_t origins[FEW_KEYS];
  _Alignas(CACHE_LINE) char spare[FEW_KEYS * MAX_SORTED_BYTES];
  ranks_order_few(layout.parts, keys->data, (size_t)keys->length, origins);
  column_permute(column_of(keys), (size_t)keys->length, origins, UINT32_MAX, spare);
  if (job->values) column_permute(column_of(job->values), (size_t)keys->length, origins, UINT32_MAX, spare);
  return true;
}
