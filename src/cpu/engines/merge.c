// Merges and set operations. Binary searches cut both inputs into blocks that can be worked on apart.
#include "cpu/engines/engines.h"

#include "cpu/runtime/chain.h"
#include "cpu/runtime/faults.h"
#include "cpu/sort/ordering.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

enum {
  BUFFERED_BLOCK_BYTES = 128 << 10,
  LARGEST_BLOCK_BYTES = 2 << 20, // where nothing passes through a buffer
  BLOCKS_FOR_A_WORKER = 8,
  STEP_COST = 24, // one comparison, in bytes of streaming
};

// How many elements of each input lie before a cut.
typedef struct cut {
  int64_t first, second;
} cut;

typedef struct block_cuts {
  cut begin, end;
} block_cuts;

// What a worker knows about its latest block of a set operation.
typedef struct matched_block {
  _Alignas(CACHE_LINE) cut end;
  int64_t count, position;
} matched_block;

typedef struct merger {
  const merge_job *job;
  ordering order;
  unsigned keep;
  int64_t length, block_length; // in elements of both inputs together
  buffer first, second, out;    // blocks
  buffer left, right;           // single elements
  _Atomic int64_t next_block;
  shared_buffer matched; // one for each worker
  int64_t *kept;         // by the blocks that are linked
} merger;

static items read_items(const worker *self, const view *in, int64_t begin, int64_t end, buffer spare) {
  if (begin == end) return (items){NULL, 0};
  tile at = tile_of(self, begin, (size_t)(end - begin));
  return (items){tile_read(&at, in, worker_buffer(self, spare)), at.count};
}

static const char *read_one(const worker *self, const view *in, int64_t position, buffer spare) {
  return read_items(self, in, position, position + 1, spare).data;
}

static bool second_leads(const merger *merge, const worker *self, cut at) {
  return ordering_before(&merge->order, read_one(self, merge->job->second, at.second, merge->right),
                         read_one(self, merge->job->first, at.first, merge->left));
}

// The cut behind the first `total` elements of the merge. Even in unsorted input it does not lie before `earlier`.
static cut cut_behind(const merger *merge, const worker *self, cut earlier, int64_t total) {
  int64_t low = larger(earlier.first, total - merge->job->second->length);
  int64_t high = smaller(total - earlier.second, merge->job->first->length);
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (second_leads(merge, self, (cut){middle, total - middle - 1}))
      high = middle;
    else
      low = middle + 1;
  }
  return (cut){low, total - low};
}

// How many of the `limit` elements next to `position`, in `direction`, equal `value`. The time goes with the answer.
static int64_t count_equal(const merger *merge, const worker *self, const view *in, int64_t position, int direction,
                           int64_t limit, const char *value) {
  int64_t low = 0, high = limit;
  while (low < high) {
    const int64_t tried = low + smaller(low, (high - low) / 2);
    const char *element = read_one(self, in, direction < 0 ? position - 1 - tried : position + tried, merge->right);
    if (ordering_before(&merge->order, direction < 0 ? element : value, direction < 0 ? value : element))
      high = tried;
    else
      low = tried + 1;
  }
  return low;
}

// Set operations pair the k-th of equal elements in one input with the k-th in the other. This moves a cut within
// such a run so that it parts no pair, and leaves at most one element fewer before it.
static cut keep_pairs_together(const merger *merge, const worker *self, cut at) {
  const view *first = merge->job->first, *second = merge->job->second;
  const bool first_is_over = at.first == first->length, second_is_over = at.second == second->length;
  if ((first_is_over && second_is_over) || at.first + at.second == 0) return at;
  const char *next = first_is_over || (!second_is_over && second_leads(merge, self, at))
                         ? read_one(self, second, at.second, merge->left)
                         : read_one(self, first, at.first, merge->left);

  const cut passed = {count_equal(merge, self, first, at.first, -1, at.first, next),
                      count_equal(merge, self, second, at.second, -1, at.second, next)};
  const cut start = {at.first - passed.first, at.second - passed.second};
  const int64_t taken = passed.first + passed.second, pairs = taken / 2;
  const cut held = {
      count_equal(merge, self, first, start.first, 1, smaller(taken, first->length - start.first), next),
      count_equal(merge, self, second, start.second, 1, smaller(taken, second->length - start.second), next)};
  if (held.first < pairs)
    return (cut){start.first + held.first, start.second + smaller(taken - held.first, held.second)};
  if (held.second < pairs)
    return (cut){start.first + smaller(taken - held.second, held.first), start.second + held.second};
  return (cut){start.first + pairs, start.second + pairs};
}

// The cuts around a block, which lies behind `earlier`.
static block_cuts cut_block(const merger *merge, const worker *self, cut earlier, int64_t block) {
  const interval merged = part_of(block, merge->block_length, merge->length);
  const cut begin = cut_behind(merge, self, earlier, merged.begin);
  return (block_cuts){begin, cut_behind(merge, self, begin, merged.end)};
}

static void merge_task(worker *self, void *context) {
  merger *merge = context;
  const merge_job *job = merge->job;
  block_cuts cuts = {{0, 0}, {0, 0}};
  for (int64_t block; (block = worker_claim(self, &merge->next_block)) * merge->block_length < merge->length;) {
    cuts = cut_block(merge, self, cuts.end, block);
    const items first = read_items(self, job->first, cuts.begin.first, cuts.end.first, merge->first);
    const items second = read_items(self, job->second, cuts.begin.second, cuts.end.second, merge->second);
    const tile at = tile_of(self, block * merge->block_length, first.count + second.count);
    char *out = tile_target(&at, job->out, worker_buffer(self, merge->out));
    ordering_merge(&merge->order, out, first, second);
    if (has_faulted(self->work)) return;
    tile_write(&at, job->out, out);
  }
}

