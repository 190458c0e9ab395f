// The engine sorts small elements in plain arrays. Everything else is brought into that form, and put back at the end.
#include "algorithms/sort/sort.h"

#include "algorithms/axes.h"
#include "algorithms/parts/stored.h"
#include "algorithms/segments.h"
#include "algorithms/sort/packed_keys.h"
#include "algorithms/sort/string_sort.h"
#include "checking/preconditions/preconditions.h"

enum { SHORTEST_PACKED = 1024, MOST_JOINT_BYTES = 16 };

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
  RUN(c, sort, .keys = arrays.keys, .values = arrays.values, .offsets = offsets, .table = table, .less = less,
      .spares = {spare_keys, spare_values});
}

rows copy_of_rows(call *c, workspace *room, rows source) {
  // A device computes two lazy columns in one job, which spares it a program and a wait.
  const bool is_joint = c->place.kind == IMPEL_PLACE_DEVICE && !is_plain(source.keys) && !is_plain(source.values) &&
                        !source.keys->limit && bytes_of_row(source) <= MOST_JOINT_BYTES;
  if (!is_joint) {
    view *keys = workspace_copy(c, room, source.keys);
    return (rows){keys, source.values ? workspace_copy(c, room, source.values) : NULL};
  }
  rows copy = {workspace_array(c, room, source.keys->type, source.keys->length), NULL};
  copy.values = workspace_array(c, room, source.values->type, source.keys->length);
  copy.keys->argument = source.keys->argument;
  copy.values->argument = source.values->argument;
  assign(c, view_pair(c, copy.keys, copy.values), view_pair(c, source.keys, source.values));
  return copy;
}

static rows sorted_as_they_are(call *c, const sorting *what, workspace room) {
  rows sorted = sort_by_pieces(c, what, &room);
  if (sorted.keys) return sorted;
  const rows source = what->source;
  if (what->sorted_values) {
    sorted = (rows){workspace_copy(c, &room, source.keys), what->sorted_values};
    assign(c, sorted.values, source.values);
  } else {
    sorted = copy_of_rows(c, &room, source);
  }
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
  rows sorted = sorted_as_they_are(c, &by_number, room);
  if (!what->drops_keys) sorted.keys = unpacked(c, sorted.keys, keys->type);
  return sorted;
}

// The positions of the keys in sorted order. They are sorted in `target`, which may be null, if that suits them.
static view *sorted_positions(call *c, view *target, view *keys, view *offsets, const function *less, workspace room) {
  view *positions = view_limited_as(view_sequence(c, 0, 1, keys->length), keys);
  keys = view_as(c, keys, less->parameters[0], "what the order compares");
  if (!offsets && sorts_as_strings(c, keys, less)) return sorted_string_positions(c, keys, less);
  if (is_small(keys)) {
    const impel_type *type = type_of_positions(keys->length);
    const workspace idle = target && is_plain(target) ? workspace_of(target) : NO_WORKSPACE;
    if (!idle.memory || !type_is_integer(target->type) || target->type->size != type->size) target = NULL;
    positions = view_as(c, positions, target ? target->type : type, "");
    const sorting what = {{keys, positions}, offsets, less, .drops_keys = true, .sorted_values = target};
    view *sorted = sort_from_source(c, &what, &room, idle);
    return sorted ? sorted : sorted_small_rows(c, &what, room).values;
  }
  view *table = keys->kind == VIEW_STORED ? keys : workspace_copy(c, &room, keys);
  positions = workspace_copy(c, &room, positions);
  run_sort(c, (rows){.keys = positions}, offsets, table, less, room);
  return positions;
}

rows sorted_copy(call *c, const sorting *what, workspace room) {
  rows moved = what->source;
  if (rows_can_move(moved, what->less) && (what->offsets || !sorts_as_strings(c, moved.keys, what->less)))
    return sorted_small_rows(c, what, room);

  // The positions are sorted in the memory that the rows will take afterwards.
  const int64_t length = moved.keys->length;
  if (workspace_capacity(room, bytes_of_row(moved)) < length) room = workspace_new(c, length, bytes_of_row(moved));
  view *positions = sorted_positions(c, NULL, moved.keys, what->offsets, what->less, room);
  view *order = copy_of(c, view_as(c, positions, type_of_positions(length), ""));
  if (!what->drops_keys) moved.keys = workspace_copy(c, &room, view_permute(c, moved.keys, order));
  if (moved.values) moved.values = workspace_copy(c, &room, view_permute(c, moved.values, order));
  return moved;
}

// A call on a queue does not wait to learn of a fault, so there the copy itself looks for one.
static void put_back(call *c, view *home, view *sorted, bool may_have_faulted) {
  if (sorted->length > 0)
    RUN(c, copy, .out = home, .in = sorted, .unless_faulted = may_have_faulted && c->is_asynchronous);
}

