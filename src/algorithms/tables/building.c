// The keys' codes are sorted with their positions. That brings repeats together, the first occurrence in front, and it
// counts the distinct keys before any bucket is allocated. The buckets are then filled in the order of their addresses.
#include "algorithms/tables/building.h"

#include "algorithms/sort/sort.h"
#include "algorithms/tables/flatten.h"
#include "call/keys/strings.h"
#include "core/key_parts.h"
#include "range/lookup.h"

enum { MOST_TURNS = 64 };

// Keys for each bucket: in a new table, at most, and after it has grown.
static const double FIRST_LOAD = 2, HIGHEST_LOAD = 2.5, GROWN_LOAD = 1.25;

static impel_key_form form_of(const impel_type *type, bool has_users_hash) {
  if (type_is_string(type)) return IMPEL_STRING_KEYS;
  if (has_users_hash || hashed_bytes(type) > sizeof(uint64_t)) return IMPEL_STORED_KEYS;
  if (type_is_integer(type)) return type_is_signed(type) ? IMPEL_SIGNED_KEYS : IMPEL_UNSIGNED_KEYS;
  return type->kind == IMPEL_KIND_FLOAT || type->kind == IMPEL_KIND_DOUBLE ? IMPEL_REAL_KEYS : IMPEL_SHORT_KEYS;
}

static const function *open_hash(call *c, const impel_type *type) {
  const function *hash = open_function(c, &c->options->hash, OPTION_HASH, type);
  if (!hash->user || hash->arity != 1 || !hash->result || !type_is_integer(hash->result))
    REFUSE(c, ARGUMENT, "%s must map one key to an integer. Define it with IMPEL_MAP(uint64_t, name, (T key), ...).",
           argument_text(c, OPTION_HASH));
  return hash;
}

open_table open_new_table(call *c, view **keys) {
  open_table made = {0};
  if (CALL_HAS(c, HASH) != CALL_HAS(c, EQUAL))
    REFUSE(c, ARGUMENT, "`.hash` brings keys together and `.equal` compares them, so give both or neither.");
  if (CALL_HAS(c, HASH) && call_is_ok(c)) {
    made.hash = open_hash(c, (*keys)->type);
    made.equal = open_equal(c, (*keys)->type);
    *keys = view_as(c, *keys, made.equal->parameters[0], "what the function compares");
  }
  const impel_type *type = (*keys)->type;
  if (!made.hash && !type_is_string(type) && hashed_bytes(type) == 0)
    REFUSE(c, TYPE,
           "%s has no built-in hash. Give `.hash` and `.equal`, or declare a struct of numbers with IMPEL_STRUCT.",
           type->name);
  made.table = (impel_table){.tag = IMPEL_TABLE_TAG,
                             .form = form_of(type, made.hash != NULL),
                             .key_type = (uint16_t)type->index,
                             .key_element = (uint32_t)element_code(type)};
  return made;
}

typedef struct builder {
  call *c;
  open_table *open;
  array_provider *provide;
  void *context;
  bool is_narrow;
} builder;

// The elements of one of the table's arrays, from `kept` on, after it has grown to `length`.
static view *extend(const builder *b, impel_span *array, const impel_type *type, int64_t kept, int64_t length) {
  call *c = b->c;
  if (length > kept && call_is_ok(c))
    array->memory.data = b->provide(c, array, (size_t)kept * type->size, (size_t)length * type->size, b->context);
  array->memory.element = element_code(type);
  array->length = length;
  view *whole = view_new(c, VIEW_STORED, type, length, 0);
  whole->data = array->memory.data;
  whole->step = (int64_t)type->size;
  return view_slice(c, whole, kept, length);
}

static void count_part(impel_key_part part, void *count) { *(int64_t *)count += part.count > 0; }

static void list_part(impel_key_part part, void *end) {
  if (part.count > 0) *(*(impel_key_part **)end)++ = part;
}

// They are for impel_find_in, which does not know the key's fields.
static void store_parts(const builder *b, const impel_type *type) {
  call *c = b->c;
  int64_t count = 0;
  visit_key_parts(type, count_part, &count);
  const size_t bytes = (size_t)count * sizeof(impel_key_part);
  impel_key_part *parts = call_memory(c, bytes), *end = parts;
  const view *stored = extend(b, &b->open->table.parts, impel_type_of(impel_key_part), 0, count);
  if (!parts || !call_is_ok(c)) return;
  visit_key_parts(type, list_part, &end);
  call_move(c, stored->data, c->place, parts, impel_host(), bytes);
}

