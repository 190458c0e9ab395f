// Keys in any order are sorted, and then reduced as runs. Where they repeat, hash tables first make the rows fewer.
#include "algorithms/groups/grouping.h"

#include "algorithms/compare.h"
#include "algorithms/exact_sum.h"
#include "checking/preconditions/preconditions.h"
#include "core/key_parts.h"

enum {
  FEWEST_HASHED_ON_HOST = 1 << 12,
  FEWEST_HASHED_ON_DEVICE = 1 << 14,
  FIRST_ROOM_BYTES = 4 << 20,
  FIRST_ROOM_SHARE = 3,
};

static void negate_zeroes(char *element, const impel_type *type) {
  if (type_is_float(type)) type_convert_one(element, type, &(double){-0.0}, type_of_kind(IMPEL_KIND_DOUBLE));
  for (const field *part = type->fields; part && part < type->fields + type->field_count; part++)
    for (size_t item = 0; item < part->count; item++)
      negate_zeroes(element + part->offset + item * part->type->size, part->type);
}

// As fold_groups_job has it. For sums of floats that is -0.0, since 0.0 + -0.0 is 0.0.
static const void *neutral_element(call *c, const function *op) {
  if (op->kind == FUNCTION_USER || op->kind > FUNCTION_BIT_XOR) return NULL;
  if (op->kind != FUNCTION_PLUS) return type_is_integer(op->result) ? open_start(c, op, op->result) : NULL;
  char *zero = call_memory(c, op->result->size);
  if (zero) negate_zeroes(memset(zero, 0, op->result->size), op->result);
  return zero;
}

static bool suits_tables(const call *c, const grouping *what) {
  const view *keys = what->in.keys;
  const size_t key_bytes = hashed_bytes(keys->type);
  return keys->length >= (c->place.kind == IMPEL_PLACE_DEVICE ? FEWEST_HASHED_ON_DEVICE : FEWEST_HASHED_ON_HOST) &&
         what->op && !what->less->user && key_bytes > 0 && key_bytes <= sizeof(uint64_t) &&
         keys->type->size <= MAX_SORTED_BYTES && what->in.values->type->size <= MAX_SORTED_BYTES;
}

static rows fold_in_tables(call *c, const grouping *what, const view *count, int64_t room) {
  const rows in = what->in;
  const rows out = rows_like(c, in, room);
  RUN(c, fold_groups, out.keys, out.values, count, in.keys, in.values, what->op, neutral_element(c, what->op));
  return out;
}

// Rows in scratch that reduce to the same groups, or null keys. A queue cannot wait to learn how many there are, so it
// has room for all.
static rows fewer_rows(call *c, const grouping *what) {
  const impel_type *counter = type_of_kind(IMPEL_KIND_UINT64);
  const int64_t length = what->in.keys->length;
  if (c->is_asynchronous) {
    const view *count = view_scratch(c, counter, 1);
    const rows folded = fold_in_tables(c, what, count, length);
    folded.keys->limit = folded.values->limit = count;
    return folded;
  }
  const view *count = view_scalar(c, counter);
  int64_t room = smaller(length / FIRST_ROOM_SHARE, (int64_t)(FIRST_ROOM_BYTES / bytes_of_row(what->in)));
  for (int attempt = 0; attempt < 2 && room < length; attempt++) {
    const rows folded = fold_in_tables(c, what, count, room);
    const int64_t needed = fetch_scalar(c, count);
    if (needed > 0 && needed <= room)
      return (rows){view_slice(c, folded.keys, 0, needed), view_slice(c, folded.values, 0, needed)};
    call_release(c, folded.keys->data);
    call_release(c, folded.values->data);
    if (needed <= 0) break;
    room = needed;
  }
  return (rows){0};
}

// Keys without values get zeroes to add up, which suit the tables best.
static rows shortened(call *c, grouping what) {
  const bool has_values = what.in.values;
  if (!has_values) {
    const impel_type *type = type_of_kind(IMPEL_KIND_UINT32);
    what.in.values = view_constant(c, type, &(uint32_t){0}, what.in.keys->length);
    what.op = builtin_function(c, FUNCTION_PLUS, type);
  }
  const rows folded = suits_tables(c, &what) ? fewer_rows(c, &what) : (rows){0};
  return (rows){folded.keys, has_values ? folded.values : NULL};
}

static rows sorted_rows(call *c, const grouping *what) {
  const rows folded = shortened(c, *what);
  if (!folded.keys)
    return sorted_copy(c, &(sorting){what->in, .less = what->less, .equal = what->equal, .op = what->op}, NO_WORKSPACE);
  if (!type_is_number(folded.keys->type)) // which packs them
    return sorted_copy(c, &(sorting){folded, .less = what->less}, NO_WORKSPACE);
  sort_rows(c, &(sorting){folded, .less = what->less}, NO_WORKSPACE);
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

int64_t reduce_groups(call *c, const grouping *what) {
  const function *less = what->less;
  const rows sorted = less ? sorted_rows(c, what) : what->in;
  const int64_t length = sorted.keys->length;
  const runs found = {sorted.keys, what->equal};
  const reduce_runs_job job = {what->out.keys, what->out.values, what->count, found, sorted.values, what->op};
  if (what->op && length > 0) check_operator(c, sorted.values, what->op, NULL, (parts){.runs = found});
  if (less && !less->user && !type_is_exact(what->in.keys->type) && length > 0)
    reduce_tied_keys(c, &job, sorted.keys, less);
  else
    reduce_runs(c, &job);
  return length;
}
