// A join finds, for each row of the first input, a stretch of matching rows in a list of the second's. It then expands
// the stretches into pairs, with equal work for each pair.
#include "algorithms/parts/compare.h"
#include "algorithms/sort/sort.h"
#include "algorithms/tables/building.h"
#include "algorithms/tables/flatten.h"
#include "call/keys/strings.h"
#include "checking/preconditions/preconditions.h"
#include "core/key_parts.h"

// A table of the second input makes the pairs in their order, so it is worth being this many times the larger.
enum { SECOND_SIDE_PREFERENCE = 4 };

typedef struct join {
  view *first, *second;
  view *first_out, *second_out, *count;
  bool keeps_unmatched;
  const function *less; // null with a user's hash
  open_table table;     // all zeroes if the keys have no hash
} join;

// Row i of the first input matches rows[begins[i]] up to rows[ends[i]]. Null `rows` stand for 0, 1, 2, ...
typedef struct matches_by_row {
  view *begins, *ends, *rows;
} matches_by_row;

static view *positions_of(call *c, const view *keys) {
  return view_as(c, view_sequence(c, 0, 1, keys->length), type_of_positions(keys->length), "");
}

static view *both_outputs(call *c, const join *j, const impel_type *type, int64_t length) {
  return view_pair(c, view_as(c, view_slice(c, j->first_out, 0, length), type, ""),
                   view_as(c, view_slice(c, j->second_out, 0, length), type, ""));
}

static bool has_room(call *c, const join *j, int64_t pairs) {
  scalar_set_integer(c, j->count, pairs);
  return check_room(c, j->first_out, pairs) && check_room(c, j->second_out, pairs);
}

static void write_pairs(call *c, const join *j, view *firsts, view *seconds) {
  assign(c, both_outputs(c, j, INDEX_TYPE, firsts->length),
         view_pair(c, view_as(c, firsts, INDEX_TYPE, ""), view_as(c, seconds, INDEX_TYPE, "")));
}

// Under an order that contradicts itself, a stretch can end before it begins.
IMPEL_MAP_WITH(int64_t, pair_count, (int64_t fewest;), (int64_t begin, int64_t end),
               { return end > begin ? end - begin : env.fewest; });

// `to_go` counts the pairs of its first row from this one on.
IMPEL_MAP_WITH(int64_t, matched_row, (impel_span rows;), (int64_t begin, int64_t end, int64_t to_go), {
  if (end <= begin) return -1;
  if (env.rows.length == 0) return end - to_go;
  if (env.rows.memory.element >> 8 == sizeof(uint32_t)) return impel_at(uint32_t, env.rows, end - to_go);
  return impel_at(int64_t, env.rows, end - to_go);
});

static void expand(call *c, const join *j, matches_by_row found) {
  const expansion pairs =
      plan_expansion(c, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, pair_count, j->keeps_unmatched), found.begins, found.ends));
  if (!has_room(c, j, pairs.total)) return;
  view *firsts = expansion_sources(c, &pairs);
  view *to_go = VIEW_OF(c, builtin_function(c, FUNCTION_MINUS, INDEX_TYPE), view_permute(c, pairs.ends, firsts),
                        view_sequence(c, 0, 1, pairs.total));
  const function *row = LIBRARY_FUNCTION_WITH(c, matched_row, found.rows ? span_of_view(found.rows) : (impel_span){0});
  write_pairs(c, j, firsts,
              VIEW_OF(c, row, view_permute(c, found.begins, firsts), view_permute(c, found.ends, firsts), to_go));
}

static view *bounds(call *c, view *sorted, view *queries, const function *less, bool upper) {
  view *out = view_scratch(c, type_of_positions(sorted->length), queries->length);
  RUN(c, search, .out = view_as(c, out, INDEX_TYPE, ""), .sorted = sorted, .queries = queries, .less = less,
      .upper = upper);
  return out;
}

static void join_by_searching(call *c, const join *j, bool second_is_sorted) {
  rows sorted = {j->second, NULL};
  if (!second_is_sorted)
    sorted = sorted_copy(c, &(sorting){{j->second, positions_of(c, j->second)}, .less = j->less}, NO_WORKSPACE);
  expand(c, j,
         (matches_by_row){bounds(c, sorted.keys, j->first, j->less, false),
                          bounds(c, sorted.keys, j->first, j->less, true),
                          sorted.values ? contiguous(c, sorted.values) : NULL});
}