IMPEL_MAP_WITH(impel_span, stored_string, (impel_table table;), (int64_t position),
               { return impel_stored_key(env.table, position); });
IMPEL_MAP_WITH(int64_t, moved_by, (int64_t distance;), (int64_t offset), { return offset + env.distance; });

static view *store_strings(const builder *b, view *strings) {
  call *c = b->c;
  impel_table *table = &b->open->table;
  const int64_t first = table->length, total = first + strings->length, bytes = table->keys.length;
  const flattening plan = plan_flattening(c, strings);
  view *new_offsets = view_slice(c, plan.offsets, table->parts.length - first, plan.offsets->length);
  assign(c, extend(b, &table->parts, INDEX_TYPE, table->parts.length, total + 1),
         VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, moved_by, bytes), new_offsets));
  flatten(c, extend(b, &table->keys, BYTE_TYPE, bytes, bytes + plan.total), &plan);
  return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, stored_string, *table), view_sequence(c, 0, 1, total));
}

// Returns all the keys of the table, the new ones included.
static view *store_keys(const builder *b, view *keys) {
  if (type_is_string(keys->type)) return store_strings(b, keys);
  impel_table *table = &b->open->table;
  const int64_t size = (int64_t)keys->type->size, total = table->length + keys->length;
  extend(b, &table->keys, BYTE_TYPE, table->length * size, total * size);
  view *all = view_new(b->c, VIEW_STORED, keys->type, total, keys->argument);
  all->data = table->keys.memory.data;
  all->step = size;
  assign(b->c, view_slice(b->c, all, table->length, total), keys);
  return all;
}

// Narrow codes are sorted without their low halves.
IMPEL_MAP_WITH(uint64_t, sorted_code, (int shift;), (uint64_t hash), { return impel_code_of(hash) >> env.shift; });
IMPEL_MAP_WITH(uint64_t, whole_code, (int shift;), (uint64_t sorted), { return sorted << env.shift; });
IMPEL_MAP_WITH(uint64_t, code_of_next_turn, (int shift;), (uint64_t sorted),
               { return impel_later_code(sorted << env.shift, 1) >> env.shift; });
// A dense table needs the hash back. The code of a long hash has a low half, and no dense table holds one.
IMPEL_MAP_WITH(int64_t, position_of_code, (impel_span buckets;), (uint64_t code), {
  if (!impel_is_dense(env.buckets.memory.element)) return impel_position_of_code(env.buckets, code);
  return (uint32_t)code != 0 ? -1 : impel_position_of_hash(env.buckets, impel_short_hash_of(code));
});
IMPEL_MAP(bool, is_long_hash, (uint64_t hash), { return hash >> 32 != 0; });
IMPEL_MAP(bool, is_absent, (int64_t position), { return position < 0; });
IMPEL_MAP(int64_t, holder_of_code, (int64_t in_table, int64_t first), { return in_table < 0 ? first : in_table; });

static int code_shift(const builder *b) { return b->is_narrow ? 32 : 0; }

static view *whole_codes(const builder *b, view *sorted) {
  return VIEW_OF(b->c, LIBRARY_FUNCTION_WITH(b->c, whole_code, code_shift(b)), sorted);
}

static view *positions_in_table(const builder *b, view *sorted) {
  return VIEW_OF(b->c, LIBRARY_FUNCTION_WITH(b->c, position_of_code, b->open->table.buckets), whole_codes(b, sorted));
}

static bool stays_narrow(call *c, const open_table *to, view *hashes) {
  const impel_table *table = &to->table;
  if (table->length + hashes->length >= INT32_MAX) return false;
  if (table->buckets.memory.element == IMPEL_ELEMENT_CODE(impel_wide_bucket)) return false;
  const size_t bytes = to->hash ? 0 : hashed_bytes(type_at(table->key_type));
  if (bytes > 0 && bytes <= sizeof(uint32_t)) return true;
  if (!to->hash && table_stores_keys(table)) return false;
  return first_true(c, VIEW_OF(c, LIBRARY_FUNCTION(c, is_long_hash), hashes)) == hashes->length;
}

