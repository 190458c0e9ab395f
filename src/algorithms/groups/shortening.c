#include "algorithms/groups/shortening.h"

#include "call/keys/strings.h"
#include "core/key_parts.h"

enum {
  FEWEST_HASHED = 1 << 12,
  FIRST_ROOM_BYTES = 4 << 20,
  ROWS_FOR_A_FOLDED_ROW = 3,

  // On a GPU, the first room is a share of the rows' bytes, within bounds.
  FIRST_ROOM_SHARE = 64,
  LEAST_FIRST_ROOM_BYTES = 2 << 20,
  MOST_FIRST_ROOM_BYTES = 24 << 20,

  // Partitions and their folded rows take the memory that a sort would take.
  SLACK_SHARE = 14,
  LEAST_BYTES_COPIED_ONCE = 32 << 20,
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

static void fold_in_tables(call *c, const grouping *what, rows out, const view *count, char *partitions) {
  RUN(c, fold_groups, out.keys, out.values, count, what->in.keys, what->in.values, what->op,
      neutral_element(c, what->op), partitions);
}

// Null keys if the folded rows do not fit. `*needed` is then the room that the engine asks for.
static rows try_tables(call *c, const grouping *what, rows out, char *partitions, int64_t *needed) {
  const view *count = view_scalar(c, type_of_kind(IMPEL_KIND_UINT64));
  fold_in_tables(c, what, out, count, partitions);
  *needed = varied(c, fetch_scalar(c, count), what->in.keys->length);
  return *needed > 0 && *needed <= out.keys->length ? first_rows(c, out, *needed) : (rows){0};
}

static int64_t first_room(const call *c, rows in) {
  const int64_t length = in.keys->length, row_bytes = (int64_t)bytes_of_row(in), bytes = length * row_bytes;
  const int64_t on_gpu = clamp(bytes / FIRST_ROOM_SHARE, LEAST_FIRST_ROOM_BYTES, MOST_FIRST_ROOM_BYTES);
  return smaller(length / ROWS_FOR_A_FOLDED_ROW, (has_partitions(c) ? on_gpu : FIRST_ROOM_BYTES) / row_bytes);
}

static rows folded_stretches(call *c, const grouping *what) {
  int64_t room = first_room(c, what->in);
  for (int attempt = 0; attempt < 2 && room > 0 && room < what->in.keys->length; attempt++) {
    const rows out = rows_like(c, what->in, room), folded = try_tables(c, what, out, NULL, &room);
    if (folded.keys) return folded;
    call_release(c, out.keys->data);
    call_release(c, out.values->data);
  }
  return (rows){0};
}

static view *partitions_in(call *c, workspace *room, rows in) {
  return workspace_array(c, room, type_of_kind(IMPEL_KIND_UINT8),
                         in.keys->length * (int64_t)partitioned_row_bytes(in.keys, in.values));
}

// `row_bytes` leaves out values that stand in for none.
static rows folded_partitions(call *c, const grouping *what, size_t row_bytes, workspace *spare) {
  const rows in = what->in;
  const int64_t length = in.keys->length;
  const bool is_short = length * (int64_t)row_bytes < LEAST_BYTES_COPIED_ONCE;
  workspace rest = *spare = workspace_new(c, is_short ? 2 * length : length + length / SLACK_SHARE, row_bytes);
  const view *partitions = partitions_in(c, &rest, in);
  int64_t room = smaller(workspace_capacity(rest, bytes_of_row(in)), length / ROWS_FOR_A_FOLDED_ROW);
  rows out = {workspace_array(c, &rest, in.keys->type, room), NULL};
  out.values = workspace_array(c, &rest, in.values->type, room);
  const rows folded = try_tables(c, what, out, partitions->data, &room);
  if (folded.keys) *spare = workspace_of(partitions);
  return folded;
}

// A queue cannot wait to learn how many rows are left, so it has room for all.
static rows folded_without_waiting(call *c, const grouping *what, workspace *spare) {
  const int64_t length = what->in.keys->length;
  const view *count = view_scratch(c, type_of_kind(IMPEL_KIND_UINT64), 1);
  const rows folded = rows_like(c, what->in, length);
  if (has_partitions(c)) *spare = workspace_new(c, length, bytes_of_row(what->in));
  workspace rest = *spare;
  fold_in_tables(c, what, folded, count, has_partitions(c) ? partitions_in(c, &rest, what->in)->data : NULL);
  folded.keys->limit = folded.values->limit = count;
  return folded;
}

// Keys without values get zeroes to add up, which suit the tables best.
rows shortened(call *c, grouping what, workspace *spare) {
  const rows given = what.in;
  if (!given.values) {
    const impel_type *type = type_of_kind(IMPEL_KIND_UINT32);
    what.in.values = view_constant(c, type, &(uint32_t){0}, what.in.keys->length);
    what.op = builtin_function(c, FUNCTION_PLUS, type);
  }
  if (!call_is_ok(c) || !suits_tables(c, &what)) return (rows){0};
  rows folded = c->is_asynchronous ? folded_without_waiting(c, &what, spare) : folded_stretches(c, &what);
  if (!folded.keys && has_partitions(c)) folded = folded_partitions(c, &what, bytes_of_row(given), spare);
  return (rows){folded.keys, given.values ? folded.values : NULL};
}
