// The sort of a chunked call, in three steps.
//
// 1. Each chunk is sorted into a run. The last key of every block of a run is a sample, and the samples are sorted too.
// 2. For each border between two chunks, it finds how many elements of each run go before it. The samples narrow that
//    down to a short window of each run, and a sort of those windows decides the rest.
// 3. Each chunk gathers what lies between its two borders, run after run, and sorts it. That keeps equal keys in order.
//
// The borders cut every run into disjoint parts, so no element is lost, whatever the order answers.
#include "algorithms/sort/sort.h"

#include "exec/chunked/chunks.h"

#include <stdatomic.h>
#include <string.h>

enum {
  KEYS,
  VALUES,
  COLUMNS,
  BLOCKS_FOR_A_CHUNK = 64, // in each run; the window of a border holds about two
  SHORTEST_BLOCK = 2,      // so that there are fewer samples than elements
  SHORT_WINDOW_BYTES = 1 << 20,
};

typedef struct sorted_run {
  view *columns[COLUMNS];
  int64_t first_sample;
} sorted_run;

typedef struct chunked_sort {
  view *columns[COLUMNS];
  int column_count;
  int first_written; // of the columns
  const function *less;
  cutting cuts;
  sorted_run *runs;
  int64_t block_length;
  view *samples[COLUMNS]; // keys, and the int32_t number of each one's run
  int64_t *borders;       // a row for the start of each chunk and one for the end, with a position in each run
  int64_t *window_ends;   // likewise. Until a border is found, it is where its windows begin
  atomic_bool has_written;
} chunked_sort;

#define OWNER_TYPE type_of_kind(IMPEL_KIND_INT32)

static int32_t *owners_in(const view *on_host) { return (int32_t *)(void *)on_host->data; }
static int64_t *row_of(const chunked_sort *sort, int64_t *table, int64_t index) {
  return table + index * sort->cuts.count;
}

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
  sort_rows(c, &(sorting){{here[KEYS], here[VALUES]}, .less = less}, NO_WORKSPACE);
  for (int k = 0; k < sort->column_count && !run_is_here; k++) chunk_store(self, run->columns[k], 0, here[k]);

  if (length < block || sort->cuts.count == 1) return;
  view *samples = view_slice(c, here[KEYS], block - 1, block - 1 + length / block);
  samples->step *= block;
  chunk_store(self, sort->samples[KEYS], run->first_sample, samples);
}

// Moves each run's position on by a block for each of its samples among those from `*next` up to `end`.
static void advance(const chunked_sort *sort, int64_t *positions, int64_t *next, int64_t end) {
  memcpy(positions, positions - sort->cuts.count, (size_t)sort->cuts.count * sizeof *positions);
  for (; *next < smaller(end, sort->samples[VALUES]->length); ++*next) {
    const int32_t run = owners_in(sort->samples[VALUES])[*next];
    positions[run] = smaller(positions[run] + sort->block_length, sort->runs[run].columns[KEYS]->length);
  }
}

// The blocks of the first t samples hold t * block elements, and at most (t + runs) * block go before any of those.
// So what lies before each window goes before the border, and what lies behind it goes behind.
static void choose_windows(const chunked_sort *sort) {
  const int64_t block = sort->block_length, count = sort->cuts.count;
  for (int64_t run = 0; run < count; run++) {
    const int64_t length = sort->runs[run].columns[KEYS]->length;
    sort->borders[run] = 0;
    sort->window_ends[run] = smaller(block, length);
    row_of(sort, sort->borders, count)[run] = length;
  }
  for (int64_t index = 1, low = 0, high = 0; index < count; index++) {
    const int64_t border = share_at(&sort->cuts, index).begin;
    advance(sort, row_of(sort, sort->borders, index), &low, border / block - count);
    advance(sort, row_of(sort, sort->window_ends, index), &high, (border - 1) / block + 1);
  }
}

static int64_t sum_over_runs(const chunked_sort *sort, const int64_t *positions) {
  int64_t sum = 0;
  for (int64_t run = 0; run < sort->cuts.count; run++) sum += positions[run];
  return sum;
}

// Short windows on the host are joined there, since each transfer has a fixed cost.
static view *gather_windows(chunk *self, const chunked_sort *sort, const int64_t *begins, const int64_t *ends,
                            int column) {
  call *c = &self->call;
  const impel_type *type = sort->columns[column]->type;
  const int64_t total = sum_over_runs(sort, ends) - sum_over_runs(sort, begins);
  const bool are_short =
      !sort->cuts.follows_shards && (size_t)(total / sort->cuts.count) * type->size < SHORT_WINDOW_BYTES;
  view *gathered = view_scratch(c, type, total),
       *joined = are_short ? scratch_on(c, impel_host(), type, total) : gathered;
  for (int64_t run = 0, filled = 0; run < sort->cuts.count; run++) {
    const int64_t length = ends[run] - begins[run];
    chunk_load(self, view_slice(c, joined, filled, filled + length), sort->runs[run].columns[column], begins[run]);
    filled += length;
  }
  if (are_short) chunk_load(self, gathered, joined, 0);
  return gathered;
}