// A key that does not equal itself can never be found, so it needs no code.
static view *differences(call *c, const open_table *in, view *keys, view *others) {
  if (!in->equal && !type_is_string(keys->type)) {
    const function *less = builtin_function(c, FUNCTION_LESS, keys->type);
    return VIEW_OF(c, builtin_function(c, FUNCTION_LOGICAL_OR, BOOL_TYPE), VIEW_OF(c, less, keys, others),
                   VIEW_OF(c, less, others, keys));
  }
  const function *equal = in->equal ? in->equal : builtin_function(c, FUNCTION_EQUAL, keys->type);
  view *differ = negation(c, VIEW_OF(c, equal, others, keys));
  if (!in->equal) return differ;
  return VIEW_OF(c, builtin_function(c, FUNCTION_LOGICAL_AND, BOOL_TYPE), differ, VIEW_OF(c, equal, keys, keys));
}

// A sorted copy with less scratch would compute each code several times.
static rows sorted_entries(call *c, rows entries, workspace room) {
  const rows sorted = copy_of_rows(c, &room, entries);
  sort_rows(c, &(sorting){sorted, .less = builtin_function(c, FUNCTION_LESS, entries.keys->type)}, room);
  return sorted;
}

// Sorts the entries, once every key that shares its code with another has moved on to a code of its own.
static rows sorted_without_collisions(const builder *b, rows entries, view *all_keys) {
  call *c = b->c;
  const int64_t first = b->open->table.length, count = entries.keys->length;
  const impel_type *position_type = entries.values->type;
  entries.keys = copy_of(c, entries.keys);
  const workspace room = workspace_new(c, 2 * count, bytes_of_row(entries));
  view *firsts = view_scratch(c, position_type, count), *collides = view_scratch(c, BOOL_TYPE, count);
  for (int turn = 1;; turn++) {
    const rows sorted = sorted_entries(c, entries, room);
    RUN(c, scan, .out = firsts, .in = sorted.values, .op = builtin_function(c, FUNCTION_MIN, position_type),
        .runs = {sorted.keys, builtin_function(c, FUNCTION_EQUAL, sorted.keys->type)});
    view *holders = first == 0
                        ? firsts
                        : VIEW_OF(c, LIBRARY_FUNCTION(c, holder_of_code), positions_in_table(b, sorted.keys), firsts);
    view *is_later = VIEW_OF(c, builtin_function(c, FUNCTION_LESS, INDEX_TYPE), holders, sorted.values);
    assign(c, collides, is_later);
    RUN(c, copy, .out = collides, .mask = is_later,
        .in = differences(c, b->open, view_permute(c, all_keys, sorted.values), view_permute(c, all_keys, holders)));
    if (first_true(c, collides) == count) return sorted;
    if (turn == MOST_TURNS) {
      REFUSE(c, LIMIT, "more than %d distinct keys of %s have one hash. Give a `.hash` that depends on all of the key.",
             MOST_TURNS, argument_text(c, all_keys->argument));
      return sorted;
    }
    view *own = view_permute(c, entries.keys, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, moved_by, -first), sorted.values));
    view *later = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, code_of_next_turn, code_shift(b)), sorted.keys);
    RUN(c, copy, .out = own, .in = view_as(c, later, own->type, ""), .mask = collides);
  }
}

// The first entry of each code that the table does not have yet.
static rows new_entries(const builder *b, rows sorted) {
  call *c = b->c;
  const view *count = view_scalar(c, INDEX_TYPE);
  RUN(c, reduce_runs, .out_keys = sorted.keys, .out_values = sorted.values, .count = count,
      .runs = {sorted.keys, builtin_function(c, FUNCTION_EQUAL, sorted.keys->type)}, .values = sorted.values,
      .op = builtin_function(c, FUNCTION_MIN, sorted.values->type));
  int64_t kept = fetch_scalar(c, count);
  if (b->open->table.length > 0) {
    const rows distinct = {view_slice(c, sorted.keys, 0, kept), view_slice(c, sorted.values, 0, kept)};
    view *both = view_pair(c, distinct.keys, distinct.values);
    kept = select_and_count(c, both, both,
                            VIEW_OF(c, LIBRARY_FUNCTION(c, is_absent), positions_in_table(b, distinct.keys)));
  }
  return (rows){view_slice(c, sorted.keys, 0, kept), view_slice(c, sorted.values, 0, kept)};
}

