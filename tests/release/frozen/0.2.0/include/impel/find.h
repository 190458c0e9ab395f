// Questions about a range. They stop early, and a position is the length of the range if there is none.
#ifndef IMPEL_FIND_H
#define IMPEL_FIND_H

#include <impel/options.h>

/// Finds the first element that equals `value`. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`.
#define impel_find(...) IMPEL_BY_VALUE(impel_find, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_find)(size_t *position, const impel_range *in, const impel_value *value,
                                                  const impel_options *options);

/// Finds the first element for which `predicate` is true.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_find_if(...) IMPEL_BY_PREDICATE(impel_find_if, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_find_if)(size_t *position, const impel_range *in,
                                                     const impel_function *predicate, const impel_options *options);

/// Whether `predicate` is true for some element.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_any_of(...) IMPEL_TEST(impel_any_of, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_TEST(call, truth, in, predicate, ...) \
  (call)(IMPEL_TRUTH(truth), IMPEL_RANGE(in), IMPEL_FUNCTION(predicate), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_any_of)(bool *truth, const impel_range *in, const impel_function *predicate,
                                                    const impel_options *options);

/// Whether `predicate` is true for every element.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_all_of(...) IMPEL_TEST(impel_all_of, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_all_of)(bool *truth, const impel_range *in, const impel_function *predicate,
                                                    const impel_options *options);

/// Whether `predicate` is true for no element.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_none_of(...) IMPEL_TEST(impel_none_of, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_none_of)(bool *truth, const impel_range *in,
                                                     const impel_function *predicate, const impel_options *options);

/// Whether all elements for which `predicate` is true come before all others.
/// Requires: `predicate` takes one element and returns `bool`.
#define impel_is_partitioned(...) IMPEL_TEST(impel_is_partitioned, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_is_partitioned)(bool *truth, const impel_range *in,
                                                            const impel_function *predicate,
                                                            const impel_options *options);

/// Finds the first position where two ranges differ, or where the shorter one ends. Options: `.equal`.
/// Requires: Both ranges hold numbers, or they have one type. The type has a built-in equality, or there is an
/// `.equal`.
#define impel_mismatch(...) IMPEL_MISMATCH(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_MISMATCH(position, first, second, ...) \
  (impel_mismatch)(IMPEL_COUNTER(position), IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_mismatch)(size_t *position, const impel_range *first,
                                                      const impel_range *second, const impel_options *options);

/// Whether two ranges have one length and equal elements. Options: `.equal`.
/// Requires: Both ranges hold numbers, or they have one type. The type has a built-in equality, or there is an
/// `.equal`.
#define impel_equal(...) IMPEL_TRUTH_OF_TWO(impel_equal, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_equal)(bool *truth, const impel_range *first, const impel_range *second,
                                                   const impel_options *options);

/// Finds the first element that belongs before its left neighbour. Options: `.less`, `.descending`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order.
#define impel_is_sorted_until(...) IMPEL_POSITION_IN(impel_is_sorted_until, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_is_sorted_until)(size_t *position, const impel_range *in,
                                                             const impel_options *options);

/// Whether a range is in order. Options: `.less`, `.descending`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order.
#define impel_is_sorted(...) IMPEL_IS_SORTED(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_IS_SORTED(truth, in, ...) \
  (impel_is_sorted)(IMPEL_TRUTH(truth), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_is_sorted)(bool *truth, const impel_range *in,
                                                       const impel_options *options);

#endif