static matched_block *matched_by(const merger *merge, const worker *owner) {
  return (matched_block *)worker_shared(owner, merge->matched) + owner->index;
}

static void match_block(const worker *self, int64_t block, const void *context) {
  const merger *merge = context;
  matched_block *matched = matched_by(merge, self);
  const block_cuts cuts = cut_block(merge, self, matched->end, block);
  *matched = (matched_block){.end = cuts.end};

  const cut begin = keep_pairs_together(merge, self, cuts.begin), end = keep_pairs_together(merge, self, cuts.end);
  const cut lengths = {end.first - begin.first, end.second - begin.second};
  if (lengths.first < 0 || lengths.second < 0 || lengths.first + lengths.second > merge->block_length + 1)
    return; // an input is not sorted
  const items first = read_items(self, merge->job->first, begin.first, end.first, merge->first);
  const items second = read_items(self, merge->job->second, begin.second, end.second, merge->second);
  matched->count = (int64_t)ordering_match(&merge->order, worker_buffer(self, merge->out), first, second, merge->keep);
}

static void place_block(const worker *owner, int64_t block, const void *context) {
  (void)block;
  const merger *merge = context;
  matched_block *matched = matched_by(merge, owner);
  matched->position = *merge->kept;
  *merge->kept += matched->count;
}

static void write_block(const worker *self, int64_t block, const void *context) {
  (void)block;
  const merger *merge = context;
  const matched_block *matched = matched_by(merge, self);
  if (matched->count > 0)
    write_what_fits(self, merge->job->out, matched->position, matched->count, worker_buffer(self, merge->out));
}

static bool match_blocks(team *crew, merger *merge) {
  merge->matched = team_reserve_shared(crew, (size_t)crew->size * sizeof(matched_block));
  return chain_run(
      crew, &(chain){parts_needed(merge->length, merge->block_length), match_block, place_block, write_block, merge});
}

static const unsigned kept_by_rule[] = {
    [MERGE_UNION] = IMPEL_KEEP_FIRST | IMPEL_KEEP_SECOND | IMPEL_KEEP_PAIRED,
    [MERGE_INTERSECTION] = IMPEL_KEEP_PAIRED,
    [MERGE_DIFFERENCE] = IMPEL_KEEP_FIRST,
    [MERGE_SYMMETRIC_DIFFERENCE] = IMPEL_KEEP_FIRST | IMPEL_KEEP_SECOND,
};

LONG_WAY static bool merge_by_blocks(struct work *work, const merge_job *job) {
  const bool keeps_all = job->rule == MERGE_ALL;
  const int64_t total = job->first->length + job->second->length;
  int64_t count = keeps_all ? total : 0;
  key_layout layout;
  merger merge = {.job = job,
                  .kept = &count,
                  .order = ordering_of(work, job->less, &layout),
                  .keep = kept_by_rule[job->rule],
                  .length = keeps_all ? smaller(total, job->out->length) : total};
  const int64_t size = (int64_t)merge.order.size;

  team crew = team_for(work, merge.length, view_cost(job->first) + view_cost(job->out) + STEP_COST);
  const bool writes_in_place = keeps_all && view_is_contiguous(job->out);
  const bool is_buffered = !writes_in_place || !view_is_contiguous(job->first) || !view_is_contiguous(job->second);
  const int64_t share = crew.size == 1 ? merge.length : merge.length / crew.size / BLOCKS_FOR_A_WORKER;
  merge.block_length = larger(1, smaller(share, (is_buffered ? BUFFERED_BLOCK_BYTES : LARGEST_BLOCK_BYTES) / size));

  team_will_use(&crew, job->out);
  merge.first = team_reserve_spare(&crew, job->first, merge.block_length + 1);
  merge.second = team_reserve_spare(&crew, job->second, merge.block_length + 1);
  merge.out = team_reserve(&crew, writes_in_place ? 0 : (size_t)((merge.block_length + 1) * size));
  merge.left = team_reserve(&crew, is_buffered ? (size_t)size : 0);
  merge.right = team_reserve(&crew, is_buffered ? (size_t)size : 0);
  const bool ran = keeps_all ? team_run(&crew, merge_task, &merge) : match_blocks(&crew, &merge);
  if (ran && job->count) scalar_write(job->count, &count);
  return ran;
}

bool cpu_merge(struct work *work, const merge_job *job) {
  if (!view_is_short(job->first) || !view_is_short(job->second) || !is_short_output(job->out))
    return merge_by_blocks(work, job);
  key_layout layout;
  const ordering order = ordering_of(work, job->less, &layout);
  short_buffer spares[2], merged[2];
  const items first = {read_short_view(work, job->first, &spares[0]), (size_t)job->first->length};
  const items second = {read_short_view(work, job->second, &spares[1]), (size_t)job->second->length};
  size_t count = first.count + second.count;
  if (job->rule == MERGE_ALL)
    ordering_merge(&order, (char *)merged, first, second);
  else
    count = ordering_match(&order, (char *)merged, first, second, kept_by_rule[job->rule]);
  if (!has_faulted(work)) write_short_view(job->out, merged, count);
  if (job->count) scalar_write(job->count, &(int64_t){(int64_t)count});
  return true;
}
