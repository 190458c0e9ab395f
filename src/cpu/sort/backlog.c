#include "cpu/sort/backlog.h"

#include "cpu/runtime/faults.h"
#include "cpu/runtime/memory.h"
#include "cpu/sort/partition.h"

// A setback is a partition that leaves three quarters of a stretch in one bucket. More than this many prove the order
// broken, since a true order has them with a chance far below 2^-100.
enum { MOST_SETBACKS = 4 };

enum { SHARES_FOR_A_WORKER = 4, MOST_BUCKETS_ALONE = 256 };

typedef enum stage { STAGE_SURVEY, STAGE_REVERSE, STAGE_PARTITION, STAGE_DONE } stage;

// Stretches never overlap, so their number is bounded beforehand.
typedef struct stretch_stack {
  stretch *items;
  _Atomic int64_t count;
} stretch_stack;

// The work of the whole team, or of one worker alone. Only worker 0 moves it on, between barriers.
typedef struct agenda {
  _Alignas(CACHE_LINE) stretch_stack waiting;
  stage stage;
  stretch current;
  _Atomic unsigned seen;
  partition pass;
} agenda;

struct backlog {
  size_t bytes;
  int64_t longest_alone;
  stretch_stack for_one;
  agenda together;
  agenda *alone; // for each worker
};

static void lay_out_agenda(agenda *list, carver *memory, const sorter *sort, int64_t length, int64_t longest,
                           int most_buckets) {
  list->waiting.items = carve(memory, length / sort->capacity, sizeof(stretch));
  atomic_init(&list->waiting.count, 0);
  list->stage = STAGE_DONE;
  partition_lay_out(&list->pass, memory, sort, longest, most_buckets);
}

// The workers that sort alone divide the team's scratch among them, since the team is done by then.
static backlog *lay_out(carver *memory, const sorter *sort, int64_t length, int64_t longest, int workers) {
  backlog measured, *placed = carve(memory, 1, sizeof *placed), *all = placed ? placed : &measured;
  int64_t alone = workers > 1 ? smaller(longest, length / workers / SHARES_FOR_A_WORKER) : 0;
  all->longest_alone = alone = alone > sort->capacity ? alone : 0;
  all->for_one.items = carve(memory, length / sort->capacity, sizeof(stretch));
  atomic_init(&all->for_one.count, 0);
  lay_out_agenda(&all->together, memory, sort, length, longest > alone ? longest : 0, MOST_BUCKETS);
  char **scratch = all->together.pass.scratch;
  for (int c = 0; c < sort->column_count; c++)
    scratch[c] =
        sort->spares[c] ? sort->spares[c] : carve(memory, larger(longest, alone * workers), sort->columns[c].size);

  all->alone = carve(memory, workers, sizeof(agenda));
  for (int w = 0; alone > 0 && w < workers; w++) {
    agenda unplaced, *own = placed ? &all->alone[w] : &unplaced;
    lay_out_agenda(own, memory, sort, alone, alone, MOST_BUCKETS_ALONE);
    for (int c = 0; placed && c < sort->column_count; c++)
      own->pass.scratch[c] = scratch[c] + (size_t)(w * alone) * sort->columns[c].size;
  }
  return placed;
}

backlog *backlog_make(const sorter *sort, int64_t length, int64_t longest, int workers, failure *why) {
  carver measure = {0};
  lay_out(&measure, sort, length, longest, workers);
  char *block = memory_get(measure.used, why);
  if (!block) return NULL;
  backlog *all = lay_out(&(carver){.block = block}, sort, length, longest, workers);
  all->bytes = measure.used;
  return all;
}

void backlog_free(backlog *all) { memory_put(all, all->bytes); }

static void push(stretch_stack *stack, stretch keys) { stack->items[atomic_fetch_add(&stack->count, 1)] = keys; }

// Several workers may pop at once, but only when none pushes again.
static bool pop(stretch_stack *stack, stretch *keys) {
  if (atomic_load(&stack->count) <= 0) return false;
  const int64_t count = atomic_fetch_sub(&stack->count, 1);
  if (count > 0) *keys = stack->items[count - 1];
  return count > 0;
}

