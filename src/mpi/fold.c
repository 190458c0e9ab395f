// Reduce and scan. Each rank folds its own part, and the ranks' totals are folded in their order.
#include "mpi/terms.h"
#include "mpi/transport.h"

#include <math.h>
#include <string.h>

// Where a local call would refuse the types, this gives one for which it does.
static const impel_type *accumulator_type(const collective *c, const impel_range *out) {
  const impel_type *type = impel_accumulator_type(c->type, out ? impel_element_type(*out) : NULL, &c->given);
  return type ? type : c->type;
}

// Returns room for each rank's total. This rank's is filled in if it is wanted.
static impel_range *fold_own_part(collective *c, const impel_type *accumulator, bool is_wanted) {
  const impel_type *partial = impel_partial_type(c->given.op, accumulator);
  impel_range *totals = scratch_on(c, impel_host(), partial, (size_t)c->ranks);
  const impel_range own = impel_slice(*totals, (size_t)c->rank, (size_t)c->rank + 1);
  const impel_range none = impel_slice(c->in, 0, 0);
  if (is_ok(c)) memset(impel_address(own), 0, impel_type_size(partial));
  if (c->given.init.type) LOCAL(c, (impel_reduce)(&own, &none, &c->given));

  impel_options without_init = c->given;
  without_init.init = (impel_value){0};
  if (c->length > 0 && is_wanted) LOCAL(c, (impel_reduce)(&own, &c->in, &without_init));
  state_type(c, "the type of the accumulator", accumulator);
  state_function(c, "`.op`", c->given.op, "impel_plus");
  state_init(c);
  return totals;
}

// Shares the totals, and returns those of the ranks before `end`. An empty rank has none.
static impel_range totals_before(collective *c, const impel_range *totals, int end) {
  char *bytes = impel_address(*totals);
  const size_t size = impel_type_size(impel_element_type(*totals));
  SHARED(c, MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, bytes, (int)size, MPI_BYTE, c->comm));
  size_t count = 0;
  for (int rank = 0; rank < end; rank++)
    if (length_on(c, rank) > 0) memmove(bytes + size * count++, bytes + size * (size_t)rank, size);
  return impel_slice(*totals, 0, count);
}

impel_status(impel_mpi_reduce)(const impel_range *result, const impel_range *in, MPI_Comm comm,
                               const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_reduce", in, comm, options);
  const impel_type *accumulator = accumulator_type(&c, result);
  check_output(&c, result, accumulator, 1);
  const impel_range *totals = fold_own_part(&c, accumulator, true);
  const impel_range *whole = scratch_on(&c, impel_host(), accumulator, 1);
  if (!collective_start(&c)) return collective_end(&c);

  // One rank folds for all, since another kind of processor might round otherwise.
  const impel_range all = totals_before(&c, totals, c.ranks);
  const impel_options on_place = given_on_place(&c);
  if (impel_length(all) == 0) { // the identity is that of the result's type
    LOCAL(&c, (impel_reduce)(result, &c.in, &on_place));
    return collective_end(&c);
  }
  if (c.rank == ROOT) LOCAL(&c, (impel_reduce)(whole, &all, &on_place));
  if (!agree(&c)) return collective_end(&c);
  broadcast(&c, *whole);
  LOCAL(&c, (impel_get)(result, whole, 0, &c.given.site));
  return collective_end(&c);
}

#define DEFINE_CAP(name, T) IMPEL_MAP_WITH(T, name, (T most;), (T x), { return x > env.most ? env.most : x; })
DEFINE_CAP(float_at_most, float);
DEFINE_CAP(double_at_most, double);
DEFINE_CAP(long_double_at_most, long double);
IMPEL_MAP(bool, is_negative, (double x), { return x < 0; });

static bool sums_floats(const collective *c, const impel_type *type) {
  return !c->given.op.declaration && (!c->given.op.builtin || c->given.op.builtin == impel_plus.builtin) &&
         (type == impel_type_of(float) || type == impel_type_of(double) || type == impel_type_of(long double));
}

// A scan and a reduction round differently. So unless some element is negative, a rank's sums stop at the one from
// which the next rank starts.
static impel_range capped(collective *c, const impel_range *out, const impel_type *type, const void *most) {
  size_t position = 0;
  const impel_options options = plain_on_place(c);
  const impel_function test = is_negative;
  LOCAL(c, (impel_find_if)(&position, &c->in, &test, &options));
  const bool rises = position == c->length; // if not, a NaN is no limit, and gives the same kernel
  if (type == impel_type_of(float))
    return impel_mapped_output(impel_bind(float_at_most, rises ? *(const float *)most : NAN), *out);
  if (type == impel_type_of(double))
    return impel_mapped_output(impel_bind(double_at_most, rises ? *(const double *)most : (double)NAN), *out);
  return rises ? impel_mapped_output(impel_bind(long_double_at_most, *(const long double *)most), *out) : *out;
}

// Every rank runs the same scan of all totals, so they agree on where each ends and the next begins.
static impel_range carry_rising_sums(collective *c, const impel_range *out, const impel_range *totals) {
  const impel_type *type = impel_element_type(*totals);
  const impel_range all = totals_before(c, totals, c->ranks);
  const impel_options on_host = {.size = sizeof on_host, .init = c->given.init};
  if (!LOCAL(c, (impel_inclusive_scan)(&all, &all, &on_host))) return *out;
  const char *end = impel_address(*totals);
  for (int rank = 0; rank < c->rank; rank++) {
    if (length_on(c, rank) == 0) continue;
    c->given.init = impel_value_at(type, end);
    end += impel_type_size(type);
  }
  return c->length > 0 && c->offsets[c->rank + 1] < total_length(c) ? capped(c, out, type, end) : *out;
}

static void carry_any_fold(collective *c, const impel_range *carry, const impel_range *totals) {
  const impel_range earlier = totals_before(c, totals, c->rank);
  const impel_options on_place = given_on_place(c);
  if (impel_length(earlier) > 0 && LOCAL(c, (impel_reduce)(carry, &earlier, &on_place)))
    c->given.init = impel_value_at(impel_element_type(*carry), impel_address(*carry));
}

typedef impel_status local_scan(const impel_range *out, const impel_range *in, const impel_options *options);

static impel_status scan(const char *name, local_scan *scan_part, const impel_range *out, const impel_range *in,
                         MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, name, in, comm, options);
  const impel_type *accumulator = accumulator_type(&c, out);
  const impel_range none = impel_slice(c.in, 0, 0);
  LOCAL(&c, scan_part(out, &none, &c.given));
  check_output(&c, out, accumulator, c.length);
  const impel_range *totals = fold_own_part(&c, accumulator, c.rank < c.ranks - 1);
  const impel_range *carry = scratch_on(&c, impel_host(), accumulator, 1);
  if (!collective_start(&c)) return collective_end(&c);

  impel_range target = *out;
  if (sums_floats(&c, accumulator))
    target = carry_rising_sums(&c, out, totals);
  else
    carry_any_fold(&c, carry, totals);
  LOCAL(&c, scan_part(&target, &c.in, &c.given));
  return collective_end(&c);
}

impel_status(impel_mpi_inclusive_scan)(const impel_range *out, const impel_range *in, MPI_Comm comm,
                                       const impel_options *options) {
  return scan("impel_mpi_inclusive_scan", impel_inclusive_scan, out, in, comm, options);
}

impel_status(impel_mpi_exclusive_scan)(const impel_range *out, const impel_range *in, MPI_Comm comm,
                                       const impel_options *options) {
  return scan("impel_mpi_exclusive_scan", impel_exclusive_scan, out, in, comm, options);
}
