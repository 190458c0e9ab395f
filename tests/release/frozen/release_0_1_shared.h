// The shared header of release_0_1_functions.c. Its whole text goes into that program, so never edit it.
#ifndef RELEASE_0_1_SHARED_H
#define RELEASE_0_1_SHARED_H

#include <impel.h>

#include <assert.h>

IMPEL_BEGIN_SHARED(BASE);

#define SQUARE(x) ((x) * (x))

IMPEL_STRUCT(pair, { int key, value; });
IMPEL_OP(int, add, (int a, int b), { return a + b; });
IMPEL_MAP_WITH(int, scaled, (int factor;), (int x), { return env.factor * x; });

static inline int checked_lookup(impel_span table, int i) {
  assert(i != -1);
  return impel_at(int, table, i);
}

static inline int from_the_header(impel_span table) {
  int room[3], count = 0;
  const impel_writable_span all = impel_writable_span_of_array(room, 3);
  impel_local_transform(all, (scaled, .factor = BASE), impel_subspan(table, 0, 3));
  impel_local_sort(int, all);
  impel_atomic_add(&count, SQUARE(2));
  return impel_local_reduce(impel_subspan(all, 0, 2), add, 0) + count;
}

IMPEL_END_SHARED();

#endif
