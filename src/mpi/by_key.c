// Each rank reduces its own rows. The root reduces the ranks' groups, in the order of the ranks, and tells everyone.
#include "mpi/terms.h"
#include "mpi/transport.h"

enum { KEYS, VALUES, COLUMNS };

typedef struct rows {
  impel_range *columns[COLUMNS];
} rows;

// The outputs size themselves, in slots of the scratch.
static rows reduced(collective *c, const impel_range *keys, const impel_range *values) {
  rows groups;
  for (int k = 0; k < COLUMNS; k++) release(groups.columns[k] = scratch_on(c, impel_host(), c->type, 0));
  const impel_range new_keys = impel_new_output(groups.columns[KEYS]);
  const impel_range new_values = impel_new_output(groups.columns[VALUES]);
  const impel_options options = given_on_place(c);
  size_t count;
  LOCAL(c, (impel_reduce_by_unsorted_key)(&new_keys, &new_values, &count, keys, values, &options));
  return groups;
}

static rows rows_on(collective *c, impel_place place, rows model, size_t length) {
  rows made;
  for (int k = 0; k < COLUMNS; k++)
    made.columns[k] = scratch_on(c, place, impel_element_type(*model.columns[k]), length);
  return made;
}

// Copies `from` to the start of `to`.
static void deliver_rows(collective *c, rows to, rows from) {
  for (int k = 0; k < COLUMNS; k++) deliver(c, to.columns[k], from.columns[k]);
}

static void gather_on_root(collective *c, impel_range column) {
  if (c->rank != ROOT) send_to(c, ROOT, column);
  for (int rank = 1; c->rank == ROOT && rank < c->ranks; rank++)
    receive_from(c, rank, impel_slice(column, c->offsets[rank], c->offsets[rank + 1]));
}

impel_status(impel_mpi_reduce_by_unsorted_key)(impel_range *out_keys, impel_range *out_values, const impel_range *keys,
                                               const impel_range *values, MPI_Comm comm, const impel_options *options) {
  collective c;
  collective_begin(&c, "impel_mpi_reduce_by_unsorted_key", keys, comm, options);
  check_new_array(&c, out_keys);
  check_new_array(&c, out_values);
  if (out_keys == out_values) refuse(&c, IMPEL_ERROR_OVERLAP, "both outputs are one variable. Give two.");
  if (c.given.op.builtin == IMPEL_BUILTIN_EXACT_PLUS)
    refuse(&c, IMPEL_ERROR_ARGUMENT, "each rank would round its own sums, so they cannot be exact. Use `impel_plus`.");
  rows groups = reduced(&c, &c.in, values);
  if (is_ok(&c)) state_type(&c, "the type of the totals", impel_element_type(*groups.columns[VALUES]));
  state_function(&c, "`.op`", c.given.op, "impel_plus");
  state_function(&c, "`.equal`", c.given.equal, "the built-in equality");
  state_order(&c);
  if (is_ok(&c) && impel_element_type(*groups.columns[KEYS]) == impel_type_of(impel_span))
    refuse(&c, IMPEL_ERROR_TYPE, "the keys are spans, whose bytes lie on one rank. Use keys that hold no addresses.");
  const size_t own = impel_length(*groups.columns[KEYS]);
  if (!collective_start(&c) || !share_lengths(&c, own)) return collective_end(&c);

  const rows gathered = rows_on(&c, impel_host(), groups, c.rank == ROOT ? total_length(&c) : own);
  deliver_rows(&c, gathered, groups);
  if (!agree(&c)) return collective_end(&c);
  for (int k = 0; k < COLUMNS; k++) gather_on_root(&c, *gathered.columns[k]);
  if (c.rank == ROOT) groups = reduced(&c, gathered.columns[KEYS], gathered.columns[VALUES]);
  if (!agree(&c) || !share_lengths(&c, impel_length(*groups.columns[KEYS]))) return collective_end(&c);

  const rows told = rows_on(&c, impel_host(), groups, length_on(&c, ROOT));
  const rows result = rows_on(&c, c.place, groups, length_on(&c, ROOT));
  if (c.rank == ROOT) deliver_rows(&c, told, groups);
  if (!agree(&c)) return collective_end(&c);
  for (int k = 0; k < COLUMNS; k++) broadcast(&c, *told.columns[k]);
  deliver_rows(&c, result, told);
  return collective_end_with(&c, (impel_range *[]){out_keys, out_values}, result.columns, COLUMNS);
}
