// A sample sort: each rank sorts its part, cuts it at common splitters, and sends each rank its stretch of keys.
#include "mpi/rebalance.h"
#include "mpi/runs.h"
#include "mpi/splitters.h"
#include "mpi/terms.h"
#include "mpi/transport.h"

// A local sort calls its keys by the first argument, so it gets the list from the input on.
static const char *behind_first_argument(const char *list) {
  for (int depth = 0; list && *list; list++) {
    depth += (*list == '(' || *list == '[') - (*list == ')' || *list == ']');
    if (*list == ',' && depth == 0) return list + 1;
  }
  return NULL;
}

static impel_range *sorted_copy(collective *c) {
  impel_range *copy = scratch_on(c, c->place, c->type, c->length);
  deliver(c, copy, &c->in);
  impel_options options = c->given;
  options.site.arguments = behind_first_argument(options.site.arguments);
  LOCAL(c, (impel_sort)(copy, &options));
  return copy;
}

// Returns the offsets at which each rank's elements will arrive. Null if the collective is over.
static const size_t *announce(collective *c, const size_t *cuts, size_t *arriving) {
  if (!cuts) return NULL;
  for (int rank = 0; rank < c->ranks; rank++) arriving[rank + 1] = cuts[rank + 1] - cuts[rank];
  if (!SHARED(c, MPI_Alltoall(MPI_IN_PLACE, 0, SIZE_DATATYPE, arriving + 1, 1, SIZE_DATATYPE, c->comm))) return NULL;
  for (int rank = 0; rank < c->ranks; rank++) arriving[rank + 1] += arriving[rank];
  return arriving;
}

static bool is_balanced(const collective *c) {
  const size_t mean = total_length(c) / (size_t)c->ranks;
  for (int rank = 0; rank < c->ranks; rank++)
    if (length_on(c, rank) > mean + mean / 10) return false;
  return true;
}

impel_status(impel_mpi_sort)(impel_range *part, const impel_range *in, MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_sort", in, comm, options);
  check_new_array(&c, part);
  size_t *room = scratch_sizes(&c, (size_t)c.ranks + 1);
  impel_range *own = sorted_copy(&c);
  state_order(&c);
  if (!collective_start(&c) || c.ranks == 1 || total_length(&c) == 0) return collective_end_with(&c, part, own);

  const size_t *cuts = cut_for_ranks(&c, own), *arriving = announce(&c, cuts, room);
  if (!arriving) return collective_end(&c);
  impel_range *runs = scratch_on(&c, c.place, c.type, arriving[c.ranks]);
  if (!exchange(&c, (parts){runs, arriving}, (parts){own, cuts})) return collective_end(&c);
  release(own);
  impel_range *sorted = combine_runs(&c, runs, arriving);
  if (sorted != runs) release(runs);

  // A sample can mislead, and very large elements allow only a small one.
  if (share_lengths(&c, arriving[c.ranks]) && !is_balanced(&c)) sorted = rebalanced(&c, sorted);
  return collective_end_with(&c, part, sorted);
}
