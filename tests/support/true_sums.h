// Hard terms for exact sums, and their true sums by a method that shares nothing with the library's.
#ifndef IMPEL_TESTS_TRUE_SUMS_H
#define IMPEL_TESTS_TRUE_SUMS_H

#include "check.h"

#include <math.h>

// Finite numbers, which floats hold too if asked. Their exponents have a random span, and often most of them cancel.
double *hard_terms(size_t length, bool as_floats);

// The sum of finite terms and `init`, which may be null, rounded once to a double or a float.
double true_sum(const double *terms, size_t length, const double *init, bool to_float);

void expect_same_bits(const char *file, int line, double got, double wanted);
#define EXPECT_SAME_BITS(got, wanted) expect_same_bits(__FILE__, __LINE__, got, wanted)

#endif