static void put_rows_back(call *c, const sorting *what, rows home, rows sorted, bool can_fault) {
  const bool are_plain = is_plain(home.keys) && is_plain(home.values);
  if (!home.values) {
    put_back(c, home.keys, sorted.keys, can_fault);
  } else if (what->drops_keys) {
    put_back(c, home.values, sorted.values, can_fault);
  } else if (!are_plain && is_small(home.keys) && is_small(home.values)) { // in one step, so that no failure parts them
    put_back(c, view_pair(c, home.keys, home.values), view_pair(c, sorted.keys, sorted.values), can_fault);
  } else {
    put_back(c, home.keys, sorted.keys, can_fault);
    put_back(c, home.values, sorted.values, can_fault);
  }
}

void sort_rows(call *c, const sorting *what, workspace room) {
  const rows home = what->source;
  const function *less = what->less;
  if (is_plain(home.keys) && is_plain(home.values) && rows_can_move(home, less) && !less->can_fault) {
    run_sort(c, home, what->offsets, NULL, less, room);
    return;
  }
  last_piece rest = {0};
  sorting in_copy = *what;
  const bool can_fault = less->can_fault || view_can_fault(home.keys) || (home.values && view_can_fault(home.values));
  if (!can_fault && !what->drops_keys) in_copy.unfinished = &rest;
  const rows sorted = sorted_copy(c, &in_copy, room);
  put_rows_back(c, what, home, sorted, can_fault);
  if (!rest.copy.keys || !call_is_ok(c)) return;
  sort_last_piece(c, &rest);
  const int64_t end = home.keys->length;
  put_rows_back(c, what, slice_rows(c, home, rest.begin, end), slice_rows(c, sorted, rest.begin, end), false);
}

// Keys that lose values are compared as they are read, and their stored form moves with the values.
sorting sorting_in_place(call *c, view *keys, view *values, const function *less) {
  if (values) values = as_stored(c, values);
  if (!loses_values(keys)) return (sorting){{keys, values}, .less = less};
  view *stored = as_stored(c, keys);
  return (sorting){{keys, values ? view_pair(c, stored, values) : stored}, .less = less, .drops_keys = true};
}

// A copy of the rows. Those that cannot move are sorted by their positions, with the keys if these are small.
static size_t scratch_for(rows home, const function *less) {
  const size_t compared = less->parameters[0]->size;
  const size_t pair_bytes = sizeof(int64_t) + (compared <= MAX_SORTED_BYTES ? compared : 0);
  return (size_t)home.keys->length * (bytes_of_row(home) + (rows_can_move(home, less) ? 0 : 2 * pair_bytes));
}

// Turns `.axis` into segments.
static view *open_lines(call *c, view **keys, view **other, const axis_cut **cut) {
  *cut = CALL_HAS(c, AXIS) ? open_axis(c, *keys) : NULL;
  if (!*cut) return open_offsets(c);
  require_one_shape(c);
  *keys = line_by_line(c, *keys, *cut);
  *other = line_by_line(c, *other, *cut);
  return line_offsets(c, *cut);
}

impel_status(impel_sort)(const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_sort", options, TAKES_ORDER | TAKES(VALUES) | TAKES(SEGMENTS) | TAKES(AXIS) | TAKES_LIMIT);
  view *sorted = open_moved(&c, keys, 0, NULL);
  view *values = CALL_HAS(&c, VALUES) ? open_moved(&c, &options->values, OPTION_VALUES, sorted) : NULL;
  const axis_cut *axis;
  view *offsets = open_lines(&c, &sorted, &values, &axis);
  const function *less = open_less(&c, sorted->type);
  view_as(&c, sorted, less->parameters[0], "what the order compares");
  sorting what = sorting_in_place(&c, sorted, values, less);
  what.offsets = offsets;
  if (!offsets) allow_chunks(&c, sorted->length, scratch_for(what.source, less));
  if (!call_start(&c) || (offsets && !axis && !check_offsets(&c, offsets, sorted, NULL)) ||
      !check_order(&c, sorted, less, (parts){.offsets = offsets}))
    return call_end(&c);
  if (call_is_chunked(&c))
    sort_chunked(&c, &what);
  else
    WITH_REHEARSALS (&c, what.source.keys, what.source.values, sorted, values) sort_rows(&c, &what, NO_WORKSPACE);
  return call_end(&c);
}

static void argsort(call *c, view *target, view *keys, view *offsets, const function *less) {
  view *positions = sorted_positions(c, c->works_in_place ? NULL : target, keys, offsets, less, NO_WORKSPACE);
  if (!views_equal(positions, target)) assign(c, target, positions);
}

impel_status(impel_argsort)(const impel_range *positions, const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_argsort", options, TAKES_ORDER | TAKES(SEGMENTS) | TAKES(AXIS));
  view *source = open_input(&c, keys, 1);
  view *target = open_output_for(&c, positions, 0, source->length, INDEX_TYPE);
  const axis_cut *axis;
  view *offsets = open_lines(&c, &source, &target, &axis);
  const function *less = open_less(&c, source->type);
  check_holds_count(&c, target, (axis ? axis->length : source->length) - 1);
  if (axis) target = as_indices_in_lines(&c, target, axis);
  allow_in_place(&c, 0, 1);
  if (call_start(&c) && (!offsets || axis || check_offsets(&c, offsets, source, NULL)) &&
      check_order(&c, source, less, (parts){.offsets = offsets}))
    WITH_REHEARSALS (&c, source, target) argsort(&c, target, source, offsets, less);
  return call_end(&c);
}
