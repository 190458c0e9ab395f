#include "cpu/sort/nearly_sorted.h"

#include "cpu/engines/engines.h"
#include "cpu/runtime/memory.h"
#include "cpu/sort/carver.h"

#include <string.h>

enum { BYTES_FOR_A_STRAY = 1024, GLANCES = 4, GLANCE = 16, FALLS_AHEAD = 8 };

typedef struct nearly_sorted {
  const sorter *sort;
  int64_t length, most_strays, stray_count;
  _Atomic int64_t fall_count;
  int64_t *falls;    // the positions of keys that are less than the one before
  interval *removed; // the stretches of strays
  int64_t *gaps;     // for each stray, how many other keys lay before it
  uint64_t *ranks;   // of the strays, sorted
  int64_t *strays;   // their numbers, in that order
  int64_t *places;   // in that order too: how many other keys go before each
  char *scratch[2];  // for each column: the other elements, and then the strays
} nearly_sorted;

static uint64_t rank_at(const sorter *sort, const char *keys, int64_t position) {
  return rank_of(sort->layout.parts, keys + (size_t)position * sort->columns[0].size);
}

static bool has_fall(const sorter *sort, int64_t first, int64_t count) {
  return ranks_survey(sort->layout.parts, key_at(sort, first), (size_t)count) & SEEN_FALL;
}

// Compares each of `count` keys with the next. Each fall needs two strays.
static void find_falls(nearly_sorted *job, int64_t first, int64_t count) {
  if (job->fall_count > job->most_strays / 2 || !has_fall(job->sort, first, count)) return;
  if (count > 1) {
    find_falls(job, first, count / 2);
    find_falls(job, first + count / 2, count - count / 2);
    return;
  }
  const int64_t number = job->fall_count++;
  if (number < job->most_strays) job->falls[number] = first + 1;
}

static void find_task(worker *self, void *context) {
  nearly_sorted *job = context;
  const interval share = worker_share(self, job->length - 1);
  for (int64_t first = share.begin; first < share.end && job->fall_count <= job->most_strays / 2;
       first += SURVEY_LENGTH)
    find_falls(job, first, smaller(SURVEY_LENGTH, share.end - first));
}

// Removes both keys of each fall until none is left, which removes at most twice as many as need be.
// False if they are too many.
static bool choose_strays(nearly_sorted *job) {
  const char *keys = job->sort->columns[0].data;
  interval *top = job->removed;
  *top = (interval){0, 0};
  for (int64_t k = 0, removed = 0; k < job->fall_count; k++) {
    __builtin_prefetch(key_at(job->sort, job->falls[smaller(k + FALLS_AHEAD, job->fall_count - 1)]));
    if (job->falls[k] > top->end) *++top = (interval){job->falls[k], job->falls[k]};
    while (top->begin > 0 && top->end < job->length &&
           rank_at(job->sort, keys, top->end) < rank_at(job->sort, keys, top->begin - 1)) {
      if ((removed += 2) > job->most_strays) return false;
      top->begin--, top->end++;
      if (top->begin == top[-1].end) top[-1].end = top->end, top--;
    }
  }
  for (const interval *next = job->removed; next <= top; next++)
    for (int64_t position = next->begin; position < next->end; position++) {
      const int64_t stray = job->stray_count++;
      job->ranks[stray] = rank_at(job->sort, keys, position);
      job->gaps[stray] = position - stray;
      job->strays[stray] = stray;
    }
  return true;
}

