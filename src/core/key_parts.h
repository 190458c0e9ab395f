// The numbers in a key, for its built-in hash.
#ifndef IMPEL_CORE_KEY_PARTS_H
#define IMPEL_CORE_KEY_PARTS_H

#include "core/key_code.h"
#include "core/types.h"

// Shows `visit` each field of numbers in a type with a built-in order, or the number that it is.
typedef void part_visitor(impel_key_part part, void *context);
void visit_key_parts(const impel_type *type, part_visitor *visit, void *context);

// How many bytes a key's numbers take together. 0 if it has no built-in hash.
size_t hashed_bytes(const impel_type *type);

uint64_t infinity_bits(const impel_type *number);

#endif