// The codes are distinct, so each needs only an empty slot. In a new table, the last slots are the likeliest.
#define PUT_ENTRY(bucket_type, T, stored_code)                                                                        \
  for (;; at = impel_next_bucket(at, buckets.length)) {                                                               \
    for (int k = IMPEL_SLOTS - 1; k >= 0; k--) {                                                                      \
      T empty = 0;                                                                                                    \
      if (!impel_atomic_compare_exchange(&impel_at(bucket_type, buckets, at).entries[k], &empty, (T)entry)) continue; \
      impel_at(bucket_type, buckets, at).codes[k] = stored_code;                                                      \
      return;                                                                                                         \
    }                                                                                                                 \
    impel_atomic_or(&impel_at(bucket_type, buckets, at).entries[0], 1);                                               \
  }

IMPEL_EFFECT_WITH(insert_entry, (impel_writable_span buckets; bool homes_are_full;), (uint64_t code, int64_t position),
                  {
                    const impel_writable_span buckets = env.buckets;
                    const uint64_t entry = 2 * (uint64_t)position + 2;
                    if (position < 0) return;
                    int64_t at = impel_home_bucket(code, buckets.length);
                    if (env.homes_are_full) at = impel_next_bucket(at, buckets.length);
                    if (impel_is_narrow(buckets.memory.element))
                      PUT_ENTRY(impel_narrow_bucket, uint32_t, (uint32_t)(code >> 32))
                    PUT_ENTRY(impel_wide_bucket, uint64_t, code)
                  });

IMPEL_MAP_WITH(uint64_t, code_in_slot, (impel_span buckets;), (int64_t slot), {
  const int64_t at = slot / IMPEL_SLOTS, k = slot % IMPEL_SLOTS;
  if (!impel_is_narrow(env.buckets.memory.element)) return impel_at(impel_wide_bucket, env.buckets, at).codes[k];
  return (uint64_t)impel_at(impel_narrow_bucket, env.buckets, at).codes[k] << 32;
});

// -1 for an empty slot.
IMPEL_MAP_WITH(int64_t, position_in_slot, (impel_span buckets;), (int64_t slot), {
  const int64_t at = slot / IMPEL_SLOTS, k = slot % IMPEL_SLOTS;
  if (!impel_is_narrow(env.buckets.memory.element))
    return (int64_t)(impel_at(impel_wide_bucket, env.buckets, at).entries[k] / 2) - 1;
  return (int64_t)(impel_at(impel_narrow_bucket, env.buckets, at).entries[k] / 2) - 1;
});

static void insert(call *c, impel_span buckets, view *codes, view *positions, bool homes_are_full) {
  const impel_writable_span writable = {buckets.length, buckets.memory};
  RUN(c, copy, .in = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, insert_entry, writable, homes_are_full), codes, positions));
}

// New buckets need neither atomics nor clearing. Of the sorted entries that share a home, the first writes that whole
// bucket with four of them, and the empty buckets before it. One more entry, past the end, writes the last empty ones.
#define WRITE_BUCKETS(bucket_type, T, shift, Position)                                                         \
  const int64_t count = env.codes.length, end = env.buckets.length;                                            \
  const int64_t home = i < count ? impel_home_bucket((uint64_t)impel_at(T, env.codes, i) << shift, end) : end; \
  int64_t at = i > 0 ? impel_home_bucket((uint64_t)impel_at(T, env.codes, i - 1) << shift, end) + 1 : 0;       \
  if (at > home) return;                                                                                       \
  bucket_type filled = {{0}, {0}};                                                                             \
  for (; at < home; at++) impel_at(bucket_type, env.buckets, at) = filled;                                     \
  if (i == count) return;                                                                                      \
  for (int k = 0; k <= IMPEL_SLOTS; k++) {                                                                     \
    const int64_t own = i + k < count ? i + k : i;                                                             \
    const T code = impel_at(T, env.codes, own);                                                                \
    const T is_home = (i + k < count) & (impel_home_bucket((uint64_t)code << shift, end) == home);             \
    if (k == IMPEL_SLOTS) filled.entries[0] |= is_home;                                                        \
    if (k == IMPEL_SLOTS) break;                                                                               \
    filled.codes[k] = code & -is_home;                                                                         \
    filled.entries[k] = (2 * (T)(Position) + 2) & -is_home;                                                    \
  }                                                                                                            \
  impel_at(bucket_type, env.buckets, home) = filled;

