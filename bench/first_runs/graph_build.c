// From a list of edges to compressed rows, with each edge once.
#include "columns.h"

enum { EDGES = 1 << 24, VERTICES = 1 << 14 };

IMPEL_STRUCT(edge, { int32_t from, to; });

int main(void) {
  const column from = random_column(EDGES, VERTICES), to = random_column(EDGES, VERTICES);
  const impel_range edges = impel_zip(edge, from.range, to.range), offsets = ROOM(int64_t, VERTICES + 1);
  size_t count;
  IMPEL_CHECK(impel_sort(edges));
  IMPEL_CHECK(impel_unique(edges, &count, edges));
  IMPEL_CHECK(impel_lower_bound(offsets, impel_slice(from.range, 0, count), impel_iota(VERTICES + 1)));
  static int64_t found[VERTICES + 1], degrees[VERTICES];
  IMPEL_CHECK(impel_copy(impel_wrap(int64_t, found, VERTICES + 1), offsets));

  static uint8_t has_edge[VERTICES][VERTICES / 8];
  for (size_t i = 0; i < EDGES; i++) {
    uint8_t *bits = &has_edge[from.host[i]][to.host[i] / 8];
    degrees[from.host[i]] += !(*bits >> to.host[i] % 8 & 1);
    *bits |= (uint8_t)(1U << to.host[i] % 8);
  }
  bool is_right = found[0] == 0;
  for (int v = 0; v < VERTICES; v++) is_right &= found[v + 1] - found[v] == degrees[v];
  return verdict(is_right);
}
