// Each chunk reduces its own rows, and in its turn adds its groups to a pile. The pile is itself reduced
// whenever it has doubled, and by the last chunk. Only that one writes, so the outputs may be the inputs.
#include "algorithms/groups/chunked_grouping.h"

#include "exec/chunked/chunks.h"

#include <stdlib.h>

enum { KEYS, VALUES, COLUMNS, SLACK_SHARE = 10 };

typedef struct pile {
  const grouping *what;
  impel_place place; // the call's own if all its rows fit there, else the host, where the columns grow
  char *columns[COLUMNS];
  int64_t length, settled; // the latter after it was last reduced
} pile;

static view *column_of(rows each, int which) { return which == KEYS ? each.keys : each.values; }

// Exact sums must not be rounded chunk by chunk, and the bytes of strings do not travel with their keys.
void allow_chunked_grouping(call *c, const grouping *what) {
  const rows in = what->in;
  if (!what->less || in.keys->type->has_addresses || (in.values && (!what->op || in.values->type->has_addresses)))
    return;
  const size_t bytes = (size_t)in.keys->length * bytes_of_row(in);
  allow_chunks(c, in.keys->length, bytes + bytes / SLACK_SHARE);
  c->chunking.may_round = in.values && function_may_round(what->op);
  c->chunking.is_grouping = true;
}

static rows reduced(call *c, grouping *own, rows in, rows out) {
  own->in = in;
  own->out = out;
  reduce_groups(c, own);
  return first_rows(c, out, fetch_scalar(c, own->count));
}

// Puts the groups on the pile, behind its first `kept` rows.
static void store(call *c, pile *all, int64_t kept, rows groups) {
  all->length = kept + groups.keys->length;
  for (int k = 0; k < COLUMNS && column_of(groups, k) && call_is_ok(c); k++) {
    const view *column = column_of(groups, k);
    const size_t size = column->type->size;
    char *grown = all->columns[k];
    if (all->place.kind == IMPEL_PLACE_HOST) grown = realloc(grown, (size_t)all->length * size + 1);
    if (!grown) {
      REFUSE(c, MEMORY, "the host has no room for the %lld groups of the chunks.", (long long)all->length);
      return;
    }
    all->columns[k] = grown;
    call_move(c, grown + (size_t)kept * size, all->place, column->data, c->place, (size_t)column->length * size);
  }
}

static rows load(call *c, const pile *all) {
  const rows loaded = rows_like(c, all->what->in, all->length);
  for (int k = 0; k < COLUMNS && column_of(loaded, k); k++) {
    const view *column = column_of(loaded, k);
    call_move(c, column->data, c->place, all->columns[k], all->place, (size_t)column->length * column->type->size);
  }
  return loaded;
}

static void group_chunk(chunk *self, void *context) {
  pile *all = context;
  const grouping *whole = all->what;
  call *c = &self->call;
  const rows in = {chunk_view(self, whole->in.keys, READS), chunk_view(self, whole->in.values, READS)};
  grouping own = {.count = view_scalar(c, INDEX_TYPE),
                  .equal = chunk_function(self, whole->equal),
                  .less = chunk_function(self, whole->less),
                  .op = chunk_function(self, whole->op)};
  if (!chunk_start(self)) return;
  rows groups = reduced(c, &own, in, rows_like(c, in, in.keys->length));
  if (!chunk_take_turn(self)) return;

  const bool is_last = self->share.end == whole->in.keys->length;
  store(c, all, all->length, groups);
  if (self->index == 0) all->settled = all->length;
  if (self->index > 0 && (is_last || all->length >= 2 * all->settled)) {
    groups = load(c, all);
    groups = reduced(c, &own, groups, groups);
    all->settled = groups.keys->length;
    if (!is_last) store(c, all, 0, groups);
  }
  for (int k = 0; is_last && k < COLUMNS && column_of(groups, k); k++) {
    const view *out = column_of(whole->out, k);
    chunk_store(self, out, 0, view_slice(c, column_of(groups, k), 0, smaller(all->settled, out->length)));
  }
  chunk_pass_turn(self);
}

int64_t reduce_groups_in_chunks(call *c, const grouping *what) {
  const view *const leaders[] = {what->in.keys, what->in.values};
  const bool is_on_host = call_streams(c);
  pile all = {what, .place = is_on_host ? impel_host() : c->place};
  const rows room = rows_like(c, what->in, is_on_host ? 0 : what->in.keys->length);
  for (int k = 0; k < COLUMNS && column_of(room, k) && !is_on_host; k++) all.columns[k] = column_of(room, k)->data;
  if (what->in.keys->length > 0) {
    cutting cuts;
    cut_job(&cuts, c, what->in.keys->length, c->chunking.plan->usual_length, leaders, COLUMNS);
    call_has_no_fault(c, run_chunks(c, &cuts, group_chunk, &all));
  }
  for (int k = 0; k < COLUMNS && is_on_host; k++) free(all.columns[k]);
  scalar_set_integer(c, what->count, all.settled);
  return all.settled;
}
