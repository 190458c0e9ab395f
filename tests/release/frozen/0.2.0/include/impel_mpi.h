// Impel over MPI. Each rank holds a part of one long range, and the parts follow each other in the order of the ranks.
// Every rank of `comm` makes the call, with the same types, functions and options. Only the ranges' lengths and places,
// `.on`, `.threads` and `.check` may differ. A failure on one rank is returned on all, with that rank's message.
#ifndef IMPEL_MPI_H
#define IMPEL_MPI_H

#include <impel.h>

#include <mpi.h>

/// Folds the whole of `in`, and gives every rank the same `result`, which is the address of a variable or a range.
/// Options: `.op`, `.init`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. `.op` is associative.
#define impel_mpi_reduce(...) IMPEL_MPI_REDUCE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_REDUCE(result, in, comm, ...) \
  (impel_mpi_reduce)(IMPEL_RESULT(result), IMPEL_RANGE(in), comm, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_reduce)(const impel_range *result, const impel_range *in, MPI_Comm comm,
                                                        const impel_options *options);

/// This rank's part of the inclusive scan of the whole of `in`. The output may be the input. Options: `.op`, `.init`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. `.op` is associative.
/// `out` is at least as long as `in`.
#define impel_mpi_inclusive_scan(...) IMPEL_MPI_INTO(impel_mpi_inclusive_scan, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_INTO(call, out, in, comm, ...) \
  (call)(IMPEL_RANGE(out), IMPEL_RANGE(in), comm, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_inclusive_scan)(const impel_range *out, const impel_range *in,
                                                                MPI_Comm comm, const impel_options *options);

/// The same for the exclusive scan. Your own operator needs `.init`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. `.op` is associative.
/// `out` is at least as long as `in`.
#define impel_mpi_exclusive_scan(...) IMPEL_MPI_INTO(impel_mpi_exclusive_scan, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_exclusive_scan)(const impel_range *out, const impel_range *in,
                                                                MPI_Comm comm, const impel_options *options);

/// Gives every rank the `impel_histogram` of the whole of `in`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. The ends and the number
/// of bins are the same on all.
#define impel_mpi_histogram(...) IMPEL_MPI_HISTOGRAM(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_HISTOGRAM(counts, in, low, high, comm, ...) \
  impel_mpi_histogram_between(IMPEL_RANGE(counts), IMPEL_RANGE(in), low, high, comm, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status impel_mpi_histogram_between(const impel_range *counts, const impel_range *in,
                                                                  long double low, long double high, MPI_Comm comm,
                                                                  const impel_options *options);
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_histogram)(const impel_range *counts, const impel_range *in, double low,
                                                           double high, MPI_Comm comm, const impel_options *options);

/// The same for `impel_histogram_by_edges`. Every rank passes all the edges.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. The edges ascend.
#define impel_mpi_histogram_by_edges(...) IMPEL_MPI_HISTOGRAM_BY_EDGES(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_HISTOGRAM_BY_EDGES(counts, in, edges, comm, ...)                               \
  (impel_mpi_histogram_by_edges)(IMPEL_RANGE(counts), IMPEL_RANGE(in), IMPEL_RANGE(edges), comm, \
                                 IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_histogram_by_edges)(const impel_range *counts, const impel_range *in,
                                                                    const impel_range *edges, MPI_Comm comm,
                                                                    const impel_options *options);

/// Gives every rank the `impel_reduce_by_unsorted_key` of the whole, in two new arrays as `impel_mpi_rebalance` makes
/// one. Their types are those of outputs that size themselves. Options: `.op`, and `.less` together with `.equal`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. `.op` is associative.
/// `keys` and `values` have one length.
#define impel_mpi_reduce_by_unsorted_key(...) IMPEL_MPI_REDUCE_BY_UNSORTED_KEY(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_REDUCE_BY_UNSORTED_KEY(out_keys, out_values, keys, values, comm, ...)                       \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(out_keys, impel_range *) && IMPEL_HAS_TYPE(out_values, impel_range *),        \
                 "This call makes new arrays. Pass the address of an impel_range to receive each: &totals."), \
   (impel_mpi_reduce_by_unsorted_key)(out_keys, out_values, IMPEL_RANGE(keys), IMPEL_RANGE(values), comm,     \
                                      IMPEL_OPTIONS(__VA_ARGS__)))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_reduce_by_unsorted_key)(impel_range *out_keys, impel_range *out_values,
                                                                        const impel_range *keys,
                                                                        const impel_range *values, MPI_Comm comm,
                                                                        const impel_options *options);

/// Fills `out`, on every rank, with the largest elements of the whole of `in`, as a descending sort would start.
/// Options: `.less`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. `out` has one length on
/// all, which is at most that of the whole.
#define impel_mpi_top_k(...) IMPEL_MPI_INTO(impel_mpi_top_k, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_top_k)(const impel_range *out, const impel_range *in, MPI_Comm comm,
                                                       const impel_options *options);

/// Deals the whole of `in` out evenly, in its order; where that leaves a rest, the first ranks get one more.
/// `*part` becomes a new array for you to free, on the place of `in` or on `.on`. A failed call leaves it alone.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options.
#define impel_mpi_rebalance(...) IMPEL_MPI_INTO_NEW(impel_mpi_rebalance, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MPI_INTO_NEW(call, part, in, comm, ...)                                                      \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(part, impel_range *),                                                      \
                 "This call makes a new array. Pass the address of an impel_range to receive it: &part."), \
   (call)(part, IMPEL_RANGE(in), comm, IMPEL_OPTIONS(__VA_ARGS__)))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_rebalance)(impel_range *part, const impel_range *in, MPI_Comm comm,
                                                           const impel_options *options);

/// Sorts the whole of `in`, stably, into a new array `*part` as `impel_mpi_rebalance` makes one. No rank gets more than
/// 1.1 times the mean, or than the mean rounded up if that is more. Options: `.less`, `.descending`.
/// Requires: Every rank of `comm` makes the call, with the same types, functions and options. The type has a built-in
/// order, or `.less` is a strict weak order.
#define impel_mpi_sort(...) IMPEL_MPI_INTO_NEW(impel_mpi_sort, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mpi_sort)(impel_range *part, const impel_range *in, MPI_Comm comm,
                                                      const impel_options *options);

#endif
