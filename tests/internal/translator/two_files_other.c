// The names of two_files.c with other meanings. This file is compiled with an unsigned char.
#include "two_files.h"

IMPEL_STRUCT(item, { float weight; });
IMPEL_SHARED(static inline int bonus(void) { return (char)200; });
IMPEL_MAP(item, make_item, (common c), { return (item){c.id}; });
IMPEL_MAP(double, weigh, (item it), { return it.weight / 2 + bonus(); });

const impel_type *other_item_type(void) { return impel_type_of(item); }
const impel_type *other_common_type(void) { return impel_type_of(struct common); }
impel_function other_weigh(void) { return weigh; }
impel_function other_make_item(void) { return make_item; }
impel_function other_numbered(void) { return numbered; }
