#include "algorithms/groups/shortening.h"

#include "call/keys/strings.h"
#include "core/key_parts.h"

enum {
  FEWEST_HASHED_ON_HOST = 1 << 12,
  FEWEST_HASHED_ON_DEVICE = 1 << 14,
  FIRST_ROOM_BYTES = 4 << 20,
  FIRST_ROOM_SHARE = 3,
  FEWEST_PARTITIONED = 1 << 24,
  PIECES = 4, // which are partitioned one after another, to save memory
  PARTITIONED_ROOM_SHARE = 8,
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

static bool suits_tables(const call *c, const grouping *what) {
  const view *keys = what->in.keys;
  return keys->length >= (c->place.kind == IMPEL_PLACE_DEVICE ? FEWEST_HASHED_ON_DEVICE : FEWEST_HASHED_ON_HOST) &&
         what->op && can_be_hashed(c, keys->type, what->less) && what->in.values->type->size <= MAX_SORTED_BYTES;
}

static rows fold_in_tables(call *c, const grouping *what, const view *count, int64_t room) {
  const rows in = what->in;
  const rows out = rows_like(c, in, room);
  RUN(c, fold_groups, out.keys, out.values, count, in.keys, in.values, what->op, neutral_element(c, what->op));
  return out;
}

static void release_rows(call *c, rows each) {
  call_release(c, each.keys->data);
  call_release(c, each.values->data);
}

IMPEL_MAP(uint8_t, partition_of, (uint64_t hash),
          { return (uint8_t)((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U >> 56); });

// The values as they are best moved about.
static view *before_widening(view *values) {
  const bool widens = values->kind == VIEW_CONVERT && values->children[0]->type->size < values->type->size;
  return widens && values->children[0]->type != type_of_stored_bool() ? values->children[0] : values;
}

// Unlike a strided view, this lets a GPU read whole pairs by wide loads.
static view *half_of(call *c, view *pairs, int which) {
  const field *half = &pairs->type->fields[which];
  view *made = view_new(c, VIEW_FIELD, half->type, pairs->length, pairs->argument);
  made->first = (int64_t)half->offset;
  made->children[0] = pairs;
  made->child_count = call_is_ok(c);
  return made;
}

// A GPU's tables are small. But after one pass of a stable sort by a byte of the hash, each block meets few keys.
static rows fewer_rows_by_partitions(call *c, const grouping *what) {
  const int64_t length = what->in.keys->length, piece = (length + PIECES - 1) / PIECES;
  view *source = view_pair(c, what->in.keys, before_widening(what->in.values));
  if (!call_is_ok(c) || source->type->size > MAX_SORTED_BYTES) return (rows){0};
  view *partitions = VIEW_OF(c, LIBRARY_FUNCTION(c, partition_of),
                             VIEW_OF(c, builtin_function(c, FUNCTION_HASH, what->in.keys->type), what->in.keys));
  const rows room = rows_like(c, (rows){partitions, source}, piece);
  const rows out = rows_like(c, what->in, length / PARTITIONED_ROOM_SHARE);
  const view *count = view_scalar(c, type_of_kind(IMPEL_KIND_UINT64));
  const int64_t most = out.keys->length;
  int64_t filled = 0;
  for (int64_t begin = 0; begin < length && filled < most && call_is_ok(c); begin += piece) {
    const int64_t end = smaller(begin + piece, length);
    const rows moved = first_rows(c, room, end - begin);
    assign(c, moved.keys, view_slice(c, partitions, begin, end));
    assign(c, moved.values, view_slice(c, source, begin, end));
    sort_rows(c, &(sorting){moved, .less = builtin_function(c, FUNCTION_LESS, moved.keys->type)}, NO_WORKSPACE);
    if (!call_is_ok(c)) break;
    RUN(c, fold_groups, view_slice(c, out.keys, filled, most), view_slice(c, out.values, filled, most), count,
        half_of(c, moved.values, 0), view_as(c, half_of(c, moved.values, 1), what->op->result, ""), what->op,
        neutral_element(c, what->op));
    filled += smaller(larger(fetch_scalar(c, count), 1), most);
  }
  release_rows(c, room);
  if (filled < most) return first_rows(c, out, filled);
  release_rows(c, out);
  return (rows){0};
}

// A queue cannot wait to learn how many rows are left, so it has room for all.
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
    const int64_t needed = varied(c, fetch_scalar(c, count), length);
    if (needed > 0 && needed <= room) return first_rows(c, folded, needed);
    release_rows(c, folded);
    if (needed <= 0) break;
    room = needed;
  }
  return c->place.kind == IMPEL_PLACE_DEVICE && length >= FEWEST_PARTITIONED ? fewer_rows_by_partitions(c, what)
                                                                             : (rows){0};
}

// Keys without values get zeroes to add up, which suit the tables best.
rows shortened(call *c, grouping what) {
  const bool has_values = what.in.values;
  if (!has_values) {
    const impel_type *type = type_of_kind(IMPEL_KIND_UINT32);
    what.in.values = view_constant(c, type, &(uint32_t){0}, what.in.keys->length);
    what.op = builtin_function(c, FUNCTION_PLUS, type);
  }
  const rows folded = suits_tables(c, &what) ? fewer_rows(c, &what) : (rows){0};
  return (rows){folded.keys, has_values ? folded.values : NULL};
}
