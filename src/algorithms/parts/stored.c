#include "algorithms/parts/stored.h"

// The children that hold the elements, which the indices of a permute do not.
static int count_holders(const view *range) {
  return range->kind == VIEW_ZIP ? range->child_count : range->kind == VIEW_CONVERT || range->kind == VIEW_PERMUTE;
}

bool lazy_range_loses_values(const view *range) {
  if (range->kind == VIEW_CONVERT && !type_holds(range->type, range->children[0]->type)) return true;
  for (int k = 0; k < count_holders(range); k++)
    if (loses_values(range->children[k])) return true;
  return false;
}

// No struct has the types of a zip's stored columns, so they are joined in pairs.
static view *stored_columns(call *c, view *const *columns, int count) {
  if (count == 1) return as_stored(c, columns[0]);
  return view_pair(c, stored_columns(c, columns, count / 2), stored_columns(c, columns + count / 2, count - count / 2));
}

static bool converts(const view *range) {
  for (int k = 0; k < count_holders(range); k++)
    if (converts(range->children[k])) return true;
  return range->kind == VIEW_CONVERT;
}

view *as_stored(call *c, view *range) {
  if (!converts(range)) return range;
  if (range->kind == VIEW_PERMUTE) return view_permute(c, as_stored(c, range->children[0]), range->children[1]);
  return stored_columns(c, range->children, range->child_count);
}

bool are_stored_alike(call *c, view *a, view *b) {
  return call_is_ok(c) && views_equal(as_stored(c, a), as_stored(c, b));
}

void refuse_conversion_in_place(call *c, const view *in) {
  REFUSE(c, TYPE,
         "the elements of %s would move in place through a conversion that can change them. Write to another array, "
         "or pass them in their own type with a function that converts them.",
         argument_text(c, in->argument));
}
