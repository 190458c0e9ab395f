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
  SAMPLE_ROOTS = 8,       // the longest sample has this many times the root of the length
  RARE_SHARE = 32,        // a sample has seen most groups once fewer of its keys than this share are single
  ROWS_FOR_AN_OUTPUT = 3, // tables must shorten the rows that much to beat a sort
  ROWS_FOR_A_GROUP = 16,  // in a stretch, if there are enough
  SHORTEST_STRETCH = 1 << 14,
  FEWEST_STRETCHES = 8,
  MOST_STRETCHES = 64,
  SPARE_GROUPS = 1024,
  MOST_GROUPS = 1 << 20,
  HASHING_COST = 24,
};

typedef struct survey {
  const view *keys;
  key_table table;
  buffer table_memory, tallies, spare;
  int64_t groups;   // an estimate, which is low if the keys are skewed
  double new_share; // of the rows, whose key the sample would not know
} survey;

// Chao's estimate, from the keys that were seen once and twice.
static void take_sample(worker *self, void *context) {
  survey *found = context;
  key_table *table = &found->table;
  key_table_clear(table, worker_buffer(self, found->table_memory));
  uint32_t *tallies = worker_buffer(self, found->tallies);
  int64_t taken = 0, once = 0, twice = 0;
  do {
    int64_t positions[SAMPLE_STEP];
    uint32_t numbers[SAMPLE_STEP];
    for (int k = 0; k < SAMPLE_STEP; k++)
      positions[k] = (int64_t)((__uint128_t)impel_mix((uint64_t)++taken) * (uint64_t)found->keys->length >> 64);
    tile at = tile_at(self, positions, SAMPLE_STEP);
    memset(tallies + table->count, 0, SAMPLE_STEP * sizeof *tallies);
    number_keys(table, numbers, tile_read(&at, found->keys, worker_buffer(self, found->spare)), SAMPLE_STEP);
    for (int k = 0; k < SAMPLE_STEP; k++) {
      const uint32_t tally = ++tallies[numbers[k]];
      once += (tally == 1) - (tally == 2);
      twice += (tally == 2) - (tally == 3);
    }
  } while (once * RARE_SHARE > taken && taken + SAMPLE_STEP <= table->capacity && !has_faulted(self->work));
  found->groups = table->count + once * (once - 1) / (2 * (twice + 1));
  found->new_share = (double)once / (double)taken;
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
  int64_t budget;    // the most rows that a stretch writes
  bool in_any_order; // the stretches' rows then need no places of their own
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
  int64_t count = state->in_any_order ? threads : FEWEST_STRETCHES;
  while (state->in_any_order ? threads > 1 && ROWS_FOR_A_GROUP * count <= wanted : count < wanted) count *= 2;
  return larger(smaller(count, length / SHORTEST_STRETCH), 1);
}

// False if tables are of no use.
static bool plan_folding(folding *state, team *crew, const survey *found) {
  const fold_groups_job *job = state->job;
  const int64_t length = job->keys->length, groups = found->groups;
  state->in_any_order = job->neutral && type_is_exact(job->op->result) && type_is_exact(job->keys->type);
  state->stretch = parts_needed(length, count_stretches(state, groups, crew->size));
  state->stretch_count = parts_needed(length, state->stretch);
  state->budget = state->stretch / ROWS_FOR_AN_OUTPUT;
  if (groups > smaller(state->budget, MOST_GROUPS) && found->new_share * ROWS_FOR_AN_OUTPUT > 1) return false;

  const int64_t capacity = smaller(smaller(groups + groups / 2 + SPARE_GROUPS, MOST_GROUPS), state->budget);
  if (found->new_share * RARE_SHARE <= 1) state->budget = smaller(state->budget, 2 * capacity);
  state->table = key_table_for(job->keys->type, groups, capacity + MOST_KEYS_AT_ONCE);
  crew->size = (int)smaller(crew->size, state->stretch_count);
  state->table_memory = team_reserve(crew, key_table_bytes(&state->table));
  group_totals_reserve(&state->totals, crew, job, groups, state->table.capacity);
  state->spare_keys = team_reserve_spare(crew, job->keys, state->totals.tile_length);
  state->row_counts = team_reserve_shared(crew, (size_t)state->stretch_count * sizeof(int64_t));
  return true;
}

bool cpu_fold_groups(struct work *work, const fold_groups_job *job) {
  const int64_t length = job->keys->length, room = job->out_keys->length;
  survey found;
  if (!survey_keys(work, job->keys, &found)) return false;
  folding state = {.job = job};
  team crew = team_for(work, length, view_cost(job->keys) + view_cost(job->values) + HASHING_COST);
  int64_t count = plan_folding(&state, &crew, &found) ? state.stretch_count * state.budget : length;
  if (count < length && count <= room) {
    if (!team_run(&crew, fold_stretches, &state)) return false;
    count = state.gave_up ? length : state.rows;
  }
  scalar_write(job->count, &count);
  return count < length || room < length ||
         (cpu_copy(work, &(copy_job){.out = job->out_keys, .in = job->keys}) &&
          cpu_copy(work, &(copy_job){.out = job->out_values, .in = job->values}));
}
