// A chunk gathers its runs in buffers, as if one started at its front. Linking joins that run to the one that the
// chunks before it left open, or closes that one. A run's value is written by the chunk in which the next run starts.
#include "cpu/engines/engines.h"
#include "cpu/runtime/chain.h"
#include "cpu/tiles/compact.h"
#include "cpu/tiles/operators.h"
#include "cpu/tiles/short_views.h"
#include "cpu/tiles/tiles.h"

// Fixed, since the grouping depends on it.
enum { TILES_IN_A_CHUNK = 8 };

typedef struct runs_state {
  const reduce_runs_job *job;
  operation with;
  size_t key_size;
  int64_t tile_length, chunk_length;
  buffer key_spare, sums, heads, last_key, summary;
  buffer keys, values; // of the chunk's runs; `values` begins with a place for the run before them
  shared_buffer open_key, open_value;
  int64_t *count; // of the chunks so far
} runs_state;

typedef struct summary {
  int64_t run_count, runs_before;
  bool continues; // its first run began earlier
} summary;

static bool keys_are_equal(struct work *work, runs cut, const void *before, const void *key) {
  return cut.equal ? test_pair(work, cut.equal, before, key) : !*(const unsigned char *)key;
}

// Appends the tile's runs to the `count` that `values` has. heads[at->count] is true.
static void fold_values(const runs_state *state, tile *at, const unsigned char *heads, int64_t count, bool has_heads) {
  const operation *with = &state->with;
  void *sums = worker_buffer(at->worker, state->sums);
  char *next = element_at(worker_buffer(at->worker, state->values), count + 1, with->size), *open = next - with->size;
  const void *elements = tile_read(at, state->job->values, sums);
  if (!has_heads) {
    fold(with, next, elements, at->count);
    combine(with, open, open, next);
    return;
  }
  scan_pieces(with, sums, elements, heads, at->count, at->count);
  const int64_t continuing = (int64_t)find_element(heads, &(bool){true}, 1, at->count);
  if (continuing > 0) combine(with, open, open, element_at(sums, continuing - 1, with->size));
  compact(next, element_at(sums, continuing, with->size), heads + continuing + 1, false, with->size,
          at->count - (size_t)continuing);
}

static void gather_runs(const worker *self, int64_t index, const void *context) {
  const runs_state *state = context;
  const runs cut = state->job->runs;
  const interval chunk = part_of(index, state->chunk_length, cut.keys->length);
  unsigned char *heads = worker_buffer(self, state->heads);
  void *last_key = worker_buffer(self, state->last_key);
  int64_t count = 0;
  for (int64_t first = chunk.begin; first < chunk.end; first += state->tile_length) {
    tile at = tile_of(self, first, part_length(first, chunk.end, state->tile_length));
    const void *keys = tile_read(&at, cut.keys, worker_buffer(self, state->key_spare));
    if (cut.equal)
      mark_changes(self->work, cut.equal, heads + 1, keys, at.count - 1);
    else
      memcpy(heads, keys, at.count);
    heads[0] = first == chunk.begin || !keys_are_equal(self->work, cut, last_key, keys);
    heads[at.count] = true;
    copy_element(last_key, element_at(keys, (int64_t)at.count - 1, state->key_size), state->key_size);

    void *new_keys = element_at(worker_buffer(self, state->keys), count, state->key_size);
    const size_t started = compact(new_keys, keys, heads, false, state->key_size, at.count);
    if (state->job->values) fold_values(state, &at, heads, count, started > 0);
    count += (int64_t)started;
  }
  ((summary *)worker_buffer(self, state->summary))->run_count = count;
}

static void join_runs(const worker *owner, int64_t index, const void *context) {
  const runs_state *state = context;
  const reduce_runs_job *job = state->job;
  summary *own = worker_buffer(owner, state->summary);
  void *open_key = worker_shared(owner, state->open_key);
  own->continues = index > 0 && keys_are_equal(owner->work, job->runs, open_key, worker_buffer(owner, state->keys));
  own->runs_before = *state->count;
  *state->count = own->runs_before + own->run_count - own->continues;
  copy_element(open_key, worker_buffer(owner, state->last_key), state->key_size);
  if (!job->values) return;

  const size_t size = state->with.size;
  char *values = worker_buffer(owner, state->values), *open_value = worker_shared(owner, state->open_value);
  if (own->continues)
    combine(&state->with, values + size, open_value, values + size);
  else
    copy_element(values, open_value, size);
  copy_element(open_value, element_at(values, own->run_count, size), size);
}

