// Host arrays with the distributions that send a sort down its different paths.
#ifndef IMPEL_TESTS_CUDA_ORDER_INPUTS_H
#define IMPEL_TESTS_CUDA_ORDER_INPUTS_H

#include <impel.h>

typedef enum distribution {
  UNIFORM, // any bits, so floats have NaNs of many kinds
  ASCENDING,
  DESCENDING,
  CONSTANT,
  FEW_VALUES,
  NARROW,        // a hundred neighbours, and now and then a stray value
  ONE_DOMINATES, // nearly all are one value
  SPARSE_BITS,
  SLOPED,   // a product of two random numbers
  REPEATED, // scattered values, some of them hundreds of times
  ALL_MAGNITUDES,
  SIGN_BIT_ONLY, // mostly the two zeros of a float
  DENSE,         // a thousand neighbours
  TWO_FIELDS,    // a short number in each half, whose bits are mostly clear
  DISTRIBUTION_COUNT,
} distribution;

uint64_t random_bits(void);

// A key is the first bytes of an element, at most eight. The rest of it is random.
impel_range make_elements(const impel_type *type, size_t length, distribution kind);

// Offsets that leave both ends of the elements out. Lengths are 0 to `longest`, and of every magnitude.
impel_range make_offsets(size_t length, size_t longest);

#endif