IMPEL_MAP(bool, is_found, (int64_t position), { return position >= 0; });
IMPEL_MAP_WITH(int64_t, plus_some, (int64_t some;), (int64_t position), { return position + env.some; });

// Signed, for the -1 of a key that is not found.
static const impel_type *row_type(const join *j) {
  const bool are_short = j->first->length < INT32_MAX && j->second->length < INT32_MAX;
  return are_short ? type_of_kind(IMPEL_KIND_INT32) : INDEX_TYPE;
}

// Writes the position of each key that the table has, with its position there, and counts them.
static int64_t select_found(call *c, const join *j, const open_table *table, view *out, view *keys) {
  const impel_type *type = row_type(j);
  view *positions = view_as(c, view_lookup(c, table, keys), type, "");
  // A GPU's filter runs too few threads at once to hide the latency of lookups.
  if (c->place.kind == IMPEL_PLACE_DEVICE) positions = copy_of(c, positions);
  view *pairs = view_pair(c, view_as(c, view_sequence(c, 0, 1, keys->length), type, ""), positions);
  // The flags are made from the very view of the pairs, so that each key is looked up once.
  view *found = view_new(c, VIEW_FIELD, type, keys->length, keys->argument);
  if (!call_is_ok(c)) return 0;
  found->first = (int64_t)type->size;
  found->children[found->child_count++] = pairs;
  return select_and_count(c, out, pairs, VIEW_OF(c, LIBRARY_FUNCTION(c, is_found), found));
}

// No row of the first input has more than one match.
static void join_with_distinct_keys(call *c, const join *j, const open_table *of_second) {
  const int64_t most = j->first->length;
  if (j->keeps_unmatched) {
    if (has_room(c, j, most)) write_pairs(c, j, view_sequence(c, 0, 1, most), view_lookup(c, of_second, j->first));
    return;
  }
  reserve_room(c, j->first_out, most);
  reserve_room(c, j->second_out, most);
  const int64_t room = j->first_out->length < j->second_out->length ? j->first_out->length : j->second_out->length;
  has_room(c, j, select_found(c, j, of_second, both_outputs(c, j, row_type(j), room < most ? room : most), j->first));
}

// The rows of the second input that the table has, in the order of their positions there.
static rows second_rows_by_key(call *c, const join *j, const open_table *table) {
  const impel_type *type = row_type(j);
  view *positions = view_scratch(c, type, j->second->length), *keys = view_scratch(c, type, j->second->length);
  const int64_t count = select_found(c, j, table, view_pair(c, positions, keys), j->second);
  const rows found = {view_slice(c, keys, 0, count), view_slice(c, positions, 0, count)};
  sort_rows(c, &(sorting){found, .less = builtin_function(c, FUNCTION_LESS, type)}, NO_WORKSPACE);
  if (type != INDEX_TYPE) found.values->type = type_of_kind(IMPEL_KIND_UINT32);
  return found;
}

static bool first_is_hashed(const join *j) { return j->second->length > SECOND_SIDE_PREFERENCE * j->first->length; }

static void join_by_hashing(call *c, const join *j, hash_window window) {
  const bool hashes_first = varied(c, first_is_hashed(j), 1);
  open_table hashed = j->table;
  fill_scratch_table(c, &hashed, hashes_first ? j->first : j->second, window);
  const bool are_distinct = varied(c, c->is_rehearsal || hashed.table.distinct == hashed.table.length, 1);
  if (are_distinct && !hashes_first) {
    join_with_distinct_keys(c, j, &hashed);
    return;
  }
  const rows grouped = second_rows_by_key(c, j, &hashed);
  if (are_distinct && !j->keeps_unmatched) {
    if (has_room(c, j, grouped.keys->length)) write_pairs(c, j, grouped.keys, grouped.values);
    return;
  }
  // The rows with the key at position p start at starts[p + 1].
  const impel_type *type = row_type(j);
  view *starts = bounds(c, grouped.keys, view_as(c, view_sequence(c, -1, 1, hashed.table.length + 2), type, ""),
                        builtin_function(c, FUNCTION_LESS, type), false);
  view *keys = copy_of(c, view_as(c, view_lookup(c, &hashed, j->first), type, ""));
  expand(c, j,
         (matches_by_row){view_permute(c, starts, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, plus_some, 1), keys)),
                          view_permute(c, starts, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, plus_some, 2), keys)),
                          grouped.values});
}

