#include "range/view.h"

bool view_can_fault(const view *range) {
  if ((range->kind == VIEW_PERMUTE && !view_is_laid_out(range)) || (range->function && range->function->can_fault))
    return true;
  for (int i = 0; i < range->child_count; i++)
    if (view_can_fault(range->children[i])) return true;
  return false;
}
