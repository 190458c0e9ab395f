// The workers split the keys together, and then each half of them takes a side, until every worker has keys of its own.
// It cuts those into a few lots, which any worker may take.
#include "cpu/sort/vector/team_split.h"

#include "cpu/sort/vector/quick_sort.h"
#include "cpu/tiles/elements.h"

enum {
  LOTS_FOR_A_WORKER = 8,
  LARGEST_SMALL_TEAM = 4,    // a larger one can use up the memory's bandwidth
  LONGEST_FOR_ANY = 1 << 25, // beyond this, a large team gains by the fewer passes of a partition
};

typedef struct team_split {
  const sorter *sort;
  int64_t length;
  buffer bounds, lower_count;
  shared_buffer lots;
  bool is_sorted;
} team_split;

// Neighbouring workers, and the keys that they share.
typedef struct group {
  int first, count;
  bounded all;
} group;

// What a member of a group sees of one split.
typedef struct split_step {
  const team_split *job;
  const worker *self;
  group among;
  int64_t lower_count; // of all members
} split_step;

static interval share_of(const group *among, int member, int64_t count) {
  return worker_share(&(worker){.index = member, .count = among->count}, count);
}

static int64_t *lower_count_of(const split_step *step, int member) {
  return other_workers_buffer(step->self, step->among.first + member, step->job->lower_count);
}

// The upper keys, or the lower ones, of a member's share that lie where the other side belongs.
static interval strays_of(const split_step *step, int member, bool are_upper) {
  const interval share = share_of(&step->among, member, step->among.all.keys.count);
  const int64_t middle = share.begin + *lower_count_of(step, member);
  return are_upper ? (interval){middle, clamp(step->lower_count, middle, share.end)}
                   : (interval){clamp(step->lower_count, share.begin, middle), middle};
}

// Skips some strays, and gives the neighbouring ones that follow.
static interval strays_after(const split_step *step, int64_t skipped, bool are_upper) {
  for (int member = 0;; member++) {
    const interval strays = strays_of(step, member, are_upper);
    if (skipped < strays.end - strays.begin) return (interval){strays.begin + skipped, strays.end};
    skipped -= strays.end - strays.begin;
  }
}

static void swap_strays(const split_step *step) {
  int64_t total = 0;
  for (int member = 0; member < step->among.count; member++)
    total += strays_of(step, member, true).end - strays_of(step, member, true).begin;
  const column keys = column_from(step->job->sort->columns[0], step->among.all.keys.begin);
  for (interval own = share_of(&step->among, step->self->index - step->among.first, total); own.begin < own.end;) {
    const interval upper = strays_after(step, own.begin, true), lower = strays_after(step, own.begin, false);
    const int64_t count = smaller(own.end - own.begin, smaller(upper.end - upper.begin, lower.end - lower.begin));
    swap_words(column_at(keys, upper.begin), (int64_t)keys.size, column_at(keys, lower.begin), (int64_t)keys.size,
               keys.size, (size_t)count);
    own.begin += count;
  }
}

// Gives this worker's next group. A group with nothing to split leaves it all to its first member.
static group split_together(const team_split *job, const worker *self, group among) {
  const bounded all = among.all;
  const int member = self->index - among.first, lower_members = among.count / 2;
  const bool splits = among.count > 1 && all.ranks.low < all.ranks.high && all.keys.count / among.count >= FEWEST_SPLIT;
  const uint64_t pivot = splits ? choose_pivot(job->sort, all, (fraction){lower_members, among.count}) : 0;
  worker_barrier(self);

  split_step step = {job, self, among, 0};
  const interval share = share_of(&among, member, all.keys.count);
  const stretch own = {.begin = all.keys.begin + share.begin, .count = share.end - share.begin};
  if (splits) *lower_count_of(&step, member) = split_keys(job->sort, own, pivot);
  worker_barrier(self);

  for (int other = 0; splits && other < among.count; other++) step.lower_count += *lower_count_of(&step, other);
  if (splits) swap_strays(&step);
  worker_barrier(self);

  if (!splits) return (group){self->index, 1, member == 0 ? all : (bounded){.keys.count = 0}};
  const bounded side = side_of(all, pivot, step.lower_count, member >= lower_members);
  return member < lower_members ? (group){among.first, lower_members, side}
                                : (group){among.first + lower_members, among.count - lower_members, side};
}

// Floats are all looked at first, since zeroes of both signs and NaNs have to keep their order.
static rank_bounds bound_together(const team_split *job, const worker *self) {
  const sorter *sort = job->sort;
  if (sort->keys_are_ranks) return (rank_bounds){0, UINT32_MAX, false};
  const interval share = worker_share(self, job->length);
  return join_workers_bounds(
      self, job->bounds, ranks_bound(sort->layout.parts, key_at(sort, share.begin), (size_t)(share.end - share.begin)));
}

static void split_task(worker *self, void *context) {
  team_split *job = context;
  group among = {0, self->count, {{.count = job->length}, bound_together(job, self)}};
  if (among.all.ranks.is_lossy) return;
  if (self->index == 0) job->is_sorted = true;
  for (int largest = self->count; largest > 1; largest -= largest / 2) among = split_together(job, self, among);

  bounded *lots = worker_shared(self, job->lots), *own = lots + (size_t)self->index * LOTS_FOR_A_WORKER;
  own[0] = among.all;
  for (int step = LOTS_FOR_A_WORKER / 2; step > 0 && self->count > 1; step /= 2)
    for (int k = 0; k < LOTS_FOR_A_WORKER; k += 2 * step) try_split(job->sort, &own[k], &own[k + step]);
  worker_barrier(self);
  for (int64_t lot; (lot = worker_take(self, (int64_t)self->count * LOTS_FOR_A_WORKER)) >= 0;)
    quick_sort(job->sort, self, lots[lot]);
}

attempt_outcome try_team_split(const sorter *sort, team crew, int64_t length) {
  team_split job = {.sort = sort, .length = length};
  if (!sort->split || (crew.size > LARGEST_SMALL_TEAM && length > LONGEST_FOR_ANY)) return KEYS_UNSUITED;
  // Keys that start in order may all be so, which the backlog finds out in one pass.
  if (!is_mixed(radix_method.survey(sort, (stretch){.count = SURVEY_LENGTH}))) return KEYS_UNSUITED;
  job.bounds = team_reserve(&crew, sizeof(rank_bounds));
  job.lower_count = team_reserve(&crew, sizeof(int64_t));
  job.lots = team_reserve_shared(&crew, (size_t)crew.size * LOTS_FOR_A_WORKER * sizeof(bounded));
  return !team_run(&crew, split_task, &job) ? OUT_OF_MEMORY : job.is_sorted ? KEYS_SORTED : KEYS_UNSUITED;
}