// Of equal keys, those that lay before the stray go before it.
static int64_t find_place(const nearly_sorted *job, int64_t sorted_stray) {
  const uint64_t own = job->ranks[sorted_stray];
  int64_t low = 0;
  for (int64_t high = job->length - job->stray_count; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    const uint64_t other = rank_at(job->sort, job->scratch[0], middle);
    if (other < own || (other == own && middle < job->gaps[job->strays[sorted_stray]]))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void move(const nearly_sorted *job, bool goes_home, int64_t at_home, int64_t in_scratch, int64_t count) {
  for (int c = 0; c < job->sort->column_count; c++) {
    const column home = job->sort->columns[c], scratch = {job->scratch[c], home.size};
    char *ends[] = {column_at(scratch, in_scratch), column_at(home, at_home)};
    memcpy(ends[goes_home], ends[!goes_home], (size_t)count * home.size);
  }
}

// Moves a share of the other elements, and the strays between them, to the scratch or back to their new places.
static void move_share(const nearly_sorted *job, const worker *self, bool goes_home) {
  const int64_t others = job->length - job->stray_count, *stops = goes_home ? job->places : job->gaps;
  const interval share = worker_share(self, others + 1);
  int64_t stray = 0, next = share.begin;
  while (stray < job->stray_count && stops[stray] < share.begin) stray++;
  for (; stray < job->stray_count && stops[stray] < share.end; next = stops[stray++]) {
    move(job, goes_home, next + stray, next, stops[stray] - next);
    move(job, goes_home, stops[stray] + stray, others + (goes_home ? job->strays[stray] : stray), 1);
  }
  move(job, goes_home, next + stray, next, larger(smaller(share.end, others) - next, 0));
}

static void move_task(worker *self, void *context) {
  nearly_sorted *job = context;
  move_share(job, self, false);
  worker_barrier(self);
  const interval strays = worker_share(self, job->stray_count);
  for (int64_t stray = strays.begin; stray < strays.end; stray++) job->places[stray] = find_place(job, stray);
  worker_barrier(self);
  move_share(job, self, true);
}

static bool sort_words(struct work *work, void *keys, void *values, int64_t count) {
  const impel_type *type = type_of_kind(IMPEL_KIND_UINT64);
  const view key_view = {VIEW_STORED, .type = type, .length = count, .data = keys, .step = sizeof(uint64_t)};
  view value_view = key_view;
  value_view.data = values;
  const function less = {FUNCTION_LESS, .arity = 2, .parameters = {type, type}};
  return cpu_sort(work, &(sort_job){.keys = &key_view, .values = values ? &value_view : NULL, .less = &less});
}

static attempt_outcome sort_strays(nearly_sorted *job, const team *crew) {
  if (!team_run(crew, find_task, job)) return OUT_OF_MEMORY;
  if (job->fall_count == 0) return KEYS_SORTED;
  if (job->fall_count > job->most_strays / 2) return KEYS_UNSUITED;
  if (!sort_words(crew->work, job->falls, NULL, job->fall_count)) return OUT_OF_MEMORY;
  if (!choose_strays(job)) return KEYS_UNSUITED;
  const bool is_sorted =
      sort_words(crew->work, job->ranks, job->strays, job->stray_count) && team_run(crew, move_task, job);
  return is_sorted ? KEYS_SORTED : OUT_OF_MEMORY;
}

static size_t lay_out(nearly_sorted *job, carver memory) {
  job->falls = job->places = carve(&memory, job->most_strays, sizeof(int64_t));
  job->removed = carve(&memory, job->most_strays / 2 + 1, sizeof(interval));
  job->gaps = carve(&memory, job->most_strays, sizeof(int64_t));
  job->ranks = carve(&memory, job->most_strays, sizeof(uint64_t));
  job->strays = carve(&memory, job->most_strays, sizeof(int64_t));
  for (int c = 0; c < job->sort->column_count; c++)
    job->scratch[c] =
        job->sort->spares[c] ? job->sort->spares[c] : carve(&memory, job->length, job->sort->columns[c].size);
  return memory.used;
}

attempt_outcome try_nearly_sorted(const sorter *sort, team crew, int64_t length) {
  if (sort->part_count > 1 || !sort->layout.is_whole) return KEYS_UNSUITED;
  int falling_glances = 0;
  for (int k = 0; k < GLANCES; k++) falling_glances += has_fall(sort, k * (length / GLANCES), GLANCE);
  if (falling_glances > 1) return KEYS_UNSUITED;

  nearly_sorted job = {sort, length, .most_strays = length * (int64_t)row_bytes(sort) / BYTES_FOR_A_STRAY};
  const size_t bytes = lay_out(&job, (carver){0});
  char *block = memory_get(bytes, crew.work->why);
  if (!block) return OUT_OF_MEMORY;
  lay_out(&job, (carver){.block = block});
  const attempt_outcome outcome = sort_strays(&job, &(team){.work = crew.work, .size = crew.size});
  memory_put(block, bytes);
  return outcome;
}
