// Filters. They keep the order of the elements, and the output may be the input.
// Give the address of an empty range, and an output sizes itself.
// Any other output may be shorter than the input; if it overflows, the error and the count say how much room is needed.
#ifndef IMPEL_SELECT_H
#define IMPEL_SELECT_H

#include <impel/options.h>

/// Copies the elements for which `predicate` is true, and counts them. With `.keys`, it tests those instead.
/// Requires: `predicate` takes one element and returns `bool`. `out` has room for the result, or sizes itself. It is
/// `in` itself, or lies apart from it. `.keys` is as long as `in`.
#define impel_copy_if(...) IMPEL_SELECT(impel_copy_if, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_copy_if)(const impel_range *out, size_t *count, const impel_range *in,
                                                     const impel_function *predicate, const impel_options *options);

/// Copies the elements for which `predicate` is false, and counts them. With `.keys`, it tests those instead.
/// Requires: `predicate` takes one element and returns `bool`. `out` has room for the result, or sizes itself. It is
/// `in` itself, or lies apart from it. `.keys` is as long as `in`.
#define impel_remove_if(...) IMPEL_SELECT(impel_remove_if, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_remove_if)(const impel_range *out, size_t *count, const impel_range *in,
                                                       const impel_function *predicate, const impel_options *options);

/// Copies the elements that do not equal `value`, and counts them. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`. `out` has room for the result, or sizes itself.
/// It is `in` itself, or lies apart from it.
#define impel_remove(...) IMPEL_REMOVE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REMOVE(out, count, in, value, ...)                                               \
  (impel_remove)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(in), IMPEL_VALUE(value), \
                 IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_remove)(const impel_range *out, size_t *count, const impel_range *in,
                                                    const impel_value *value, const impel_options *options);

/// Copies all elements, first the `count` for which `predicate` is true and then the others. Options: `.keys`.
/// Requires: `predicate` takes one element and returns `bool`. `out` is at least as long as `in`. It is `in` itself, or
/// lies apart from it. `.keys` is as long as `in`.
#define impel_partition(...) IMPEL_SELECT(impel_partition, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_partition)(const impel_range *out, size_t *count, const impel_range *in,
                                                       const impel_function *predicate, const impel_options *options);

/// The same into two outputs. Options: `.keys`.
/// Requires: `predicate` takes one element and returns `bool`. Each output has room for its part, or sizes itself. At
/// most one of them is `in`. `.keys` is as long as `in`.
#define impel_partition_copy(...) IMPEL_PARTITION_COPY(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_PARTITION_COPY(kept, rejected, count, in, predicate, ...)                                     \
  (impel_partition_copy)(IMPEL_OUTPUT(kept), IMPEL_OUTPUT(rejected), IMPEL_COUNTER(count), IMPEL_RANGE(in), \
                         IMPEL_FUNCTION(predicate), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_partition_copy)(const impel_range *kept, const impel_range *rejected,
                                                            size_t *count, const impel_range *in,
                                                            const impel_function *predicate,
                                                            const impel_options *options);

/// Copies the first of each run of equal neighbours, and counts the runs. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`. `out` has room for the result, or sizes itself.
/// It is `in` itself, or lies apart from it.
#define impel_unique(...) IMPEL_UNIQUE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_UNIQUE(out, count, in, ...) \
  (impel_unique)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_unique)(const impel_range *out, size_t *count, const impel_range *in,
                                                    const impel_options *options);

/// Writes each distinct element of a range in any order once, in sorted order, and counts them.
/// Options: `.less` together with an `.equal` that agrees with it.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `out` has room for the result, or sizes
/// itself. It is `in` itself, or lies apart from it.
#define impel_distinct(...) IMPEL_DISTINCT(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_DISTINCT(out, count, in, ...) \
  (impel_distinct)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_distinct)(const impel_range *out, size_t *count, const impel_range *in,
                                                      const impel_options *options);

/// Writes the first element and the length of each run of equal neighbours. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`. The outputs have room for the runs, or size
/// themselves. The type of `out_lengths` holds the length of `in`.
#define impel_run_length_encode(...) IMPEL_RUN_LENGTH_ENCODE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_RUN_LENGTH_ENCODE(out_values, out_lengths, count, in, ...)                               \
  (impel_run_length_encode)(IMPEL_OUTPUT(out_values), IMPEL_OUTPUT(out_lengths), IMPEL_COUNTER(count), \
                            IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_run_length_encode)(const impel_range *out_values,
                                                               const impel_range *out_lengths, size_t *count,
                                                               const impel_range *in, const impel_options *options);

/// Writes each value as many times as its length says, and counts the elements. The output must be another array.
/// Requires: `lengths` holds an integer from 0 to 2^48 for each value. `out` has room for their sum, or sizes itself.
#define impel_run_length_decode(...) IMPEL_RUN_LENGTH_DECODE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_RUN_LENGTH_DECODE(out, count, values, lengths, ...)                                               \
  (impel_run_length_decode)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(values), IMPEL_RANGE(lengths), \
                            IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_run_length_decode)(const impel_range *out, size_t *count,
                                                               const impel_range *values, const impel_range *lengths,
                                                               const impel_options *options);

#define IMPEL_SELECT(call, out, count, in, predicate, ...)                                    \
  (call)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(in), IMPEL_FUNCTION(predicate), \
         IMPEL_OPTIONS(__VA_ARGS__))

#endif
