// Each rank finds its own largest elements. Neighbouring groups of ranks then merge theirs, in a tree.
#include "mpi/terms.h"
#include "mpi/transport.h"

// How many candidates the `count` ranks from `first` on have between them.
static size_t candidates_of(const collective *c, size_t first, size_t count, size_t wanted) {
  return least(wanted, c->offsets[least(first + count, (size_t)c->ranks)] - c->offsets[first]);
}

// Returns the array that starts with the result on the root. `best` and `spare` have room for twice `wanted`.
static const impel_range *merge_towards_root(collective *c, const impel_range *best, const impel_range *spare,
                                             size_t wanted) {
  const size_t rank = (size_t)c->rank;
  impel_options descending = given_on_place(c);
  descending.descending = true;
  for (size_t group = 1; group < (size_t)c->ranks; group *= 2) {
    const size_t held = candidates_of(c, rank, group, wanted);
    const impel_range earlier = impel_slice(*best, 0, held);
    if (rank & group) {
      send_to(c, (int)(rank - group), earlier);
      break;
    }
    if (rank + group >= (size_t)c->ranks) continue;
    const impel_range later = impel_slice(*best, held, held + candidates_of(c, rank + group, group, wanted));
    const impel_range *merged = spare;
    receive_from(c, (int)(rank + group), later);
    LOCAL(c, (impel_merge)(merged, &earlier, &later, &descending));
    spare = best;
    best = merged;
  }
  return best;
}

impel_status(impel_mpi_top_k)(const impel_range *out, const impel_range *in, MPI_Comm comm,
                              const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_top_k", in, comm, options);
  const size_t wanted = out ? impel_length(*out) : 0;
  check_output(&c, out, c.type, wanted);
  const impel_range *own = scratch_on(&c, c.place, c.type, least(wanted, c.length));
  LOCAL(&c, (impel_top_k)(own, &c.in, &c.given));
  state_order(&c);
  state_term(&c, "the length of the output", "%zu", wanted);
  if (!collective_start(&c)) return collective_end(&c);

  if (wanted > total_length(&c))
    refuse(&c, IMPEL_ERROR_BOUNDS, "the output asks for %zu elements, but the ranks together have %zu. Slice it.",
           wanted, total_length(&c));
  const impel_range *best = scratch_on(&c, impel_host(), c.type, 2 * wanted);
  const impel_range *spare = scratch_on(&c, impel_host(), c.type, 2 * wanted);
  deliver(&c, best, own);
  if (!agree(&c)) return collective_end(&c);

  const impel_range largest = impel_slice(*merge_towards_root(&c, best, spare, wanted), 0, wanted);
  if (!agree(&c)) return collective_end(&c);
  broadcast(&c, largest);
  deliver(&c, out, &largest);
  return collective_end(&c);
}
