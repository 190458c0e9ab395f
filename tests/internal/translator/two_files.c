// Types and functions of one name in two files stay apart, even in one kernel, and a header's type is one type.
#include "two_files.h"

IMPEL_STRUCT(item, { int32_t weight; });
IMPEL_SHARED(static inline int bonus(void) { return (signed char)200; });
IMPEL_MAP(item, make_item, (common c), { return (item){c.id}; });
IMPEL_MAP(double, weigh, (item it), { return it.weight / 2 + bonus(); });

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  EXPECT(impel_type_of(common) == other_common_type());
  EXPECT(impel_type_of(item) != other_item_type());

  const impel_range own_items = impel_map(make_item, impel_map(other_numbered(), impel_iota(4)));
  const impel_range other_items = impel_map(other_make_item(), impel_map(numbered, impel_iota(4)));
  double gaps[4];
  FETCH(double, gaps, impel_map(impel_minus, impel_map(other_weigh(), other_items), impel_map(weigh, own_items)));
  EXPECT(gaps[0] == 256 && gaps[1] == 256.5 && gaps[2] == 256 && gaps[3] == 256.5);
  EXPECT(impel_validate(impel_map(weigh, other_items)) == IMPEL_ERROR_TYPE);
}