IMPEL_EFFECT_WITH(write_narrow_buckets, (impel_span codes, positions; impel_writable_span buckets;), (int64_t i),
                  {WRITE_BUCKETS(impel_narrow_bucket, uint32_t, 32, impel_at(uint32_t, env.positions, own))});
IMPEL_EFFECT_WITH(write_wide_buckets, (impel_span codes, positions; impel_writable_span buckets;), (int64_t i),
                  {WRITE_BUCKETS(impel_wide_bucket, uint64_t, 0,
                                 env.positions.memory.element == IMPEL_ELEMENT_CODE(uint32_t)
                                     ? impel_at(uint32_t, env.positions, own)
                                     : impel_at(int64_t, env.positions, own))});

IMPEL_MAP_WITH(bool, share_home, (int64_t bucket_count; int shift;), (uint64_t first, uint64_t second), {
  return impel_home_bucket(first << env.shift, env.bucket_count) ==
         impel_home_bucket(second << env.shift, env.bucket_count);
});

// Gives the table new buckets for its distinct keys at this load, and returns their memory, which is not cleared.
static view *new_buckets(const builder *b, double load) {
  impel_span *buckets = &b->open->table.buckets;
  const int64_t distinct = b->open->table.distinct, count = (int64_t)((double)distinct / load) + 1;
  if (distinct > UINT32_MAX)
    REFUSE(b->c, LIMIT, "%lld distinct keys are past a table's limit of 2^32 - 1.", (long long)distinct);
  const size_t bucket_bytes = b->is_narrow ? sizeof(impel_narrow_bucket) : sizeof(impel_wide_bucket);
  view *words = extend(b, buckets, HASH_TYPE, 0, count * (int64_t)(bucket_bytes / sizeof(uint64_t)));
  buckets->length = count;
  buckets->memory.element =
      b->is_narrow ? IMPEL_ELEMENT_CODE(impel_narrow_bucket) : IMPEL_ELEMENT_CODE(impel_wide_bucket);
  return words;
}

static void fill_first_buckets(const builder *b, rows sorted) {
  call *c = b->c;
  new_buckets(b, FIRST_LOAD);
  const impel_span buckets = b->open->table.buckets, codes = span_of_view(sorted.keys),
                   positions = span_of_view(sorted.values);
  const impel_writable_span writable = {buckets.length, buckets.memory};
  const int64_t count = sorted.keys->length;
  const function *write = b->is_narrow ? LIBRARY_FUNCTION_WITH(c, write_narrow_buckets, codes, positions, writable)
                                       : LIBRARY_FUNCTION_WITH(c, write_wide_buckets, codes, positions, writable);
  RUN(c, copy, .in = VIEW_OF(c, write, view_sequence(c, 0, 1, count + 1)));
  if (count <= IMPEL_SLOTS) return;

  // The few entries that found their homes full are listed first, or else whole warps would wait for each.
  const int64_t rest = count - IMPEL_SLOTS;
  view *crowded = view_scratch(c, sorted.values->type, rest);
  view *is_crowded = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, share_home, buckets.length, code_shift(b)),
                             view_slice(c, sorted.keys, 0, rest), view_slice(c, sorted.keys, IMPEL_SLOTS, count));
  view *numbers = view_as(c, view_sequence(c, IMPEL_SLOTS, 1, rest), crowded->type, "");
  crowded = view_slice(c, crowded, 0, select_and_count(c, crowded, numbers, is_crowded));
  insert(c, buckets, whole_codes(b, view_permute(c, sorted.keys, crowded)), view_permute(c, sorted.values, crowded),
         true);
}

