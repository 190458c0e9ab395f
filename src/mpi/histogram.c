// Each rank counts its own part, and MPI adds up the counts.
#include "mpi/terms.h"
#include "mpi/transport.h"

#define COUNTER_TYPE impel_type_of(uint64_t)

// Floating-point counts round, as in a local call.
static uint64_t largest_count_in(const impel_type *type) {
  switch (impel_type_kind(type)) {
  case IMPEL_KIND_BOOL: return 1;
  case IMPEL_KIND_INT8: return INT8_MAX;
  case IMPEL_KIND_UINT8: return UINT8_MAX;
  case IMPEL_KIND_INT16: return INT16_MAX;
  case IMPEL_KIND_UINT16: return UINT16_MAX;
  case IMPEL_KIND_INT32: return INT32_MAX;
  case IMPEL_KIND_UINT32: return UINT32_MAX;
  default: return UINT64_MAX;
  }
}

static impel_status add_counts(collective *c, const impel_range *counts, const impel_range *own) {
  const impel_range *sums = scratch_on(c, impel_host(), COUNTER_TYPE, impel_length(*own));
  deliver(c, sums, own);
  if (!collective_start(c)) return collective_end(c);
  if (total_length(c) > largest_count_in(impel_element_type(*counts)))
    refuse(c, IMPEL_ERROR_TYPE, "a count may have to hold %zu, which does not fit in %s. Use a wider type.",
           total_length(c), impel_type_name(impel_element_type(*counts)));
  if (!agree(c)) return collective_end(c);
  add_up(c, *sums);
  deliver(c, counts, sums);
  return collective_end(c);
}

impel_status impel_mpi_histogram_between(const impel_range *counts, const impel_range *in, long double low,
                                         long double high, MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_histogram", in, comm, options);
  const size_t bins = counts ? impel_length(*counts) : 0;
  check_output(&c, counts, COUNTER_TYPE, bins);
  const impel_range *own = scratch_on(&c, c.place, COUNTER_TYPE, bins);
  LOCAL(&c, impel_histogram_between(own, &c.in, low, high, &c.given));
  state_term(&c, "the bins", "%zu from %.21Lg to %.21Lg", bins, low, high);
  return add_counts(&c, counts, own);
}

impel_status(impel_mpi_histogram)(const impel_range *counts, const impel_range *in, double low, double high,
                                  MPI_Comm comm, const impel_options *options) {
  return impel_mpi_histogram_between(counts, in, low, high, comm, options);
}

impel_status(impel_mpi_histogram_by_edges)(const impel_range *counts, const impel_range *in, const impel_range *edges,
                                           MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_histogram_by_edges", in, comm, options);
  const size_t edge_count = edges ? impel_length(*edges) : 0, bins = most(edge_count, 1) - 1;
  check_output(&c, counts, COUNTER_TYPE, bins);
  const impel_range *own = scratch_on(&c, c.place, COUNTER_TYPE, bins);
  LOCAL(&c, (impel_histogram_by_edges)(own, &c.in, edges, &c.given));

  const impel_range *compared = scratch_on(&c, impel_host(), impel_type_of(double), edge_count);
  deliver(&c, compared, edges);
  state_term(&c, "the edges", "%zu edges", edge_count);
  extend_term(&c, impel_address(*compared), edge_count * sizeof(double));
  return add_counts(&c, counts, own);
}
