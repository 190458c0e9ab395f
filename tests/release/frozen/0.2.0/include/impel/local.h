// Sequential algorithms for use inside a function, over a span or a local array. They allocate nothing.
//
// A `function`, `op` or `less` is the name of an Impel function, or `(name, .capture = value, ...)`. The spans must
// hold exactly its types, and an output needs room for the input, which it may be. A mistake is reported as by
// impel_at.
#ifndef IMPEL_LOCAL_H
#define IMPEL_LOCAL_H

#include <impel/detail/local_loops.h>

/// The first `length` elements of a C array as a span, with the length checked. It lives as long as the array.
#define impel_span_of_array(array, length) impel_span_for_reading(impel_writable_span_of_array(array, length))
#define impel_writable_span_of_array(array, length)                                              \
  (IMPEL_REQUIRE(!__builtin_types_compatible_p(__typeof__(array), __typeof__(&(array)[0])),      \
                 "This must be an array, not a pointer. Capture a span and use impel_subspan."), \
   impel_array_part((void *)(array), sizeof(array), IMPEL_ELEMENT_CODE(__typeof__((array)[0])), (int64_t)(length)))

/// out[i] = function(in[i]).
#define impel_local_transform(out, function, in)                                                                 \
  impel_transform_locally(IMPEL_LOCAL_OUTPUT(IMPEL_RESULT_OF(function), out), IMPEL_LOCAL_FUNCTION(function, 1), \
                          IMPEL_LOCAL_INPUT(IMPEL_OPERAND_OF(function), in))

/// Returns init op in[0] op in[1] op ...
#define impel_local_reduce(in, op, init)                                                                          \
  (*(IMPEL_OPERAND_OF(op) *)impel_reduce_locally(IMPEL_LOCAL_INPUT(IMPEL_OPERAND_OF(op), in), IMPEL_LOCAL_OP(op), \
                                                 (IMPEL_OPERAND_OF(op)[]){init}))

/// out[i] = in[0] op ... op in[i].
#define impel_local_inclusive_scan(out, in, op)                               \
  impel_inclusive_scan_locally(IMPEL_LOCAL_OUTPUT(IMPEL_OPERAND_OF(op), out), \
                               IMPEL_LOCAL_INPUT(IMPEL_OPERAND_OF(op), in), IMPEL_LOCAL_OP(op))

/// out[i] = init op in[0] op ... op in[i - 1].
#define impel_local_exclusive_scan(out, in, op, init)                                           \
  impel_exclusive_scan_locally(IMPEL_LOCAL_OUTPUT(IMPEL_OPERAND_OF(op), out),                   \
                               IMPEL_LOCAL_INPUT(IMPEL_OPERAND_OF(op), in), IMPEL_LOCAL_OP(op), \
                               (IMPEL_OPERAND_OF(op)[2]){[0] = init})

/// A stable sort in place, in O(n log^2 n) steps: of numbers of type `T` in the built-in order, or by `less`.
#define impel_local_sort(T, span) impel_sort_locally(IMPEL_LOCAL_OUTPUT(T, span), IMPEL_LOCAL_NUMBER_ORDER(T))
#define impel_local_sort_by(span, less) \
  impel_sort_locally(IMPEL_LOCAL_OUTPUT(IMPEL_OPERAND_OF(less), span), IMPEL_LOCAL_LESS(less))

/// Returns the first position in a sorted span whose element does not go before `value`, as an `int64_t`.
#define impel_local_lower_bound(T, span, value) \
  impel_lower_bound_locally(IMPEL_LOCAL_INPUT(T, span), IMPEL_LOCAL_NUMBER_ORDER(T), (__typeof__(T)[]){value})
#define impel_local_lower_bound_by(span, value, less)                                                \
  impel_lower_bound_locally(IMPEL_LOCAL_INPUT(IMPEL_OPERAND_OF(less), span), IMPEL_LOCAL_LESS(less), \
                            (IMPEL_OPERAND_OF(less)[]){value})

#endif
