// A header that shares names, and then hides them behind macros.
#ifndef IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_H
#define IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_H

#include <impel.h>

IMPEL_BEGIN_SHARED();
enum { STEP = 1, KEPT = 7 };
IMPEL_UNUSED static inline int twice(int x) { return 2 * x; }
IMPEL_END_SHARED();

#define twice(x) (3 * (x))
#define STEP 5
#define KEPT 0
#undef KEPT
#define y0(x) ((x) + 100)
#define j1 1000

#endif
