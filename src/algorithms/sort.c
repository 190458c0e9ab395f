// The engine sorts small elements in plain arrays. Everything else is brought into that form, and put back at the end.
#include "algorithms/sort.h"

#include "algorithms/preconditions.h"
#include "algorithms/segments.h"

static bool is_small(const view *range) { return !range || range->type->size <= MAX_SORTED_BYTES; }
static bool is_plain(const view *range) { return !range || view_is_contiguous(range); }

static bool keys_can_move(const view *keys, const function *less) {
  return is_small(keys) && keys->type == less->parameters[0];
}

static void run_sort(call *c, view *keys, view *values, view *offsets, view *table, const function *less) {
  if (offsets) offsets = contiguous(c, offsets);
  if (keys->length > 1 && (!offsets || offsets->length > 1))
    RUN(c, sort, .keys = keys, .values = values, .offsets = offsets, .table = table, .less = less);
}

// The positions of the keys in sorted order.
static view *sorted_positions(call *c, view *keys, view *offsets, const function *less) {
  view *positions = view_sequence(c, 0, 1, keys->length);
  keys = view_as(c, keys, less->parameters[0], "what the order compares");
  if (!is_small(keys)) {
    positions = copy_of(c, positions);
    run_sort(c, positions, NULL, offsets, contiguous(c, keys), less);
    return positions;
  }
  positions = copy_of(c, view_as(c, positions, type_of_positions(keys->length), ""));
  run_sort(c, copy_of(c, keys), positions, offsets, NULL, less);
  return positions;
}

// Where a step could still fail, keys and values go back in one, so that they cannot part.
static void put_back(call *c, view *keys, view *sorted_keys, view *values, view *sorted_values) {
  if (values && !(is_plain(keys) && is_plain(values)) && is_small(keys) && is_small(values)) {
    assign(c, view_pair(c, keys, values), view_pair(c, sorted_keys, sorted_values));
    return;
  }
  assign(c, keys, sorted_keys);
  if (values) assign(c, values, sorted_values);
}

void sort_views(call *c, view *keys, view *values, view *offsets, const function *less) {
  if (!keys_can_move(keys, less) || !is_small(values)) {
    view *order = sorted_positions(c, keys, offsets, less);
    view *sorted_keys = copy_of(c, view_permute(c, keys, order));
    put_back(c, keys, sorted_keys, values, values ? copy_of(c, view_permute(c, values, order)) : NULL);
  } else if (is_plain(keys) && is_plain(values) && !less->can_fault) {
    run_sort(c, keys, values, offsets, NULL, less);
  } else {
    view *sorted_keys = copy_of(c, keys), *sorted_values = values ? copy_of(c, values) : NULL;
    run_sort(c, sorted_keys, sorted_values, offsets, NULL, less);
    put_back(c, keys, sorted_keys, values, sorted_values);
  }
}

impel_status(impel_sort)(const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_sort", options, TAKES_ORDER | TAKES(VALUES) | TAKES(SEGMENTS));
  view *sorted = open_in_place(&c, keys, 0, NULL);
  view *values = CALL_HAS(&c, VALUES) ? open_in_place(&c, &options->values, OPTION_VALUES, sorted) : NULL;
  view *offsets = open_offsets(&c);
  const function *less = open_less(&c, sorted->type);
  view_as(&c, sorted, less->parameters[0], "what the order compares");
  if (call_start(&c) && (!offsets || check_offsets(&c, offsets, sorted, NULL)) &&
      check_order(&c, sorted, less, (parts){.offsets = offsets}))
    sort_views(&c, sorted, values, offsets, less);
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
    assign(&c, target, sorted_positions(&c, source, offsets, less));
  return call_end(&c);
}
