#include "cpu/tiles/layouts.h"

#include "cpu/tiles/elements.h"

typedef struct cursor {
  const grid_layout *places;
  int64_t index[MAX_AXES];
  int64_t element;
} cursor;

static cursor cursor_at(const grid_layout *places, int64_t position) {
  cursor at = {places, .element = places->offset};
  for (int k = places->axis_count - 1; k >= 0; k--) {
    at.index[k] = k > 0 ? position % places->extent[k] : position;
    at.element += at.index[k] * places->stride[k];
    position /= places->extent[k];
  }
  return at;
}

// How many of `most` positions from the cursor on are in its row.
static size_t rest_of_row(const cursor *at, size_t most) {
  const int last = at->places->axis_count - 1;
  const size_t rest = (size_t)(at->places->extent[last] - at->index[last]);
  return rest < most ? rest : most;
}

static inline void go_to_next_row(cursor *at) {
  const grid_layout *places = at->places;
  for (int k = places->axis_count - 1; k > 0; k--) {
    at->element += places->stride[k - 1] - at->index[k] * places->stride[k];
    at->index[k] = 0;
    if (++at->index[k - 1] < places->extent[k - 1]) return;
  }
}

void list_elements(int64_t *to, const view *indices, int64_t first, const int64_t *positions, size_t count) {
  const grid_layout *places = layout_in(indices);
  if (positions || indices->step != 1) {
    for (size_t i = 0; i < count; i++)
      to[i] =
          cursor_at(places, indices->first + (positions ? positions[i] : first + (int64_t)i) * indices->step).element;
    return;
  }
  const int64_t stride = places->stride[places->axis_count - 1];
  for (cursor at = cursor_at(places, indices->first + first); count > 0; go_to_next_row(&at)) {
    const size_t run = rest_of_row(&at, count);
    for (size_t i = 0; i < run; i++) to[i] = at.element + (int64_t)i * stride;
    to += run;
    count -= run;
  }
}

bool has_stored_rows(const view *range) {
  enum { SHORTEST_ROW = 8 };
  if (!view_is_laid_out(range) || range->children[1]->step != 1 ||
      (range->children[0]->kind != VIEW_STORED && range->children[0]->kind != VIEW_SEQUENCE))
    return false;
  const grid_layout *places = layout_in(range->children[1]);
  return places->extent[places->axis_count - 1] >= SHORTEST_ROW;
}

void copy_rows(const view *range, int64_t first, size_t count, void *elements, bool writes) {
  const view *source = range->children[0], *indices = range->children[1];
  const grid_layout *places = layout_in(indices);
  const size_t size = range->type->size;
  const int64_t step = (int64_t)((uint64_t)places->stride[places->axis_count - 1] * (uint64_t)source->step);
  for (cursor at = cursor_at(places, indices->first + first); count > 0; go_to_next_row(&at)) {
    const size_t run = rest_of_row(&at, count);
    const int64_t offset = (int64_t)((uint64_t)at.element * (uint64_t)source->step); // a sequence may wrap
    char *row = source->kind == VIEW_STORED ? source->data + offset : NULL;
    if (source->kind == VIEW_SEQUENCE)
      write_sequence(elements, (int64_t)((uint64_t)source->first + (uint64_t)offset), step, run);
    else if (step == (int64_t)size)
      memmove(writes ? row : elements, writes ? elements : row, run * size);
    else if (writes)
      copy_strided(row, step, elements, (int64_t)size, size, run);
    else
      copy_strided(elements, (int64_t)size, row, step, size, run);
    elements = element_at(elements, (int64_t)run, size);
    count -= run;
  }
}
