// A sample of the keys decides how the rows are cut into stretches. A worker folds a stretch in its own hash table, and
// writes a row for each key whenever that is full, and at the end.
#include "cpu/engines/engines.h"
#include "cpu/engines/parts/group_totals.h"
#include "cpu/runtime/faults.h"
#include "cpu/tiles/tiles.h"

#include "core/key_code.h"

#include <math.h>

enum {
  SAMPLE_STEP = 256,
  MOST_TALLY = 4,
  LOCAL_SAMPLES = 16,
  SAMPLE_ROOTS = 8,       // the longest sample has this many times the root of the length
  RARE_SHARE = 32,        // a sample has seen most groups once fewer of its keys than this share are single
  ROWS_FOR_AN_OUTPUT = 3, // tables must shorten the rows that much to beat a sort
  ROWS_FOR_A_GROUP = 16,  // in a stretch, if there are enough
  SHORTEST_STRETCH = 1 << 14,
  FEWEST_STRETCHES = 8,
  MOST_STRETCHES = 64,
  SPARE_GROUPS = 1024,
  MOST_GROUPS = 1 << 20,
  TABLE_OVERHEAD = 24, // bytes for a group, beside its key and its value
  HASHING_COST = 24,
};

typedef struct survey {
  const view *keys;
  key_table table;
  buffer table_memory, tallies, spare;
  int64_t groups;     // an estimate
  double new_share;   // of the rows, whose key the sample would not know
  double local_share; // of the rows, whose key the rows just before them do not have
} survey;

static void number_sample(worker *self, survey *found, tile at, uint32_t *numbers) {
  number_keys(&found->table, numbers, tile_read(&at, found->keys, worker_buffer(self, found->spare)), at.count);
}

// Chao's estimate of the keys that a sample has not seen, from how many it saw once and twice. That is right for keys
// that are equally common. In a long tail it is too low, and then more keys are seen three times than it would predict.
// The power of that excess suits Zipf's law.
static double unseen_groups(const int64_t *seen) {
  const double once = (double)seen[1], twice = (double)seen[2] + 1, thrice = (double)seen[3];
  const double excess = 3 * once * (thrice - 2 * sqrt(thrice)) / (2 * twice * twice);
  return once * (once - 1) / (2 * twice) * (excess > 1 ? excess * sqrt(excess) : 1);
}

static void take_sample(worker *self, void *context) {
  survey *found = context;
  key_table *table = &found->table;
  const int64_t length = found->keys->length;
  uint32_t numbers[SAMPLE_STEP], *tallies = worker_buffer(self, found->tallies);
  key_table_clear(table, worker_buffer(self, found->table_memory));
  int64_t taken = 0, seen[MOST_TALLY + 1] = {0}; // how many keys have each tally
  do {
    int64_t positions[SAMPLE_STEP];
    for (int k = 0; k < SAMPLE_STEP; k++)
      positions[k] = (int64_t)((__uint128_t)impel_mix((uint64_t)++taken) * (uint64_t)length >> 64);
    memset(tallies + table->count, 0, SAMPLE_STEP * sizeof *tallies);
    number_sample(self, found, tile_at(self, positions, SAMPLE_STEP), numbers);
    for (int k = 0; k < SAMPLE_STEP; k++) {
      uint32_t *tally = &tallies[numbers[k]];
      seen[*tally]--;
      seen[ *tally += *tally < MOST_TALLY]++;
    }
  } while (seen[1] * RARE_SHARE > taken && taken + SAMPLE_STEP <= table->capacity && !has_faulted(self->work));
  found->groups = table->count + (int64_t)fmin(unseen_groups(seen), (double)length);
  found->new_share = (double)seen[1] / (double)taken;

  const int64_t stretches = smaller(table->capacity / SAMPLE_STEP, LOCAL_SAMPLES);
  found->local_share = 1;
  if (found->new_share * ROWS_FOR_AN_OUTPUT <= 1) return;
  key_table_clear(table, worker_buffer(self, found->table_memory));
  for (int64_t k = 0; k < stretches; k++) {
    const int64_t first = length / stretches * k;
    number_sample(self, found, tile_of(self, first, part_length(first, length, SAMPLE_STEP)), numbers);
  }
  found->local_share = table->count / (double)(stretches * SAMPLE_STEP);
}

