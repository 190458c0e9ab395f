// A small struct of integers sorts, field by field, as one unsigned number does. Numbers sort several times faster.
#ifndef IMPEL_ALGORITHMS_SORT_PACKED_KEYS_H
#define IMPEL_ALGORITHMS_SORT_PACKED_KEYS_H

#include "algorithms/parts/steps.h"

// Whether it is such a struct, and as large as its number.
bool type_packs(const impel_type *type);

view *packed(call *c, view *structs);
view *unpacked(call *c, view *numbers, const impel_type *type);

#endif
