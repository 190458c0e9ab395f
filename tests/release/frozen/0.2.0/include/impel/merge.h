// Calls on two sorted ranges. Options: `.less`, `.descending`. Equal elements are treated as in the C++ library.
// Where there is a count, the output may be short; if it overflows, the error and the count say how much room is
// needed.
#ifndef IMPEL_MERGE_H
#define IMPEL_MERGE_H

#include <impel/options.h>

/// Merges two ranges. Of equal elements, those of `first` come first.
/// Requires: Both inputs are sorted by the call's order. `out` has room for both or sizes itself, and lies apart from
/// them.
#define impel_merge(...) IMPEL_MERGE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MERGE(out, first, second, ...) \
  (impel_merge)(IMPEL_OUTPUT(out), IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_merge)(const impel_range *out, const impel_range *first,
                                                   const impel_range *second, const impel_options *options);

/// The elements that are in either range.
/// Requires: Both inputs are sorted by the call's order. `out` has room for the result or sizes itself, and lies apart
/// from them.
#define impel_set_union(...) IMPEL_SET_OPERATION(impel_set_union, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SET_OPERATION(call, out, count, first, second, ...) \
  (call)(IMPEL_OUTPUT(out), IMPEL_COUNTER(count), IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_set_union)(const impel_range *out, size_t *count, const impel_range *first,
                                                       const impel_range *second, const impel_options *options);

/// The elements of `first` that are also in `second`.
/// Requires: Both inputs are sorted by the call's order. `out` has room for the result or sizes itself, and lies apart
/// from them.
#define impel_set_intersection(...) IMPEL_SET_OPERATION(impel_set_intersection, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_set_intersection)(const impel_range *out, size_t *count,
                                                              const impel_range *first, const impel_range *second,
                                                              const impel_options *options);

/// The elements of `first` that are not in `second`.
/// Requires: Both inputs are sorted by the call's order. `out` has room for the result or sizes itself, and lies apart
/// from them.
#define impel_set_difference(...) IMPEL_SET_OPERATION(impel_set_difference, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_set_difference)(const impel_range *out, size_t *count,
                                                            const impel_range *first, const impel_range *second,
                                                            const impel_options *options);

/// The elements that are in one range only.
/// Requires: Both inputs are sorted by the call's order. `out` has room for the result or sizes itself, and lies apart
/// from them.
#define impel_set_symmetric_difference(...) \
  IMPEL_SET_OPERATION(impel_set_symmetric_difference, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_set_symmetric_difference)(const impel_range *out, size_t *count,
                                                                      const impel_range *first,
                                                                      const impel_range *second,
                                                                      const impel_options *options);

/// Whether every element of `second` is in `first`, as many times.
/// Requires: Both inputs are sorted by the call's order.
#define impel_includes(...) IMPEL_TRUTH_OF_TWO(impel_includes, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_includes)(bool *truth, const impel_range *first, const impel_range *second,
                                                      const impel_options *options);

#endif
