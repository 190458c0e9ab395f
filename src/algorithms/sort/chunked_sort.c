// The sort of a chunked call. Each chunk is sorted into a run, and the last element of every block of a run is a
// sample. The order of the samples bounds, in each run, the elements that can end up in a given chunk. Those are
// gathered, run after run, and sorted again, which keeps equal elements in order. The middle of the result is that
// chunk.
#include "algorithms/sort/sort.h"

#include "exec/chunked/chunks.h"

#include <stdatomic.h>

enum {
  KEYS,
  VALUES,
  COLUMNS,
  BLOCKS_FOR_A_CHUNK = 32, // in each run; a chunk gathers about two blocks too many from each
  SHORTEST_BLOCK = 2,      // so that there are fewer samples than elements
  SHORT_WINDOW_BYTES = 1 << 20,
};

typedef struct sorted_run {
  view *columns[COLUMNS];
  int64_t first_sample;
} sorted_run;

// A place in the order of the samples, and how many of each run lie before it.
typedef struct cursor {
  int64_t position;
  int64_t *blocks;
} cursor;

typedef struct chunked_sort {
  view *columns[COLUMNS];
  int column_count;
  const function *less;
  cutting cuts;
  sorted_run *runs;
  int64_t block_length;
  view *samples[COLUMNS]; // keys, and the int32_t number of each one's run
  cursor low, high;
  atomic_bool has_written;
} chunked_sort;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static view *scratch_on(call *c, impel_place place, const impel_type *type, int64_t length) {
  const impel_place own = c->place;
  c->place = place;
  view *made = view_scratch(c, type, length);
  c->place = own;
  return made;
}

// The order, once its spans are on the chunk's device.
static const function *start_sorting(chunk *self, const chunked_sort *sort) {
  const function *less = chunk_function(self, sort->less);
  chunk_start(self);
  return less;
}

static void sort_into_run(chunk *self, void *context) {
  const chunked_sort *sort = context;
  call *c = &self->call;
  const function *less = start_sorting(self, sort);
  const sorted_run *run = &sort->runs[self->index];
  const int64_t length = self->share.end - self->share.begin, block = sort->block_length;
  const bool run_is_here = sort->cuts.follows_shards;
  view *here[COLUMNS] = {NULL};
  for (int k = 0; k < sort->column_count; k++) {
    here[k] = run_is_here ? run->columns[k] : view_scratch(c, sort->columns[k]->type, length);
    chunk_load(self, here[k], sort->columns[k], self->share.begin);
  }
  sort_rows(c, (rows){here[KEYS], here[VALUES]}, NULL, less, NO_WORKSPACE);
  for (int k = 0; k < sort->column_count && !run_is_here; k++) chunk_store(self, run->columns[k], 0, here[k]);

  if (length < block || sort->cuts.count == 1) return;
  view *samples = view_slice(c, here[KEYS], block - 1, block - 1 + length / block);
  samples->step *= block;
  chunk_store(self, sort->samples[KEYS], run->first_sample, samples);
}

// An inconsistent order may leave any numbers among the samples.
static void advance(const chunked_sort *sort, cursor *at, int64_t position) {
  const view *owners = sort->samples[VALUES];
  for (; at->position < smaller(position, owners->length); at->position++) {
    const int32_t run = ((const int32_t *)(const void *)owners->data)[at->position];
    if (run >= 0 && run < sort->cuts.count) at->blocks[run]++;
  }
}

// The blocks of the first t samples hold t * block elements, and no element of theirs is preceded by more than
// (t + runs) * block. So what lies before each window ends up before the chunk, and what lies behind it, behind.
static void choose_windows(chunked_sort *sort, share own, share *windows) {
  const int64_t block = sort->block_length;
  advance(sort, &sort->low, own.begin / block - sort->cuts.count);
  advance(sort, &sort->high, (own.end - 1) / block + 1);
  for (int64_t run = 0; run < sort->cuts.count; run++) {
    const int64_t length = sort->runs[run].columns[KEYS]->length;
    windows[run] = (share){.begin = smaller(sort->low.blocks[run] * block, length),
                           .end = smaller((sort->high.blocks[run] + 1) * block, length)};
  }
}

// Short windows on the host are joined there, since each transfer has a fixed cost.
static view *gather_windows(chunk *self, const chunked_sort *sort, const share *windows, int64_t total, int column) {
  call *c = &self->call;
  const impel_type *type = sort->columns[column]->type;
  const bool are_short =
      !sort->cuts.follows_shards && (size_t)(total / sort->cuts.count) * type->size < SHORT_WINDOW_BYTES;
  view *gathered = view_scratch(c, type, total),
       *joined = are_short ? scratch_on(c, impel_host(), type, total) : gathered;
  for (int64_t run = 0, filled = 0; run < sort->cuts.count; run++) {
    const int64_t length = windows[run].end - windows[run].begin;
    chunk_load(self, view_slice(c, joined, filled, filled + length), sort->runs[run].columns[column],
               windows[run].begin);
    filled += length;
  }
  if (are_short) chunk_load(self, gathered, joined, 0);
  return gathered;
}

