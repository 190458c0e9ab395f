// Macros from a header that hide names of the C library.
#ifndef IMPEL_TESTS_TRANSLATOR_OUTER_MACROS_H
#define IMPEL_TESTS_TRANSLATOR_OUTER_MACROS_H

#include <math.h>

#define abs(x) ((x) < 0 ? -(x) : (x))
#define sqrt sqrtf
#define round(x) floor((x) + 0.5)
#undef M_PI
#define M_PI 3.14

#endif
