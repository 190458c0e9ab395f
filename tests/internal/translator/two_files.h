// What two_files.c and two_files_other.c have in common.
#ifndef IMPEL_TESTS_SOURCE_TWO_FILES_H
#define IMPEL_TESTS_SOURCE_TWO_FILES_H

#include "check.h"

IMPEL_STRUCT(common, { int32_t id; });
IMPEL_MAP(common, numbered, (int64_t i), { return (common){(int32_t)i}; });

const impel_type *other_item_type(void), *other_common_type(void);
impel_function other_weigh(void), other_make_item(void), other_numbered(void);

#endif
