// Makes a sorted copy of any views, with hardly more memory than the copy itself takes.
#ifndef IMPEL_ALGORITHMS_SORT_LOW_MEMORY_SORT_H
#define IMPEL_ALGORITHMS_SORT_LOW_MEMORY_SORT_H

#include "algorithms/sort/workspace.h"

// Keys and the values that move with them, which may be null.
typedef struct rows {
  view *keys, *values;
} rows;

static inline size_t bytes_of_row(rows each) {
  return each.keys->type->size + (each.values ? each.values->type->size : 0);
}

static inline rows slice_rows(call *c, rows whole, int64_t begin, int64_t end) {
  return (rows){view_slice(c, whole.keys, begin, end), whole.values ? view_slice(c, whole.values, begin, end) : NULL};
}

// The rows of a copy from `begin` on, which belong there but are not sorted yet.
typedef struct last_piece {
  rows copy; // with null keys if all is sorted
  int64_t begin;
  const function *less;
} last_piece;

typedef struct sorting {
  rows source;
  view *offsets; // checked, or null
  const function *less;
  bool drops_keys;     // they only decide the order, and are not written anywhere
  view *sorted_values; // null, or a contiguous array for the values of dropped keys

  // Set if the caller will fold each run of equal keys. The copy may then have some folded already, and be shorter.
  const function *equal, *op;

  // Null, or set if the caller will save the copy and then finish it. That takes two pieces instead of about five.
  last_piece *unfinished;
} sorting;

// Sorts the last piece, and overwrites the rows before it.
void sort_last_piece(call *c, const last_piece *piece);

// Returns the sorted rows, in `offered` if that holds them. The rows are small, and the keys have the type that the
// order takes. The result has null keys if the data is too short to be worth cutting, or if the order may contradict
// itself. `offered` is then the best memory for a plain sort.
rows sort_by_pieces(call *c, const sorting *what, workspace *offered);

// The same for an argsort, whose values are the positions, on a back end that can make those itself. It returns them,
// or null if the keys do not suit it. Without `sorted_values`, it needs `idle`, which is memory that it may overwrite.
view *sort_from_source(call *c, const sorting *what, workspace *offered, workspace idle);

#endif
