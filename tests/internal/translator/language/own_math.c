// A file without <math.h> may have its own isnan, M_PI and so on.
#include <impel.h>

static int isinf(double x) { return x > 5; }

IMPEL_BEGIN_SHARED();
static const double M_PI = 3;
static inline int isnan(double x) { return x > 1; }
static inline int isless(int a, int b) { return a + b; }
static inline int own(int x) { return 100 * isnan(x) + 10 * isless(x, 1) + (int)(M_PI * 10) % 10; }
static inline int unshared(int x) { return isinf(x); }
IMPEL_END_SHARED();

IMPEL_MAP(int, valid, (int x), { return own(x) + isnan(x); });
IMPEL_MAP(int, refused, (int x), { return unshared(x); });

int main(void) {
  int x = 2;
  const impel_range one = impel_wrap(int, &x, 1);
  IMPEL_CHECK(impel_transform(one, valid, one, .on = impel_best()));
  if (x != 131) return 1;
  return impel_device_count() > 0 && impel_transform(one, refused, one, .on = impel_best()) != IMPEL_ERROR_COMPILE;
}