static bool survey_keys(struct work *work, const view *keys, survey *found) {
  team alone = {.work = work, .size = 1};
  const int64_t longest = larger((int64_t)(SAMPLE_ROOTS * sqrt((double)keys->length)), SAMPLE_STEP);
  found->keys = keys;
  found->table = key_table_for(keys->type, 0, smaller(longest, MOST_GROUPS));
  found->table_memory = team_reserve(&alone, key_table_bytes(&found->table));
  found->tallies = team_reserve(&alone, found->table.capacity * sizeof(uint32_t));
  found->spare = team_reserve(&alone, SAMPLE_STEP * keys->type->size);
  team_will_use(&alone, keys);
  return team_run(&alone, take_sample, found);
}

typedef struct folding {
  const fold_groups_job *job;
  int64_t stretch, stretch_count;
  int64_t most_rows; // that a stretch may write and still be worth folding
  int64_t budget;    // the most that it has room for
  bool is_exact;     // so the totals do not show where stretches end
  bool in_any_order; // equal keys cannot be told apart either, so the stretches' rows need no places of their own
  key_table table;
  group_totals totals;
  buffer table_memory, spare_keys;
  shared_buffer row_counts;
  _Atomic int64_t rows;
  atomic_bool gave_up;
} folding;

static void write_rows(folding *state, const worker *self, const key_table *table, int64_t first) {
  const view *keys = state->job->out_keys, *values = state->job->out_values;
  if (state->in_any_order) first = atomic_fetch_add(&state->rows, table->count);
  memcpy(keys->data + first * keys->step, table->keys, table->count * keys->type->size);
  write_totals(&state->totals, self, values->data + first * values->step, table->count);
}

// Returns how many rows it wrote.
static int64_t fold_stretch(folding *state, const worker *self, int64_t index) {
  const interval own = part_of(index, state->stretch, state->job->keys->length);
  key_table table = state->table;
  const int64_t tile_length = state->totals.tile_length;
  int64_t written = 0;
  for (int64_t first = own.begin; first < own.end;) {
    key_table_clear(&table, worker_buffer(self, state->table_memory));
    for (; first < own.end && table.count + tile_length <= table.capacity; first += tile_length) {
      uint32_t groups[MOST_KEYS_AT_ONCE];
      const uint32_t known = table.count;
      tile at = tile_of(self, first, part_length(first, own.end, tile_length));
      number_keys(&table, groups, tile_read(&at, state->job->keys, worker_buffer(self, state->spare_keys)), at.count);
      if (written + table.count > state->budget) state->gave_up = true;
      if (state->gave_up || has_faulted(self->work)) return 0;
      add_to_groups(&state->totals, &at, groups, known, table.count);
    }
    if (has_faulted(self->work)) return 0;
    write_rows(state, self, &table, index * state->budget + written);
    written += table.count;
  }
  return written;
}

static void move_rows(const view *column, int64_t to, int64_t from, int64_t count) {
  memmove(column->data + to * column->step, column->data + from * column->step, (size_t)(count * column->step));
}

static void fold_stretches(worker *self, void *context) {
  folding *state = context;
  int64_t *row_counts = worker_shared(self, state->row_counts);
  for (int64_t index; !state->gave_up && (index = worker_take(self, state->stretch_count)) >= 0;)
    row_counts[index] = fold_stretch(state, self, index);
  if (!worker_is_last(self) || state->in_any_order || state->gave_up) return;
  for (int64_t index = 0; index < state->stretch_count; state->rows += row_counts[index++]) {
    move_rows(state->job->out_keys, state->rows, index * state->budget, row_counts[index]);
    move_rows(state->job->out_values, state->rows, index * state->budget, row_counts[index]);
  }
}

