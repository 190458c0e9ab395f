// A fault is a mistake that shows only during the work. It is recorded, never trapped.
// This file is also compiled for the GPU, so it names only built-in types.
#ifndef IMPEL_CORE_FAULT_H
#define IMPEL_CORE_FAULT_H

typedef enum fault_kind {
  FAULT_NONE,
  FAULT_INDEX,      // a permute's index `value` at `position` is not below `limit`
  FAULT_SPAN_INDEX, // in function `subject`, index `value` of a span or an axis of length `limit`; or `value`
                    // indices on a grid of -`limit` axes
  FAULT_SPAN_TYPE,  // in function `subject`, element code `value` asked of a span whose code is `limit`
  FAULT_SUBSPAN,    // in function `subject`, the part from `position` to `value` of a span of length `limit`
  FAULT_ASSERTION,  // in function `subject`, the assert on line `value`
  FAULT_POINTER,    // an access of `site` bytes, `value` bytes from the start `position` of bounds of `limit` bytes
  FAULT_STACK,      // recursion needed more than `limit` bytes
  FAULT_ABANDONED,  // a guarded function gave up waiting after another's fault; this is never reported
} fault_kind;

typedef enum pointer_use { USE_READ, USE_WRITE, USE_ATOMIC, USE_CALL } pointer_use;

// What a guard does if an access lies outside bounds that are only a guess.
typedef enum lookup_kind {
  LOOKUP_NONE,
  LOOKUP_QUICK,  // tries only the cache
  LOOKUP_ARRAYS, // also asks the host
  LOOKUP_FULL,   // first tries the variables and constants whose addresses were stored
} lookup_kind;

// Of several faults, any one may be kept, but its members belong together.
typedef struct fault {
  unsigned kind;
  unsigned subject; // a user_function's id, or for FAULT_INDEX the permute's `argument`
  long long position, value, limit;
  long long site; // the line of shared code where a function met it, or 0; see translator/preprocessor/lines.h
} fault;

#endif
