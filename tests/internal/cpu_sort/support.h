// Inputs of many shapes, and a check of a stable sort that needs no second sort.
#ifndef IMPEL_TESTS_CPU_ORDER_SUPPORT_H
#define IMPEL_TESTS_CPU_ORDER_SUPPORT_H

#include "expect.h"

void *allocate(size_t count, size_t size);
uint64_t random_bits(void);

typedef enum shape {
  SHAPE_RANDOM,
  SHAPE_SPARSE_BITS,
  SHAPE_ANY_MAGNITUDE,
  SHAPE_FEW_VALUES,
  SHAPE_AROUND_ZERO,
  SHAPE_CLUSTERS,
  SHAPE_MOSTLY_PREFIXED,
  SHAPE_SIGNS,
  SHAPE_FEW_THEN_MANY,
  SHAPE_CONSTANT,
  SHAPE_RARE_OUTLIERS,
  SHAPE_RISING,
  SHAPE_FALLING,
  SHAPE_FALLING_WITH_TIES,
  SHAPE_LAST_OUT_OF_PLACE,
  SHAPE_RISING_WITH_STRAYS,
  SHAPE_RISING_WITH_STRAY_STRETCHES,
  SHAPES
} shape;

uint64_t shaped_bits(shape form, size_t position, size_t length);

// Negative, zero or positive, as for qsort.
typedef int comparison(const void *a, const void *b, bool descending);

typedef struct sorted_keys {
  const void *before, *after;
  size_t size, length;
  comparison *compare;
  bool descending;
} sorted_keys;

// `origins` must be the one stable order of the keys, and `after` must hold their bytes in it.
void expect_stable_order(sorted_keys keys, const uint32_t *origins);

#endif