void backlog_add(backlog *all, stretch keys) {
  push(keys.count > all->longest_alone ? &all->together.waiting : &all->for_one, keys);
}

static void add_remainders(backlog *all, agenda *list) {
  for (int b = 0; b < list->pass.cuts.bucket_count; b++) {
    const stretch keys = partition_remainder(&list->pass, b);
    if (keys.count == 0 || (list->pass.sort->is_users_order && keys.setbacks > MOST_SETBACKS)) continue;
    if (list == &all->together)
      backlog_add(all, keys);
    else
      push(&list->waiting, keys);
  }
}

static unsigned survey_from(const agenda *list, int64_t first) {
  stretch keys = list->current;
  keys.begin += first;
  keys.count = smaller(SURVEY_LENGTH, keys.count - 1 - first);
  return method_for(list->pass.sort, keys.part)->survey(list->pass.sort, keys);
}

// Most stretches show at once that they are neither sorted nor reversed.
static stage first_stage(agenda *list) {
  const unsigned seen = survey_from(list, 0);
  atomic_store(&list->seen, seen);
  return is_mixed(seen) ? STAGE_PARTITION : STAGE_SURVEY;
}

static stage stage_after_survey(agenda *list) {
  const sorter *sort = list->pass.sort;
  const unsigned seen = atomic_load(&list->seen);
  const bool is_last_part = list->current.part + 1 == sort->part_count;
  if (!(seen & SEEN_FALL) && (is_last_part || !(seen & SEEN_TIE))) return STAGE_DONE;
  if (!(seen & SEEN_RISE) && (sort->keys_are_ranks || !(seen & SEEN_TIE))) return STAGE_REVERSE;
  if (seen != SEEN_TIE) return STAGE_PARTITION;
  list->current.part++;
  return first_stage(list);
}

static void choose_stage(backlog *all, agenda *list, const worker *self) {
  if (list->stage == STAGE_PARTITION) add_remainders(all, list);
  list->stage = list->stage == STAGE_SURVEY ? stage_after_survey(list) : STAGE_DONE;
  if (list->stage == STAGE_DONE && pop(&list->waiting, &list->current)) list->stage = first_stage(list);
  if (list->stage == STAGE_PARTITION) partition_plan(&list->pass, self, list->current);
  if (has_faulted(self->work)) list->stage = STAGE_DONE;
}

static void survey_share(agenda *list, const worker *self) {
  const interval share = worker_share(self, list->current.count - 1);
  for (int64_t first = share.begin; first < share.end; first += SURVEY_LENGTH) {
    const unsigned known = atomic_load_explicit(&list->seen, memory_order_relaxed);
    if (is_mixed(known)) return;
    const unsigned seen = survey_from(list, first);
    if (seen & ~known) atomic_fetch_or(&list->seen, seen);
  }
}

static void reverse_share(const sorter *sort, const worker *self, stretch whole) {
  const interval share = worker_share(self, whole.count / 2);
  for (int c = 0; c < sort->column_count; c++) {
    const column in = column_from(sort->columns[c], whole.begin);
    column_mirror(column_from(in, share.begin), (size_t)(share.end - share.begin),
                  column_at(in, whole.count - 1 - share.begin));
  }
}

static void work_through(backlog *all, agenda *list, const worker *self) {
  for (;;) {
    worker_barrier(self);
    if (self->index == 0) choose_stage(all, list, self);
    worker_barrier(self);
    switch (list->stage) {
    case STAGE_SURVEY: survey_share(list, self); break;
    case STAGE_REVERSE: reverse_share(list->pass.sort, self, list->current); break;
    case STAGE_PARTITION: partition_run(&list->pass, self); break;
    case STAGE_DONE: return;
    }
  }
}

void backlog_sort(backlog *all, const worker *self) {
  work_through(all, &all->together, self);
  worker alone = *self;
  alone.index = 0;
  alone.count = 1;
  for (stretch keys; !has_faulted(self->work) && pop(&all->for_one, &keys);) {
    push(&all->alone[self->index].waiting, keys);
    work_through(all, &all->alone[self->index], &alone);
  }
}
