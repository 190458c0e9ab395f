// Reductions. An operator need only be associative. A built-in one computes in a type that holds both the elements and
// the result, and converts once, at the end.
#ifndef IMPEL_REDUCE_H
#define IMPEL_REDUCE_H

#include <impel/options.h>

/// Folds `in` into `result`, which is the address of a variable or a range. Options: `.op`, `.init`, and `.segments`
/// or `.axis`. With those, `result` is a range that gets one element for each segment, or for each line along the axis.
/// Nothing to fold gives `.init`, or a built-in operator's identity; for your own operator it is an error.
/// Requires: `.op` is associative. `.segments` ascend and lie within the input.
#define impel_reduce(...) IMPEL_REDUCE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REDUCE(result, in, ...) (impel_reduce)(IMPEL_RESULT(result), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_reduce)(const impel_range *result, const impel_range *in,
                                                    const impel_options *options);

/// For each run of equal neighbours in `keys`, writes its first key and the fold of its values, and counts the runs.
/// Options: `.op`, `.equal`.
/// Requires: `keys` and `values` have one length. `.op` is associative. The outputs have room for the result, or size
/// themselves. Each is its own input, or lies apart from both.
#define impel_reduce_by_key(...) IMPEL_REDUCE_BY_KEY(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REDUCE_BY_KEY(out_keys, out_values, count, keys, values, ...)                                        \
  (impel_reduce_by_key)(IMPEL_OUTPUT(out_keys), IMPEL_OUTPUT(out_values), IMPEL_COUNTER(count), IMPEL_RANGE(keys), \
                        IMPEL_RANGE(values), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_reduce_by_key)(const impel_range *out_keys, const impel_range *out_values,
                                                           size_t *count, const impel_range *keys,
                                                           const impel_range *values, const impel_options *options);

/// The same for keys in any order: each distinct key once, in sorted order, with its values folded in their order.
/// Options: `.op`, and `.less` together with an `.equal` that agrees with it.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `keys` and `values` have one length.
/// `.op` is associative. The outputs have room for the result, or size themselves. Each is its own input, or lies apart
/// from both.
#define impel_reduce_by_unsorted_key(...) IMPEL_REDUCE_BY_UNSORTED_KEY(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REDUCE_BY_UNSORTED_KEY(out_keys, out_values, count, keys, values, ...)                     \
  (impel_reduce_by_unsorted_key)(IMPEL_OUTPUT(out_keys), IMPEL_OUTPUT(out_values), IMPEL_COUNTER(count), \
                                 IMPEL_RANGE(keys), IMPEL_RANGE(values), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_reduce_by_unsorted_key)(const impel_range *out_keys,
                                                                    const impel_range *out_values, size_t *count,
                                                                    const impel_range *keys, const impel_range *values,
                                                                    const impel_options *options);

/// Counts the elements that equal `value`. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`.
#define impel_count(...) IMPEL_BY_VALUE(impel_count, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_count)(size_t *count, const impel_range *in, const impel_value *value,
                                                   const impel_options *options);

/// Counts the elements for which `predicate` is true.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_count_if(...) IMPEL_BY_PREDICATE(impel_count_if, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_count_if)(size_t *count, const impel_range *in,
                                                      const impel_function *predicate, const impel_options *options);

/// Finds the first smallest element; 0 for an empty range. Options: `.less`, `.segments`.
/// With `.segments`, `position` is a range that gets a position in `in` for each segment, or the length of `in` for an
/// empty one. It can size itself.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `.segments` ascend and lie within the
/// input.
#define impel_min_element(...) IMPEL_EXTREME(impel_min_element, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_min_element)(size_t *position, const impel_range *in,
                                                         const impel_options *options);

/// Finds the first largest element, which in the built-in order is a NaN if there is one. Options: `.less`,
/// `.segments`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `.segments` ascend and lie within the
/// input.
#define impel_max_element(...) IMPEL_EXTREME(impel_max_element, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_max_element)(size_t *position, const impel_range *in,
                                                         const impel_options *options);