static void write_runs(const worker *self, int64_t index, const void *context) {
  const runs_state *state = context;
  const reduce_runs_job *job = state->job;
  const summary *own = worker_buffer(self, state->summary);
  write_what_fits(self, job->out_keys, own->runs_before, own->run_count - own->continues,
                  element_at(worker_buffer(self, state->keys), own->continues, state->key_size));
  if (!job->values) return;

  const bool is_last = (index + 1) * state->chunk_length >= job->runs.keys->length;
  const bool closes_earlier_run = index > 0 && !own->continues;
  write_what_fits(self, job->out_values, index > 0 ? own->runs_before - 1 : 0,
                  closes_earlier_run + own->run_count - !is_last,
                  element_at(worker_buffer(self, state->values), !closes_earlier_run, state->with.size));
}

static void reserve_buffers(runs_state *state, team *crew) {
  const reduce_runs_job *job = state->job;
  const size_t longest_tile = part_length(0, job->runs.keys->length, state->tile_length);
  const size_t longest_chunk = part_length(0, job->runs.keys->length, state->chunk_length);
  team_will_use(crew, job->out_keys);
  state->key_spare = team_reserve_spare(crew, job->runs.keys, state->tile_length);
  state->heads = team_reserve(crew, longest_tile + 1);
  state->last_key = team_reserve(crew, state->key_size);
  state->summary = team_reserve(crew, sizeof(summary));
  state->keys = team_reserve(crew, longest_chunk * state->key_size);
  state->open_key = team_reserve_shared(crew, state->key_size);
  if (!job->values) return;
  team_will_use(crew, job->values);
  team_will_use(crew, job->out_values);
  state->sums = team_reserve(crew, longest_tile * state->with.size);
  state->values = team_reserve(crew, (longest_chunk + 1) * state->with.size);
  state->open_value = team_reserve_shared(crew, state->with.size);
}

LONG_WAY static bool reduce_by_chunks(struct work *work, const reduce_runs_job *job) {
  const view *keys = job->runs.keys;
  int64_t count = 0;
  runs_state state = {.job = job, .count = &count, .key_size = keys->type->size};
  if (job->values) state.with = operation_of(work, job->op);
  state.tile_length = elements_in(TILE_BYTES, state.key_size > state.with.size ? state.key_size : state.with.size);
  state.chunk_length = TILES_IN_A_CHUNK * state.tile_length;
  team crew = team_for(work, keys->length,
                       2 * view_cost(keys) + (job->values ? view_cost(job->values) + function_cost(job->op) : 0));
  reserve_buffers(&state, &crew);
  const chain chunks = {parts_needed(keys->length, state.chunk_length), gather_runs, join_runs, write_runs, &state};
  if (!chain_run(&crew, &chunks)) return false;
  scalar_write(job->count, &count);
  return true;
}

bool cpu_reduce_runs(struct work *work, const reduce_runs_job *job) {
  const view *keys = job->runs.keys, *values = job->values;
  if (!view_is_short(keys) || !is_short_output(job->out_keys) ||
      (values && (!view_is_short(values) || !is_short_output(job->out_values))))
    return reduce_by_chunks(work, job);
  const size_t length = (size_t)keys->length;
  unsigned char heads[SHORT_LENGTH + 1];
  short_buffer firsts, sums;
  const size_t count =
      compact(&firsts, mark_short_runs(work, job->runs, heads, &firsts), heads, false, keys->type->size, length);
  if (values) {
    const operation with = operation_of(work, job->op);
    scan_pieces(&with, &sums, read_short_view(work, values, &sums), heads, length, length);
    compact(&sums, &sums, heads + 1, false, with.size, length);
    write_short_view(job->out_values, &sums, count);
  }
  write_short_view(job->out_keys, &firsts, count);
  scalar_write(job->count, &(int64_t){(int64_t)count});
  return true;
}
