// Shared code in a file means what the macros and pragmas around it make of it, or is refused.
#include "probes.h"

#include "outer_macros.h"

#include <ctype.h>

IMPEL_SHARED(IMPEL_UNUSED static inline int scaled(int x) { return 2 * x; });
#define scaled(x) (3 * (x))
#ifdef NEVER_DEFINED
#define halved(x) 0
#endif

#pragma pack(push, 2)
IMPEL_BEGIN_SHARED();
#include <complex.h>
struct outer {
  char tag;
  int value;
};
#pragma pack(push, 1)
struct inner {
  char tag;
  int value;
};
#pragma pack(pop)
static inline double halved(double x) { return x / 2; }
static inline double hidden(double x) { return abs(x - 0.25) + sqrt(x + 5) + round(halved(x)) * M_PI; }
static inline double known(int c) { return toupper(c) + !isdigit(c) + cimag(c * I); }
static inline int sizes(void) { return 10 * sizeof(struct outer) + sizeof(struct inner); }
static inline int unlisted(int x) { return scaled(x); }
IMPEL_END_SHARED();
#pragma pack(pop)

PROBE(macros, NOTE(hidden(i)); NOTE(known('a' + 9 * i)); NOTE(sizes()););
IMPEL_MAP(int, refused, (int x), { return unlisted(x); });

int main(void) {
  CHECK_PROBE(macros, 0);
  int x = 1;
  const impel_range one = impel_wrap(int, &x, 1);
  if (impel_device_count() > 0)
    REFUSED(impel_transform(one, refused, one, .on = impel_best()), COMPILE, "`scaled`", "IMPEL_BEGIN_SHARED");
}
