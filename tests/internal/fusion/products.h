// Functions with products that a compiler may want to fuse. They are built in several ways.
#ifndef IMPEL_TESTS_PRODUCTS_H
#define IMPEL_TESTS_PRODUCTS_H

#include <impel.h>

IMPEL_STRUCT(complex_double, { double re, im; });

enum {
  TIMES,
  TIMES_IN_FLOAT,
  PRODUCT,
  SQUARE_IN_PLACE,
  TURN,
  TIMES_ROW,
  POLYNOMIAL,
  SAXPY,
  SUBTRACT_INTEGERS,
  FUNCTION_COUNT
};

// No two products of the functions from this one on can lie side by side.
enum { FIRST_HARMLESS = POLYNOMIAL };

extern const impel_function *const functions[FUNCTION_COUNT];

#endif
