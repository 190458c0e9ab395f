// The engine sorts small elements in plain arrays. Everything else is brought into that form, and put back at the end.
#include "algorithms/sort/sort.h"

#include "algorithms/segments.h"
#include "algorithms/sort/packed_keys.h"
#include "checking/preconditions/preconditions.h"

enum { SHORTEST_PACKED = 1024 };

static bool is_small(const view *range) { return !range || range->type->size <= MAX_SORTED_BYTES; }
static bool is_plain(const view *range) { return !range || view_is_contiguous(range); }

static bool rows_can_move(rows each, const function *less) {
  return is_small(each.keys) && is_small(each.values) && each.keys->type == less->parameters[0];
}

static bool are_read_as_they_are(const call *c, const view *offsets) {
  return call_is_ok(c) && c->backend->sorts_by_converted_offsets && offsets->kind == VIEW_CONVERT &&
         view_is_contiguous(offsets->children[0]);
}

static void run_sort(call *c, rows arrays, view *offsets, view *table, const function *less, workspace spare) {
  const int64_t length = arrays.keys->length;
  if (length < 2 || (offsets && offsets->length < 2)) return;
  if (offsets && !are_read_as_they_are(c, offsets)) offsets = contiguous(c, offsets);
  char *spare_keys = workspace_take(&spare, arrays.keys->type, length);
  char *spare_values = arrays.values ? workspace_take(&spare, arrays.values->type, length) : NULL;
  RUN(c, sort, arrays.keys, arrays.values, offsets, table, less, {spare_keys, spare_values});
}

static rows copy_rows(call *c, workspace *room, rows source) {
  view *keys = workspace_copy(c, room, source.keys);
  return (rows){keys, source.values ? workspace_copy(c, room, source.values) : NULL};
}

static rows sorted_as_they_are(call *c, const sorting *what, workspace room) {
  rows sorted = sort_by_pieces(c, what, &room);
  if (sorted.keys) return sorted;
  sorted = copy_rows(c, &room, what->source);
  run_sort(c, sorted, what->offsets, NULL, what->less, room);
  return sorted;
}

static rows sorted_small_rows(call *c, const sorting *what, workspace room) {
  view *keys = what->source.keys;
  if (what->less->user || keys->length < SHORTEST_PACKED || !type_packs(keys->type))
    return sorted_as_they_are(c, what, room);
  sorting by_number = *what;
  by_number.source.keys = packed(c, keys);
  by_number.less = open_less(c, by_number.source.keys->type);
  if (what->equal) by_number.equal = open_equal(c, by_number.source.keys->type);
  const rows sorted = sorted_as_they_are(c, &by_number, room);
  return (rows){what->drops_keys ? sorted.keys : unpacked(c, sorted.keys, keys->type), sorted.values};
}

// The positions of the keys in sorted order.
static view *sorted_positions(call *c, view *keys, view *offsets, const function *less, workspace room) {
  view *positions = view_limited_as(view_sequence(c, 0, 1, keys->length), keys);
  keys = view_as(c, keys, less->parameters[0], "what the order compares");
  if (is_small(keys)) {
    positions = view_as(c, positions, type_of_positions(keys->length), "");
    return sorted_small_rows(c, &(sorting){{keys, positions}, offsets, less, .drops_keys = true}, room).values;
  }
  view *table = keys->kind == VIEW_STORED ? keys : workspace_copy(c, &room, keys);
  positions = workspace_copy(c, &room, positions);
  run_sort(c, (rows){positions, NULL}, offsets, table, less, room);
  return positions;
}

rows sorted_copy(call *c, const sorting *what, workspace room) {
  const rows source = what->source;
  if (rows_can_move(source, what->less)) return sorted_small_rows(c, what, room);

  // The positions are sorted in the memory that the rows will take afterwards.
  const int64_t length = source.keys->length;
  if (workspace_capacity(room, bytes_of_row(source)) < length) room = workspace_new(c, length, bytes_of_row(source));
  view *positions = sorted_positions(c, source.keys, what->offsets, what->less, room);
  view *order = copy_of(c, view_as(c, positions, type_of_positions(length), ""));
  view *values = source.values ? view_permute(c, source.values, order) : NULL;
  return copy_rows(c, &room, (rows){view_permute(c, source.keys, order), values});
}

// Where a step could still fail, keys and values go back in one, so that they cannot part.
static void put_back(call *c, rows home, rows sorted) {
  if (home.values && !(is_plain(home.keys) && is_plain(home.values)) && is_small(home.keys) && is_small(home.values)) {
    assign(c, view_pair(c, home.keys, home.values), view_pair(c, sorted.keys, sorted.values));
    return;
  }
  assign(c, home.keys, sorted.keys);
  if (home.values) assign(c, home.values, sorted.values);
}

void sort_rows(call *c, rows home, view *offsets, const function *less, workspace room) {
  if (is_plain(home.keys) && is_plain(home.values) && rows_can_move(home, less) && !less->can_fault) {
    run_sort(c, home, offsets, NULL, less, room);
    return;
  }
  const rows sorted = sorted_copy(c, &(sorting){home, offsets, less, .drops_keys = false}, room);
  if (less->can_fault || view_can_fault(home.keys) || (home.values && view_can_fault(home.values)))
    call_await_faults(c);
  put_back(c, home, sorted);
}

// A copy of the rows. Those that cannot move are sorted by their positions, with the keys if these are small.
static size_t scratch_for(rows home, const function *less) {
  const size_t compared = less->parameters[0]->size;
  const size_t pair_bytes = sizeof(int64_t) + (compared <= MAX_SORTED_BYTES ? compared : 0);
  return (size_t)home.keys->length * (bytes_of_row(home) + (rows_can_move(home, less) ? 0 : 2 * pair_bytes));
}

impel_status(impel_sort)(const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_sort", options, TAKES_ORDER | TAKES(VALUES) | TAKES(SEGMENTS) | TAKES_LIMIT);
  view *sorted = open_in_place(&c, keys, 0, NULL);
  view *values = CALL_HAS(&c, VALUES) ? open_in_place(&c, &options->values, OPTION_VALUES, sorted) : NULL;
  view *offsets = open_offsets(&c);
  const function *less = open_less(&c, sorted->type);
  view_as(&c, sorted, less->parameters[0], "what the order compares");
  const rows home = {sorted, values};
  if (!offsets) allow_chunks(&c, sorted->length, scratch_for(home, less));
  if (!call_start(&c) || (offsets && !check_offsets(&c, offsets, sorted, NULL)) ||
      !check_order(&c, sorted, less, (parts){.offsets = offsets}))
    return call_end(&c);
  if (call_is_chunked(&c))
    sort_chunked(&c, home, less);
  else
    sort_rows(&c, home, offsets, less, NO_WORKSPACE);
  return call_end(&c);
}

impel_status(impel_argsort)(const impel_range *positions, const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_argsort", options, TAKES_ORDER | TAKES(SEGMENTS));
  view *source = open_input(&c, keys, 1);
  view *target = open_output(&c, positions, 0, source->length);
  view *offsets = open_offsets(&c);
  const function *less = open_less(&c, source->type);
  check_holds_count(&c, target, source->length - 1);
  allow_in_place(&c, 0, 1);
  if (call_start(&c) && (!offsets || check_offsets(&c, offsets, source, NULL)) &&
      check_order(&c, source, less, (parts){.offsets = offsets}))
    assign(&c, target, sorted_positions(&c, source, offsets, less, NO_WORKSPACE));
  return call_end(&c);
}