static void finish_chunk(chunk *self, void *context) {
  chunked_sort *sort = context;
  call *c = &self->call;
  const function *less = start_sorting(self, sort);
  share *windows = call_memory(c, (size_t)sort->cuts.count * sizeof *windows);
  if (!chunk_take_turn(self)) return;
  choose_windows(sort, self->share, windows);
  chunk_pass_turn(self);

  int64_t skipped = 0, total = 0;
  for (int64_t run = 0; run < sort->cuts.count; run++) {
    skipped += windows[run].begin;
    total += windows[run].end - windows[run].begin;
  }
  view *here[COLUMNS] = {NULL};
  for (int k = 0; k < sort->column_count; k++) here[k] = gather_windows(self, sort, windows, total, k);
  sort_rows(c, (rows){here[KEYS], here[VALUES]}, NULL, less, NO_WORKSPACE);
  if (!call_is_ok(c)) return;

  sort->has_written = true;
  const int64_t begin = smaller(self->share.begin - skipped, total), end = smaller(self->share.end - skipped, total);
  for (int k = 0; k < sort->column_count; k++)
    chunk_store(self, sort->columns[k], self->share.begin, view_slice(c, here[k], begin, end));
}

static void put_run_back(chunk *self, void *context) {
  chunked_sort *sort = context;
  sort->has_written = true;
  for (int k = 0; k < sort->column_count; k++)
    chunk_store(self, sort->columns[k], self->share.begin, sort->runs[self->index].columns[k]);
}

// A chunk may gather half as much again as it holds.
static void choose_block_length(call *c, chunked_sort *sort) {
  const cutting *cuts = &sort->cuts;
  const int64_t room = cuts->plan->longest_length, run_count = cuts->count;
  sort->block_length = larger(cuts->length / run_count / run_count / BLOCKS_FOR_A_CHUNK, SHORTEST_BLOCK);
  const int64_t surplus = 2 * (run_count + 1) * sort->block_length;
  if (!cuts->follows_shards && run_count > 1 && cuts->chunk_length + surplus > room + room / 2)
    REFUSE(c, MEMORY,
           "%s has room to sort %lld elements at a time, and that is too few to stream %lld. Free some ranges, raise "
           "the limit, or sort on the host.",
           impel_place_name(c->place), (long long)room, (long long)cuts->length);
}

// The runs of shards stay on their devices, and those of streamed data wait on the host.
static bool make_room(call *c, chunked_sort *sort) {
  const int64_t run_count = sort->cuts.count;
  sort->runs = call_is_ok(c) ? call_memory(c, (size_t)run_count * sizeof *sort->runs) : NULL;
  int64_t *blocks = sort->runs ? call_memory(c, 2 * (size_t)run_count * sizeof *blocks) : NULL;
  if (!blocks) return false;
  sort->low.blocks = blocks;
  sort->high.blocks = blocks + run_count;

  int64_t sample_count = 0;
  for (int64_t run = 0; run < run_count; run++) {
    const share own = share_at(&sort->cuts, run);
    const impel_place place = sort->cuts.follows_shards ? impel_device(own.device) : impel_host();
    sort->low.blocks[run] = sort->high.blocks[run] = 0;
    sort->runs[run].first_sample = sample_count;
    for (int k = 0; k < sort->column_count; k++)
      sort->runs[run].columns[k] = scratch_on(c, place, sort->columns[k]->type, own.end - own.begin);
    if (run_count > 1) sample_count += (own.end - own.begin) / sort->block_length;
  }
  sort->samples[KEYS] = scratch_on(c, impel_host(), sort->columns[KEYS]->type, sample_count);
  sort->samples[VALUES] = scratch_on(c, impel_host(), type_of_kind(IMPEL_KIND_INT32), sample_count);
  if (!call_is_ok(c)) return false;

  int32_t *owners = (int32_t *)(void *)sort->samples[VALUES]->data;
  for (int64_t run = run_count - 1; run >= 0; run--)
    while (sample_count > sort->runs[run].first_sample) owners[--sample_count] = (int32_t)run;
  return true;
}

static bool run_step(call *c, chunked_sort *sort, chunk_task *task) {
  return call_has_no_fault(c, run_chunks(c, &sort->cuts, task, sort));
}

static bool sort_samples(call *c, const chunked_sort *outer);

static bool sort_columns(call *c, chunked_sort *sort) {
  const view *keys = sort->columns[KEYS];
  if (keys->length <= 1) return call_is_ok(c);
  sort->column_count = sort->columns[VALUES] ? COLUMNS : 1;
  cut_job(&sort->cuts, c, keys->length, c->chunking.plan->longest_length, (const view *const *)sort->columns, COLUMNS);
  choose_block_length(c, sort);
  if (!make_room(c, sort) || !run_step(c, sort, sort_into_run)) return false;
  if (sort->cuts.count == 1) return run_step(c, sort, put_run_back);
  return sort_samples(c, sort) && run_step(c, sort, finish_chunk);
}

// They are few enough for one device, though they too may have to stream through it.
static bool sort_samples(call *c, const chunked_sort *outer) {
  chunk_plan on_one_device = *outer->cuts.plan;
  on_one_device.device_count = 1;
  c->chunking.plan = &on_one_device;
  sort_columns(c, &(chunked_sort){.columns = {outer->samples[KEYS], outer->samples[VALUES]}, .less = outer->less});
  c->chunking.plan = outer->cuts.plan;
  return call_is_ok(c);
}

// Finished chunks have written over elements that only the runs still hold.
static void rescue_elements(call *c, chunked_sort *sort) {
  const failure first = c->why;
  c->why.status = IMPEL_OK;
  c->work.fault.kind = FAULT_NONE;
  const bool are_rescued = run_step(c, sort, put_run_back);
  c->why = first;
  failure_add(&c->why, are_rescued ? " No element is lost, but their order has changed." : " Elements may be lost.");
}

void sort_chunked(call *c, rows home, const function *less) {
  chunked_sort sort = {.columns = {home.keys, home.values}, .less = less};
  if (!sort_columns(c, &sort) && sort.has_written) rescue_elements(c, &sort);
  c->chunking.has_run_chunks = false; // a failure has said all there is to say about them
}
