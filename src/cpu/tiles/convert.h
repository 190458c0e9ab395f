// Conversions between number types, as by C's assignment.
#ifndef IMPEL_CPU_TILES_CONVERT_H
#define IMPEL_CPU_TILES_CONVERT_H

#include "core/types.h"

// `to` may be `from` if the two types have one size.
void convert_numbers(void *to, impel_kind to_kind, const void *from, impel_kind from_kind, size_t count);

#endif
