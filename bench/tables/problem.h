// What Impel and its peers are given in the rows on tables. run.py has the same struct. Each module exports a function
// for each row that it has, which returns when its work is complete.
#ifndef BENCH_TABLES_PROBLEM_H
#define BENCH_TABLES_PROBLEM_H

#include <stdint.h>

// The inputs of the rows on tables and joins, on groups, on strings, and of the queries.
enum { KEYS, QUERIES };
enum { LABELS, TERMS };
enum { BYTES, OFFSETS };
enum {
  CUSTOMER_KEY,
  MARKET_SEGMENT,
  ORDER_KEY,
  ORDER_CUSTOMER,
  ORDER_DAY,
  LINE_ORDER,
  SHIP_DAY,
  RETURN_FLAG,
  STATUS,
  QUANTITY,
  PRICE,
  DISCOUNT,
  TAX,
  INPUTS
};

// The first query answers with six totals for each return flag (A, N, R) and status (F, O).
enum { GROUPS = 6, TOTALS = 6, ANSWERS = GROUPS * TOTALS };

typedef struct problem {
  void *in[INPUTS]; // on the place under test, as the outputs are
  int64_t lengths[INPUTS];
  int32_t *out[2];
  int64_t count; // of the outputs, or of the answers
  double answers[ANSWERS];
  int64_t groups; // at most so many labels differ; only the peers look at it
} problem;

#ifdef __cplusplus
#define EXPORT extern "C" __attribute__((visibility("default")))
#else
#define EXPORT
#endif

#endif