static bool is_sorted(call *c, view *keys, const function *less) {
  return first_out_of_order(c, keys, less) == keys->length;
}

// Sorted inputs are searched in step, which beats a table unless that is small.
static void run_join(call *c, const join *j) {
  if (j->less && !(check_order(c, j->first, j->less, WHOLE_RANGE) && check_order(c, j->second, j->less, WHOLE_RANGE)))
    return;
  const bool suits_table = j->table.table.tag && j->first->length > SECOND_SIDE_PREFERENCE * j->second->length;
  const bool second_is_sorted = j->less && !suits_table && is_sorted(c, j->second, j->less);
  const bool both_are_sorted = second_is_sorted && is_sorted(c, j->first, j->less);
  const hash_window window = j->table.table.tag && !both_are_sorted
                                 ? window_for(c, &j->table, first_is_hashed(j) ? j->first : j->second)
                                 : (hash_window){0};
  WITH_REHEARSALS (c, j->first, j->second) {
    if (j->less && varied(c, 0, 1)) { // other inputs may need these kernels
      is_sorted(c, j->first, j->less);
      is_sorted(c, j->second, j->less);
    }
    if (j->table.table.tag && !varied(c, both_are_sorted, 1))
      join_by_hashing(c, j, window);
    else
      join_by_searching(c, j, varied(c, second_is_sorted, 1));
  }
}

static void open_comparison(call *c, join *j) {
  const bool has_hash = CALL_HAS(c, HASH) || CALL_HAS(c, EQUAL);
  if (has_hash && CALL_HAS(c, LESS))
    REFUSE(c, ARGUMENT, "keys match either by `.less`, or by `.hash` and `.equal`. Give one of the two.");
  if (!has_hash) j->less = open_less_between(c, &j->first, &j->second);
  if (has_hash || (!CALL_HAS(c, LESS) && (type_is_string(j->first->type) || hashed_bytes(j->first->type) > 0))) {
    j->table = open_new_table(c, &j->first);
    j->second = view_as(c, j->second, j->first->type, "what the function compares");
  }
}

static impel_status join_keys(const char *name, bool keeps_unmatched, const impel_range *first_positions,
                              const impel_range *second_positions, size_t *count, const impel_range *first,
                              const impel_range *second, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES_ORDER | TAKES(HASH) | TAKES(EQUAL));
  join j = {.first = open_input(&c, first, 3), .keeps_unmatched = keeps_unmatched};
  j.second = open_input(&c, second, 4);
  j.first_out = open_room_for(&c, first_positions, 0, INT64_MAX, INDEX_TYPE);
  j.second_out = open_room_for(&c, second_positions, 1, INT64_MAX, INDEX_TYPE);
  check_holds_count(&c, j.first_out, j.first->length - 1);
  check_holds_count(&c, j.second_out, j.second->length - 1);
  if (keeps_unmatched && !type_is_signed(j.second_out->type))
    REFUSE(&c, TYPE, "%s gets -1 for a key with no match, which does not fit in %s. Use a signed type.",
           argument_text(&c, 1), j.second_out->type->name);
  j.count = open_count(&c, count, 2);
  open_comparison(&c, &j);
  if (call_start(&c)) run_join(&c, &j);
  return call_end(&c);
}

impel_status(impel_join)(const impel_range *first_positions, const impel_range *second_positions, size_t *count,
                         const impel_range *first, const impel_range *second, const impel_options *options) {
  return join_keys("impel_join", false, first_positions, second_positions, count, first, second, options);
}

impel_status(impel_left_join)(const impel_range *first_positions, const impel_range *second_positions, size_t *count,
                              const impel_range *first, const impel_range *second, const impel_options *options) {
  return join_keys("impel_left_join", true, first_positions, second_positions, count, first, second, options);
}
