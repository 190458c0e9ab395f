// The built-in order and equality on elements of any type, a field at a time.
#ifndef IMPEL_CPU_TILES_FIELDS_H
#define IMPEL_CPU_TILES_FIELDS_H

#include "core/function.h"

enum { MOST_COMPARED = 256 };

// Element i of each side lies at its start + i * its step, in bytes.
typedef struct element_pairs {
  const char *a, *b;
  size_t a_step, b_step;
  size_t count; // from 1 to MOST_COMPARED
} element_pairs;

// out[i] = whether a[i] goes before b[i].
void order_by_fields(bool *out, const impel_type *type, bool descending, element_pairs pairs);

// out[i] = whether a[i] equals b[i].
void equate_by_fields(bool *out, const impel_type *type, element_pairs pairs);

#endif
