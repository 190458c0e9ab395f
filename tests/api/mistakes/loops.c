// As mistakes.c, for loops in place.
#include <impel.h>

IMPEL_STRUCT(point, { int x, y; });

impel_status loop(float *y, const float *x, point *points, int n) {
  float total = 0;
#if defined(UNNAMED_TYPE) // List it with its type: (T, points)
  return impel_for(i, n, (points), { points[i].x = 0; });
#elif defined(BARE_LIST)         // List the loop
  return impel_for(i, n, y, { y[i] = 0; });
#elif defined(WRITES_A_COPY)     // n++
  return impel_for(i, n, (n), { n++; });
#elif defined(WRITES_AN_INPUT)   // y[i] = 0
  return impel_for(i, n, (impel_in(y, n)), { y[i] = 0; });
#elif defined(MOVES_CONST_BACK)  // List it with impel_in
  return impel_for(i, n, (impel_inout(x, n)), {});
#elif defined(REDUCES_A_POINTER) // must be a number
  return impel_for(i, n, (), impel_sum_of(y), {});
#elif defined(NARROW_COUNT)      // is a size_t variable
  return impel_for(i, n, (impel_appends(y, 10, n)), {});
#elif defined(RETURNS)           // return
  return impel_for(i, n, (), { return IMPEL_OK; });
#elif defined(IGNORED_STATUS)    // warn_unused_result
  impel_for(i, n, (y), { y[i] = 0; });
#endif
  return impel_for(i, n, (x, y, (point *, points)), impel_sum_of(total),
                   { total += y[i] = x[i] * (float)points[i].x; });
}
