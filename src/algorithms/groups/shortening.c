#include "algorithms/groups/shortening.h"

#include "call/keys/strings.h"
#include "core/key_parts.h"

enum {
  FEWEST_HASHED = 1 << 12,
  FIRST_ROOM_BYTES = 4 << 20,
  FIRST_ROOM_SHARE = 3,
  FIRST_ROOM_BYTES_ON_GPU = 24 << 20,
  PARTITIONED_ROOM_SHARE = 12,
  MOST_BYTES_COPIED_TWICE = 32 << 20,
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

static bool can_be_hashed(const call *c, const impel_type *keys, const function *less) {
  const bool takes_long_keys = c->place.kind != IMPEL_PLACE_DEVICE;
  if (less->user) return takes_long_keys && is_string_order(less);
  const size_t bytes = hashed_bytes(keys);
  return bytes > 0 && (takes_long_keys || bytes <= sizeof(uint64_t)) && keys->size <= MAX_SORTED_BYTES;
}

static bool has_partitions(const call *c) { return c->backend->least_folded_bytes != NULL; }

static bool suits_tables(const call *c, const grouping *what) {
  const view *keys = what->in.keys;
  const int64_t bytes = keys->length * (int64_t)bytes_of_row(what->in);
  return keys->length >= FEWEST_HASHED &&
         (!has_partitions(c) || bytes >= c->backend->least_folded_bytes(c->place.device)) && what->op &&
         can_be_hashed(c, keys->type, what->less) && what->in.values->type->size <= MAX_SORTED_BYTES;
}

static rows fold_in_tables(call *c, const grouping *what, const view *count, int64_t room, bool partitions) {
  const rows in = what->in;
  const rows out = rows_like(c, in, room);
  RUN(c, fold_groups, out.keys, out.values, count, in.keys, in.values, what->op, neutral_element(c, what->op),
      partitions);
  return out;
}

static void release_rows(call *c, rows each) {
  call_release(c, each.keys->data);
  call_release(c, each.values->data);
}

// If the folded rows do not fit, their keys are null, and `*room` is what the engine asks for.
static rows try_tables(call *c, const grouping *what, int64_t *room, bool partitions) {
  const view *count = view_scalar(c, type_of_kind(IMPEL_KIND_UINT64));
  const rows folded = fold_in_tables(c, what, count, *room, partitions);
  *room = varied(c, fetch_scalar(c, count), what->in.keys->length);
  if (*room > 0 && *room <= folded.keys->length) return first_rows(c, folded, *room);
  release_rows(c, folded);
  return (rows){0};
}

// The partitions and this many folded rows stay within the scratch that a sort would take.
static int64_t room_beside_partitions(rows in) {
  const int64_t length = in.keys->length, bytes = (int64_t)bytes_of_row(in);
  const int64_t saved = (int64_t)(in.values->type->size - view_before_widening(in.values)->type->size);
  if (length * bytes <= MOST_BYTES_COPIED_TWICE) return length / FIRST_ROOM_SHARE;
  return smaller(length / PARTITIONED_ROOM_SHARE + length / bytes * saved, length / FIRST_ROOM_SHARE);
}

// A queue cannot wait to learn how many rows are left, so it has room for all.
static rows fewer_rows(call *c, const grouping *what) {
  const int64_t length = what->in.keys->length;
  if (c->is_asynchronous) {
    const view *count = view_scratch(c, type_of_kind(IMPEL_KIND_UINT64), 1);
    const rows folded = fold_in_tables(c, what, count, length, has_partitions(c));
    folded.keys->limit = folded.values->limit = count;
    return folded;
  }
  const int64_t bytes = has_partitions(c) ? FIRST_ROOM_BYTES_ON_GPU : FIRST_ROOM_BYTES;
  const int64_t most = has_partitions(c) ? room_beside_partitions(what->in) : length / FIRST_ROOM_SHARE;
  int64_t room = smaller(most, bytes / (int64_t)bytes_of_row(what->in));
  rows folded = try_tables(c, what, &room, false);
  if (!folded.keys && room > 0 && room < length) folded = try_tables(c, what, &room, false);
  if (folded.keys || !has_partitions(c)) return folded;
  room = most;
  return try_tables(c, what, &room, true);
}

// Keys without values get zeroes to add up, which suit the tables best.
rows shortened(call *c, grouping what) {
  const bool has_values = what.in.values;
  if (!has_values) {
    const impel_type *type = type_of_kind(IMPEL_KIND_UINT32);
    what.in.values = view_constant(c, type, &(uint32_t){0}, what.in.keys->length);
    what.op = builtin_function(c, FUNCTION_PLUS, type);
  }
  const rows folded = call_is_ok(c) && suits_tables(c, &what) ? fewer_rows(c, &what) : (rows){0};
  return (rows){folded.keys, has_values ? folded.values : NULL};
}
