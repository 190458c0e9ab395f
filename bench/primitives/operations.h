// What each operation reads and writes, and how Impel is asked to do it.
#ifndef BENCH_OPERATIONS_H
#define BENCH_OPERATIONS_H

#include "../inputs.h"

#include <impel.h>

// An array's length, from the case's length and parameter.
// OFFSETS and LENGTHS also say what it holds, of the segments that the case's distribution gives.
typedef enum extent { ABSENT, WHOLE, HALF, PARAMETER, EDGES, PER_SEGMENT, OFFSETS, LENGTHS } extent;

// A type or distribution left out is the case's.
typedef struct array_shape {
  extent length;
  element_type type;
  distribution shape;
} array_shape;

// The part of the outputs that the operation defines.
typedef enum defined_part { ALL_OF_IT, UP_TO_COUNT, UP_TO_PARAMETER, THE_MIDDLE, IN_ANY_ORDER } defined_part;

// The most scratch that an operation may take, in percent of its data.
typedef enum scratch_limit { NO_LIMIT, A_SLIVER = 2, ONE_COPY = 110 } scratch_limit;

typedef struct impel_job {
  impel_range in[JOB_ARRAYS], out[JOB_ARRAYS];
  element_type type;
  int64_t length, parameter;
  size_t count;
  float sum;
  double wide_sum; // takes the place of `sum` where the elements are doubles
} impel_job;

typedef struct operation_shape {
  impel_status (*run)(impel_job *job);
  array_shape in[JOB_ARRAYS], out[JOB_ARRAYS];
  bool is_in_place; // Each output starts as a copy of the input with its number.
  defined_part defined;
  float tolerance;       // Relative, for float results.
  scratch_limit scratch; // One that works in place has ONE_COPY without saying so.
} operation_shape;

extern const operation_shape operations[OPERATION_COUNT];

const impel_type *impel_type_for(element_type type);

#endif
