// Keys in any order are sorted, and then reduced as runs. Where they repeat, hash tables first make the rows fewer.
#include "algorithms/groups/grouping.h"

#include "algorithms/exact_sum.h"
#include "algorithms/groups/shortening.h"
#include "algorithms/parts/compare.h"
#include "checking/preconditions/preconditions.h"

// Narrow values are sorted as they are, in the memory that wide ones would take, and widened afterwards.
static rows all_rows_sorted(call *c, const grouping *what, workspace room) {
  const rows in = what->in;
  if (!in.values || view_before_widening(in.values) == in.values)
    return sorted_copy(c, &(sorting){in, .less = what->less, .equal = what->equal, .op = what->op}, room);
  if (!room.memory) room = workspace_new(c, in.keys->length, bytes_of_row(in));
  const rows sorted = sorted_copy(c, &(sorting){{in.keys, in.values->children[0]}, .less = what->less}, room);
  return (rows){sorted.keys, view_as(c, sorted.values, in.values->type, "")};
}

static rows sorted_rows(call *c, const grouping *what) {
  workspace room = NO_WORKSPACE;
  const rows folded = shortened(c, *what, &room);
  if (!folded.keys) return all_rows_sorted(c, what, room);
  if (!type_is_number(folded.keys->type)) // which packs them
    return sorted_copy(c, &(sorting){folded, .less = what->less}, room);
  sort_rows(c, &(sorting){folded, .less = what->less}, room);
  return folded;
}

// A job with values and no `op` sums exactly.
static void reduce_runs(call *c, const reduce_runs_job *job) {
  if (job->op || !job->values)
    call_run(c, &(any_job){ENGINE_reduce_runs, .reduce_runs = *job});
  else
    exact_reduce_runs(c, job);
}

// A run of sorted keys ends where the order says so. Unlike `==`, that makes all NaNs one key.
static void reduce_tied_keys(call *c, const reduce_runs_job *job, view *keys, const function *less) {
  const int64_t length = keys->length;
  view *heads = copy_of(c, view_limited_as(view_constant(c, BOOL_TYPE, &(bool){true}, length), keys));
  assign(c, view_slice(c, heads, 1, length),
         goes_before(c, less, view_slice(c, keys, 0, length - 1), view_slice(c, keys, 1, length)));
  if (job->values)
    reduce_runs(
        c, &(reduce_runs_job){
               view_discard(c, BOOL_TYPE, length), job->out_values, job->count, {heads, NULL}, job->values, job->op});
  RUN(c, select, .out = job->out_keys, .count = job->count, .in = keys, .keep = heads);
}

// On a device, counting a few sorted rows takes less time than moving two outputs to arrays of the right size.
static bool counts_first(const call *c, const grouping *what, int64_t length) {
  enum { MOST_ROWS = 1 << 20 };
  return c->new_outputs && c->place.kind == IMPEL_PLACE_DEVICE && what->less && what->op &&
         type_is_exact(what->in.keys->type) && length <= MOST_ROWS;
}

static void reduce_sorted(call *c, const grouping *what, rows sorted, rows out) {
  const reduce_runs_job job = {out.keys, out.values, what->count, {sorted.keys, what->equal}, sorted.values, what->op};
  if (what->less && !what->less->user && !type_is_exact(what->in.keys->type) && sorted.keys->length > 0)
    reduce_tied_keys(c, &job, sorted.keys, what->less);
  else
    reduce_runs(c, &job);
}

int64_t reduce_groups(call *c, const grouping *what) {
  const rows sorted = what->less ? sorted_rows(c, what) : what->in;
  const int64_t length = sorted.keys->length;
  if (what->op && length > 0)
    check_operator(c, sorted.values, what->op, NULL, (parts){.runs = {sorted.keys, what->equal}});
  int64_t room = length;
  if (counts_first(c, what, length)) {
    reduce_sorted(c, what, sorted, first_rows(c, what->out, 0));
    room = fetch_scalar(c, what->count);
  }
  reserve_rooms(c, what->out, room);
  reduce_sorted(c, what, sorted, what->out);
  return length;
}