// Those two go here if their position is a range.
IMPEL_API IMPEL_MUST_USE impel_status impel_min_element_into(const impel_range *positions, const impel_range *in,
                                                             const impel_options *options);
IMPEL_API IMPEL_MUST_USE impel_status impel_max_element_into(const impel_range *positions, const impel_range *in,
                                                             const impel_options *options);
// clang-format off
#define IMPEL_EXTREME(call, position, in, ...) \
  _Generic((position), impel_range: call##_into, impel_range *: call##_into, default: (call))( \
      _Generic((position), \
               impel_range: IMPEL_RANGE(_Generic((position), impel_range: (position), default: *(impel_range *)0)), \
               impel_range *: IMPEL_OUTPUT(IMPEL_RANGE_POINTER(position)), \
               default: IMPEL_COUNTER(_Generic((position), impel_range *: (size_t *)0, default: (position)))), \
      IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
// clang-format on

/// Finds both. Options: `.less`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order.
#define impel_minmax_element(...) IMPEL_MINMAX_ELEMENT(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MINMAX_ELEMENT(smallest, largest, in, ...) \
  (impel_minmax_element)(IMPEL_COUNTER(smallest), IMPEL_COUNTER(largest), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_minmax_element)(size_t *smallest, size_t *largest, const impel_range *in,
                                                            const impel_options *options);

/// For each line along `.axis`, writes the index of its first smallest, or first largest, element in the built-in
/// order. Without `.axis`, all of `in` is one line.
/// Requires: `indices` has an element for each line, of a type that holds every index along the axis.
#define impel_argmin(...) IMPEL_INDICES_IN(impel_argmin, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define impel_argmax(...) IMPEL_INDICES_IN(impel_argmax, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_INDICES_IN(call, indices, in, ...) \
  (call)(IMPEL_RANGE(indices), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_argmin)(const impel_range *indices, const impel_range *in,
                                                    const impel_options *options);
IMPEL_API IMPEL_MUST_USE impel_status(impel_argmax)(const impel_range *indices, const impel_range *in,
                                                    const impel_options *options);

/// Counts the numbers in each of `impel_length(counts)` equal bins from `low` up to, but not including, `high`.
/// Others, and NaNs, count nowhere. Integers between whole ends are counted exactly, whatever their size.
/// With `.values`, a bin gets the fold of its numbers' values in place of their count. Options: `.values`, `.op`,
/// `.init`.
/// Requires: `low` and `high` are finite, and `low` is the smaller. `in` holds real numbers, and the type of `counts`
/// holds their number. `.values` is as long as `in`, and your own `.op` has an `.init`.
#define impel_histogram(...) IMPEL_HISTOGRAM(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_HISTOGRAM(counts, in, low, high, ...) \
  impel_histogram_between(IMPEL_RANGE(counts), IMPEL_RANGE(in), low, high, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status impel_histogram_between(const impel_range *counts, const impel_range *in,
                                                              long double low, long double high,
                                                              const impel_options *options);
IMPEL_API IMPEL_MUST_USE impel_status(impel_histogram)(const impel_range *counts, const impel_range *in, double low,
                                                       double high, const impel_options *options);

/// The same with given edges, which ascend: bin `b` runs from edges[b] up to, but not including, edges[b + 1].
/// Requires: There is one more edge than there are bins, and `counts` has room for the bins. `in` holds real numbers,
/// and the type of `counts` holds their number. `.values` is as long as `in`, and your own `.op` has an `.init`.
#define impel_histogram_by_edges(...) IMPEL_HISTOGRAM_BY_EDGES(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_HISTOGRAM_BY_EDGES(counts, in, edges, ...) \
  (impel_histogram_by_edges)(IMPEL_RANGE(counts), IMPEL_RANGE(in), IMPEL_RANGE(edges), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_histogram_by_edges)(const impel_range *counts, const impel_range *in,
                                                                const impel_range *edges, const impel_options *options);

#endif
