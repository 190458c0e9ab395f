#include "exec/queued/limit.h"

#include "memory/devices.h"

typedef struct short_view {
  const view *whole;
  view part;
} short_view;

// A view that stands twice in a job is shortened once, since an engine may then read it once.
typedef struct shortening {
  int64_t length;
  short_view *views;
  int count;
} shortening;

static int count_views_to_shorten(const view *root) {
  int count = 1;
  for (int i = 0; i < root->child_count; i++)
    if (root->children[i]->limit) count += count_views_to_shorten(root->children[i]);
  return count;
}

static view *shorten(shortening *all, const view *whole) {
  for (int k = 0; k < all->count; k++)
    if (all->views[k].whole == whole) return &all->views[k].part;
  all->views[all->count] = (short_view){whole, *whole};
  view *part = &all->views[all->count++].part;
  part->limit = NULL;
  if (part->length > all->length) part->length = all->length;
  for (int i = 0; i < part->child_count; i++)
    if (part->children[i]->limit) part->children[i] = shorten(all, part->children[i]);
  return part;
}

static bool goes_by_elements(const any_job *job, const job_operand *which) {
  return which->role == ROLE_ELEMENTS && job_view(job, which);
}

static bool run_first_elements(const backend *engines, struct work *work, any_job job, int64_t length) {
  int most = 1;
  for (const job_operand *each = job_operands(&job); each->offset; each++)
    if (goes_by_elements(&job, each)) most += count_views_to_shorten(job_view(&job, each));
  short_view views[most];
  shortening all = {length, views, 0};
  for (const job_operand *each = job_operands(&job); each->offset; each++)
    if (goes_by_elements(&job, each)) job_set_view(&job, each, shorten(&all, job_view(&job, each)));
  return job_run(engines, work, &job);
}

bool job_run_within_limit(const backend *engines, struct work *work, const any_job *job) {
  const view *leader = job_leader(job);
  if (!leader || !leader->limit) return job_run(engines, work, job);
  uint64_t count = 0;
  return move_between(work, &count, impel_host(), leader->limit->data, leader->limit->place, sizeof count) &&
         run_first_elements(engines, work, *job, count < (uint64_t)leader->length ? (int64_t)count : leader->length);
}
