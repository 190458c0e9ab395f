// One update of k-means: the sum and the number of the points in each cluster.
#include "columns.h"

enum { POINTS = 1 << 23, CLUSTERS = 64 };

IMPEL_STRUCT(total, { float x, y, count; });
IMPEL_MAP(total, one_point, (int32_t x, int32_t y), { return (total){(float)x, (float)y, 1}; });
IMPEL_OP(total, add, (total a, total b), { return (total){a.x + b.x, a.y + b.y, a.count + b.count}; });

int main(void) {
  const column cluster = random_column(POINTS, CLUSTERS), x = random_column(POINTS, 100),
               y = random_column(POINTS, 100);
  const impel_range totals = ROOM(total, CLUSTERS);
  size_t count;
  IMPEL_CHECK(impel_reduce_by_unsorted_key(ROOM(int32_t, CLUSTERS), totals, &count, cluster.range,
                                           impel_map(one_point, x.range, y.range), .op = add));
  total found[CLUSTERS];
  IMPEL_CHECK(impel_copy(impel_wrap(total, found, CLUSTERS), totals));

  // The sums are whole numbers below 2^24, so they are exact.
  for (size_t i = 0; i < POINTS; i++) {
    total *own = &found[cluster.host[i]];
    *own = (total){own->x - (float)x.host[i], own->y - (float)y.host[i], own->count - 1};
  }
  bool is_right = count == CLUSTERS;
  for (int k = 0; k < CLUSTERS; k++) is_right &= found[k].x == 0 && found[k].y == 0 && found[k].count == 0;
  return verdict(is_right);
}
