// Goes through a layout a row at a time, so that no element costs a division.
#ifndef IMPEL_CPU_TILES_LAYOUTS_H
#define IMPEL_CPU_TILES_LAYOUTS_H

#include "range/layout.h"

// Reads a VIEW_LAYOUT at first, first + 1, ..., or else at `positions`.
void list_elements(int64_t *to, const view *indices, int64_t first, const int64_t *positions, size_t count);

// Whether a view is a layout of stored elements or of a sequence, in order, with rows that are worth a copy each.
bool has_stored_rows(const view *range);

// Copies `count` elements of such a view from `first` on to `elements`, or with `writes` from there.
void copy_rows(const view *range, int64_t first, size_t count, void *elements, bool writes);

#endif