// Moves the table's entries to new buckets.
static void grow(const builder *b, view *codes, view *positions) {
  view *words = new_buckets(b, GROWN_LOAD);
  assign(b->c, words, view_constant(b->c, HASH_TYPE, &(uint64_t){0}, words->length));
  insert(b->c, b->open->table.buckets, codes, positions, false);
}

// The CPU probes buckets by vectors, and has no use for dense tables.
static bool takes_dense_form(const call *c, const open_table *to) {
  return c->place.kind == IMPEL_PLACE_DEVICE && !table_stores_keys(&to->table);
}

static void make_room(const builder *b) {
  call *c = b->c;
  const impel_span old = b->open->table.buckets;
  if (varied(c, impel_is_dense(old.memory.element), takes_dense_form(c, b->open))) {
    view *hashes = hashes_in_window(c, old);
    grow(b, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, sorted_code, 0), hashes), look_up_hashes(c, old, hashes));
    return;
  }
  if ((double)b->open->table.distinct <= (double)old.length * HIGHEST_LOAD &&
      impel_is_narrow(old.memory.element) == b->is_narrow)
    return;
  view *slots = view_sequence(c, 0, 1, old.length * IMPEL_SLOTS);
  grow(b, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, code_in_slot, old), slots),
       VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, position_in_slot, old), slots));
}

hash_window window_for(call *c, const open_table *to, view *keys) {
  return to->table.length == 0 && takes_dense_form(c, to) ? window_of(c, to, keys) : (hash_window){0};
}

// Does nothing, and returns false, if the keys do not suit that.
static bool make_dense(const builder *b, view *keys, hash_window window) {
  call *c = b->c;
  impel_table *table = &b->open->table;
  if (table->length > 0 || !takes_dense_form(c, b->open)) return false;
  if (varied(c, 0, 1)) window = window_of(c, b->open, keys); // other inputs may need these kernels
  if (!window.hashes || !varied(c, window.words > 0, 1)) return false;
  if (window.words == 0) window.words = 1; // in a rehearsal
  const dense_plan plan = plan_dense_table(c, window);
  if (plan.pairs == 0) return false;
  fill_dense_table(c, &plan, extend(b, &table->buckets, HASH_TYPE, 0, plan.pairs));
  table->buckets.memory.element = IMPEL_ELEMENT_CODE(impel_dense_pair);
  table->length = keys->length;
  table->distinct = plan.distinct;
  return true;
}

void add_keys(call *c, open_table *to, view *keys, hash_window window, array_provider *provide, void *context) {
  impel_table *table = &to->table;
  builder b = {c, to, provide, context, false};
  const int64_t first = table->length, count = keys->length;
  const bool has_parts = !to->hash && (table->form == IMPEL_SHORT_KEYS || table->form == IMPEL_STORED_KEYS);
  if (has_parts && table->parts.length == 0) store_parts(&b, keys->type);
  view *all_keys = table_stores_keys(table) ? store_keys(&b, keys) : NULL;
  if (all_keys) {
    all_keys->argument = keys->argument;
    keys = view_slice(c, all_keys, first, first + count);
  }

  if (make_dense(&b, keys, window)) return;
  view *hashes = view_hashes(c, to, keys);
  b.is_narrow = stays_narrow(c, to, hashes);
  view *codes = VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, sorted_code, code_shift(&b)), hashes);
  rows entries = {b.is_narrow ? view_as(c, codes, type_of_kind(IMPEL_KIND_UINT32), "") : codes,
                  view_as(c, view_sequence(c, first, 1, count), type_of_positions(first + count), "")};
  entries = new_entries(&b, all_keys ? sorted_without_collisions(&b, entries, all_keys)
                                     : sorted_entries(c, entries, NO_WORKSPACE));

  table->length += count;
  table->distinct += entries.keys->length;
  if (first == 0) {
    fill_first_buckets(&b, entries);
  } else {
    make_room(&b);
    insert(c, table->buckets, whole_codes(&b, entries.keys), entries.values, false);
  }
}

static char *provide_scratch(call *c, impel_span *array, size_t kept, size_t bytes, void *context) {
  (void)array, (void)kept, (void)context;
  return call_memory_on(c, c->place, bytes);
}

void fill_scratch_table(call *c, open_table *empty, view *keys, hash_window window) {
  add_keys(c, empty, keys, window, provide_scratch, NULL);
}