// Finds the border at the chunk's end. Each key of the windows is sorted with the number of its run.
static void find_border(chunk *self, const chunked_sort *sort, const function *less, int64_t *border) {
  call *c = &self->call;
  const int64_t *ends = row_of(sort, sort->window_ends, self->index + 1);
  const int64_t missing = self->share.end - sum_over_runs(sort, border);
  if (missing == 0) return;

  view *keys = gather_windows(self, sort, border, ends, KEYS);
  view *owners = view_scratch(c, OWNER_TYPE, keys->length),
       *on_host = scratch_on(c, impel_host(), OWNER_TYPE, keys->length);
  if (!call_is_ok(c)) return;
  for (int64_t run = 0, filled = 0; run < sort->cuts.count; run++)
    for (int64_t position = border[run]; position < ends[run]; position++) owners_in(on_host)[filled++] = (int32_t)run;
  chunk_load(self, owners, on_host, 0);
  sort_rows(c, &(sorting){{keys, owners}, .less = less}, NO_WORKSPACE);
  if (!chunk_store(self, on_host, 0, view_slice(c, owners, 0, missing))) return;
  for (int64_t k = 0; k < missing; k++) border[owners_in(on_host)[k]]++;
}

// Under a broken order, a border can lie before the previous one in some run. It then moves up to that, and back by as
// much in other runs.
static void untangle(const chunked_sort *sort, const int64_t *previous, int64_t *border) {
  int64_t surplus = 0;
  for (int64_t run = 0; run < sort->cuts.count; run++) surplus += larger(previous[run] - border[run], 0);
  for (int64_t run = 0; run < sort->cuts.count; run++) {
    const int64_t back = smaller(surplus, larger(border[run] - previous[run], 0));
    border[run] = larger(border[run], previous[run]) - back;
    surplus -= back;
  }
}

static void put_home(chunk *self, chunked_sort *sort, view *const *columns) {
  if (call_is_ok(&self->call)) sort->has_written = true;
  for (int k = sort->first_written; k < sort->column_count; k++)
    chunk_store(self, sort->columns[k], self->share.begin, columns[k]);
}

static void finish_chunk(chunk *self, void *context) {
  chunked_sort *sort = context;
  const function *less = start_sorting(self, sort);
  int64_t *begins = row_of(sort, sort->borders, self->index), *ends = begins + sort->cuts.count;
  find_border(self, sort, less, ends);
  if (!chunk_take_turn(self)) return;
  untangle(sort, begins, ends);
  chunk_pass_turn(self);

  view *here[COLUMNS] = {NULL};
  for (int k = 0; k < sort->column_count; k++) here[k] = gather_windows(self, sort, begins, ends, k);
  sort_rows(&self->call, &(sorting){{here[KEYS], here[VALUES]}, .less = less}, NO_WORKSPACE);
  put_home(self, sort, here);
}

static void put_run_back(chunk *self, void *context) {
  chunked_sort *sort = context;
  put_home(self, sort, sort->runs[self->index].columns);
}

// A chunk and the windows of its border may take half as much again as its room.
static void choose_block_length(call *c, chunked_sort *sort) {
  const cutting *cuts = &sort->cuts;
  const int64_t room = cuts->plan->longest_length, run_count = cuts->count;
  sort->block_length = larger(cuts->length / run_count / run_count / BLOCKS_FOR_A_CHUNK, SHORTEST_BLOCK);
  const int64_t windows_length = 2 * (run_count + 1) * sort->block_length;
  if (!cuts->follows_shards && run_count > 1 && cuts->chunk_length + windows_length > room + room / 2)
    REFUSE(c, MEMORY,
           "%s has room to sort %lld elements at a time, and that is too few to stream %lld. Free some ranges, raise "
           "the limit, or sort on the host.",
           impel_place_name(c->place), (long long)room, (long long)cuts->length);
}

// The runs of shards stay on their devices, and those of streamed data wait on the host.
static bool make_room(call *c, chunked_sort *sort) {
  const int64_t run_count = sort->cuts.count;
  sort->runs = call_is_ok(c) ? call_memory(c, (size_t)run_count * sizeof *sort->runs) : NULL;
  const int64_t entries = (run_count + 1) * run_count;
  sort->borders = sort->runs ? call_memory(c, 2 * (size_t)entries * sizeof *sort->borders) : NULL;
  if (!sort->borders) return false;
  sort->window_ends = sort->borders + entries;

  int64_t sample_count = 0;
  for (int64_t run = 0; run < run_count; run++) {
    const share own = share_at(&sort->cuts, run);
    const impel_place place = sort->cuts.follows_shards ? impel_device(own.device) : impel_host();
    sort->runs[run].first_sample = sample_count;
    for (int k = 0; k < sort->column_count; k++)
      sort->runs[run].columns[k] = scratch_on(c, place, sort->columns[k]->type, own.end - own.begin);
    if (run_count > 1) sample_count += (own.end - own.begin) / sort->block_length;
  }
  sort->samples[KEYS] = scratch_on(c, impel_host(), sort->columns[KEYS]->type, sample_count);
  sort->samples[VALUES] = scratch_on(c, impel_host(), OWNER_TYPE, sample_count);
  if (!call_is_ok(c)) return false;

  int32_t *owners = owners_in(sort->samples[VALUES]);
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
  if (!sort_samples(c, sort)) return false;
  choose_windows(sort);
  return run_step(c, sort, finish_chunk);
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

void sort_chunked(call *c, const sorting *what) {
  chunked_sort sort = {.columns = {what->source.keys, what->source.values},
                       .first_written = what->drops_keys ? VALUES : KEYS,
                       .less = what->less};
  if (!sort_columns(c, &sort) && sort.has_written) rescue_elements(c, &sort);
  c->chunking.has_run_chunks = false; // a failure has said all there is to say about them
}
