#ifndef IMPEL_ALGORITHMS_PARTS_PRINT_H
#define IMPEL_ALGORITHMS_PARTS_PRINT_H

#include "call/call.h"

// An element in host memory as impel_print shows it, cut short if it is long. The text lasts until call_end.
const char *element_in_words(call *c, const impel_type *type, const void *element);

#endif
