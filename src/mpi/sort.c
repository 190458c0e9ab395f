// A sample sort: each rank groups its keys by common splitters, sends each rank its stretch of them, and sorts what
// arrives. Equal keys keep their order in every step.
#include "mpi/grouping.h"
#include "mpi/rebalance.h"
#include "mpi/terms.h"
#include "mpi/transport.h"

// Where each class starts among grouped keys, and then their number.
typedef struct class_starts {
  size_t *own;
  size_t *earlier; // summed over the ranks before this one
  size_t *whole;   // summed over all ranks
} class_starts;

static void add_up_starts(collective *c, class_starts starts) {
  const int count = (int)class_count(c) + 1;
  SHARED(c, MPI_Scan(starts.own, starts.earlier, count, SIZE_DATATYPE, MPI_SUM, c->comm));
  SHARED(c, MPI_Allreduce(starts.own, starts.whole, count, SIZE_DATATYPE, MPI_SUM, c->comm));
  for (int k = 0; k < count; k++) starts.earlier[k] -= starts.own[k];
}

// A class of equal keys, lined up rank by rank, can be cut anywhere. This rank's cut, for the one nearest to `wanted`.
static size_t cut_among_equals(class_starts starts, size_t tied, size_t wanted) {
  const size_t first = starts.whole[tied] + starts.earlier[tied + 1] - starts.earlier[tied];
  const size_t held = starts.own[tied + 1] - starts.own[tied];
  return starts.own[tied] + clamped(wanted, first, first + held) - first;
}

// Returns the keys grouped, and writes the `ranks + 1` offsets of those for each rank.
static impel_range *group_for_ranks(collective *c, size_t *cuts, const impel_range *keys) {
  splitters chosen;
  if (!choose_splitters(c, &chosen, keys)) return NULL;
  const size_t count = class_count(c) + 1;
  const class_starts starts = {scratch_sizes(c, count), scratch_sizes(c, count), scratch_sizes(c, count)};
  size_t *ended = scratch_sizes(c, (size_t)c->ranks - 1); // the class that each splitter ends
  const impel_range ended_classes = impel_wrap(size_t, ended, (size_t)c->ranks - 1);
  deliver(c, &ended_classes, classify(c, &chosen, &chosen.keys));

  impel_range *classes = classify(c, &chosen, keys), *grouped = group_by_class(c, starts.own, keys, classes);
  release(classes);
  if (!agree(c)) return NULL;
  add_up_starts(c, starts);
  for (int rank = 0; rank < c->ranks - 1; rank++) {
    const size_t cut = chosen.is_frequent[rank] ? cut_among_equals(starts, ended[rank], start_of_share(c, rank + 1))
                                                : starts.own[ended[rank] + 1];
    cuts[rank + 1] = most(cut, cuts[rank]); // so that even a broken order loses no element
  }
  cuts[c->ranks] = c->length;
  return grouped;
}

// Returns the keys that fall to this rank, in the order of the whole. Null if the collective is over.
static impel_range *deal_out(collective *c, const impel_range *keys) {
  size_t *leaving = scratch_sizes(c, (size_t)c->ranks + 1), *arriving = scratch_sizes(c, (size_t)c->ranks + 1);
  impel_range *grouped = group_for_ranks(c, leaving, keys);
  if (!grouped) return NULL;
  for (int rank = 0; rank < c->ranks; rank++) arriving[rank + 1] = leaving[rank + 1] - leaving[rank];
  if (!SHARED(c, MPI_Alltoall(MPI_IN_PLACE, 0, SIZE_DATATYPE, arriving + 1, 1, SIZE_DATATYPE, c->comm))) return NULL;
  for (int rank = 0; rank < c->ranks; rank++) arriving[rank + 1] += arriving[rank];

  impel_range *dealt = scratch_on(c, c->place, c->type, arriving[c->ranks]);
  if (!exchange(c, (parts){dealt, arriving}, (parts){grouped, leaving})) return NULL;
  release(grouped);
  return dealt;
}

static bool is_balanced(const collective *c) {
  const size_t mean = total_length(c) / (size_t)c->ranks;
  for (int rank = 0; rank < c->ranks; rank++)
    if (length_on(c, rank) > mean + mean / 10) return false;
  return true;
}

static bool is_stored_at_work(const collective *c) {
  const impel_place place = impel_place_of(c->in);
  return impel_address(c->in) && place.kind == c->place.kind && place.device == c->place.device;
}

impel_status(impel_mpi_sort)(impel_range *part, const impel_range *in, MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_sort", in, comm, options);
  check_new_array(&c, part);
  if (c.ranks > MAX_SORTING_RANKS)
    refuse(&c, IMPEL_ERROR_LIMIT, "there are %d ranks, and the limit is %d.", c.ranks, MAX_SORTING_RANKS);
  sort_here(&c, scratch_on(&c, c.place, c.type, 0)); // checks the order and the options
  state_order(&c);
  const bool needs_copy = c.ranks == 1 || !is_stored_at_work(&c);
  impel_range *copy = scratch_on(&c, c.place, c.type, needs_copy ? c.length : 0), *sorted = copy;
  if (needs_copy) deliver(&c, copy, &c.in);
  if (!collective_start(&c)) return collective_end(&c);

  if (c.ranks > 1 && total_length(&c) > 0) {
    sorted = deal_out(&c, needs_copy ? copy : &c.in);
    if (!sorted) return collective_end(&c);
    release(copy);
  }
  sort_here(&c, sorted);
  // A sample can mislead, and short parts or very large elements allow only a small one.
  if (share_lengths(&c, impel_length(*sorted)) && !is_balanced(&c)) sorted = rebalanced(&c, sorted);
  return collective_end_with(&c, &part, &sorted, 1);
}
