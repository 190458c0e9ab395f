#include "mpi/rebalance.h"

#include "mpi/terms.h"
#include "mpi/transport.h"

size_t start_of_share(const collective *c, int rank) {
  const size_t total = total_length(c), ranks = (size_t)c->ranks;
  return total / ranks * (size_t)rank + least(total % ranks, (size_t)rank);
}

impel_range *rebalanced(collective *c, const impel_range *part) {
  const size_t old_begin = c->offsets[c->rank], old_end = c->offsets[c->rank + 1];
  const size_t new_begin = start_of_share(c, c->rank), new_end = start_of_share(c, c->rank + 1);
  size_t *leaving = scratch_sizes(c, (size_t)c->ranks + 1), *arriving = scratch_sizes(c, (size_t)c->ranks + 1);
  for (int rank = 0; is_ok(c) && rank <= c->ranks; rank++) {
    leaving[rank] = clamped(start_of_share(c, rank), old_begin, old_end) - old_begin;
    arriving[rank] = clamped(c->offsets[rank], new_begin, new_end) - new_begin;
  }
  impel_range *share = scratch_on(c, c->place, c->type, new_end - new_begin);
  exchange(c, (parts){share, arriving}, (parts){part, leaving});
  return share;
}

impel_status(impel_mpi_rebalance)(impel_range *part, const impel_range *in, MPI_Comm comm,
                                  const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_rebalance", in, comm, options);
  check_new_array(&c, part);
  // A copy takes the same options.
  const impel_range nowhere = impel_discard_typed(c.type, 0), none = impel_slice(c.in, 0, 0);
  LOCAL(&c, (impel_copy)(&nowhere, &none, &c.given));
  if (!collective_start(&c)) return collective_end(&c);
  impel_range *share = rebalanced(&c, &c.in);
  return collective_end_with(&c, &part, &share, 1);
}