// Only where the grouping cannot show does it follow the number of threads.
static int64_t count_stretches(const folding *state, int64_t groups, int threads) {
  const int64_t length = state->job->keys->length;
  const int64_t wanted = smaller(length / (ROWS_FOR_A_GROUP * groups), MOST_STRETCHES);
  int64_t count = state->is_exact ? threads : FEWEST_STRETCHES;
  while (state->is_exact ? threads > 1 && ROWS_FOR_A_GROUP * count <= wanted : count < wanted) count *= 2;
  return larger(smaller(count, length / SHORTEST_STRETCH), 1);
}

// How many groups all tables may hold at once. With the output, they then take no more memory than the rows do.
static int64_t groups_that_fit(const fold_groups_job *job) {
  const int64_t length = job->keys->length, row_bytes = (int64_t)(job->keys->type->size + job->values->type->size);
  return (length - length / ROWS_FOR_AN_OUTPUT) * row_bytes / (row_bytes + TABLE_OVERHEAD);
}

// The room that the stretches' rows should have, or the input's length if tables are of no use.
static int64_t plan_folding(folding *state, team *crew, const survey *found) {
  const fold_groups_job *job = state->job;
  const int64_t length = job->keys->length;
  int64_t groups = found->groups;
  state->is_exact = job->neutral && type_is_exact(job->op->result);
  state->in_any_order = state->is_exact && type_is_exact(job->keys->type);
  state->stretch = parts_needed(length, count_stretches(state, groups, crew->size));
  state->stretch_count = parts_needed(length, state->stretch);
  state->most_rows = state->stretch / ROWS_FOR_AN_OUTPUT;
  const int64_t fitting = groups_that_fit(job);
  const int64_t most_groups =
      smaller(smaller(state->most_rows, MOST_GROUPS), fitting / (state->is_exact ? state->stretch_count : 1));
  const bool are_too_many = groups > most_groups && found->new_share * ROWS_FOR_AN_OUTPUT > 1;
  if (are_too_many && found->local_share * ROWS_FOR_AN_OUTPUT > 1) return length;
  if (are_too_many) groups = SPARE_GROUPS; // equal keys stand together, so a small table does

  const int64_t capacity = smaller(groups + groups / 2 + SPARE_GROUPS, most_groups);
  state->budget = smaller(state->most_rows, job->out_keys->length / state->stretch_count);
  state->table = key_table_for(job->keys->type, groups, capacity + MOST_KEYS_AT_ONCE);
  crew->size = (int)smaller(smaller(crew->size, state->stretch_count), larger(fitting / (capacity + 1), 1));
  state->table_memory = team_reserve(crew, key_table_bytes(&state->table));
  group_totals_reserve(&state->totals, crew, job, groups, state->table.capacity);
  state->spare_keys = team_reserve_spare(crew, job->keys, state->totals.tile_length);
  state->row_counts = team_reserve_shared(crew, (size_t)state->stretch_count * sizeof(int64_t));
  return state->stretch_count * (state->budget < capacity || are_too_many ? state->most_rows : state->budget);
}

// A sample can miss many rare keys. If they overflow a short output, the caller comes back with a longer one.
bool cpu_fold_groups(struct work *work, const fold_groups_job *job) {
  const int64_t length = job->keys->length, room = job->out_keys->length;
  survey found;
  if (!survey_keys(work, job->keys, &found)) return false;
  folding state = {.job = job};
  team crew = team_for(work, length, view_cost(job->keys) + view_cost(job->values) + HASHING_COST);
  int64_t count = plan_folding(&state, &crew, &found);
  if (count < length && count <= room) {
    if (!team_run(&crew, fold_stretches, &state)) return false;
    count = !state.gave_up                   ? state.rows
            : state.budget < state.most_rows ? state.stretch_count * state.most_rows
                                             : length;
  }
  scalar_write(job->count, &count);
  return count < length || room < length ||
         (cpu_copy(work, &(copy_job){.out = job->out_keys, .in = job->keys}) &&
          cpu_copy(work, &(copy_job){.out = job->out_values, .in = job->values}));
}
