// Searches in a sorted range. Options: `.less`, `.descending`.
// `queries` is a range, with a range for `result`; or a number or an `impel_value`, with the address of a variable.
#ifndef IMPEL_SEARCH_H
#define IMPEL_SEARCH_H

#include <impel/lazy.h>
#include <impel/options.h>

/// The first position whose element does not go before the query.
/// Requires: `sorted` is sorted by the call's order. `result` has an element for each query, of a type that holds every
/// position.
#define impel_lower_bound(...) IMPEL_SEARCH(impel_lower_bound, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SEARCH(call, result, sorted, queries, ...) \
  (call)(IMPEL_RESULT(result), IMPEL_RANGE(sorted), IMPEL_RANGE_OR_VALUE(queries), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_lower_bound)(const impel_range *result, const impel_range *sorted,
                                                         const impel_range *queries, const impel_options *options);

/// The first position whose element goes after the query.
/// Requires: `sorted` is sorted by the call's order. `result` has an element for each query, of a type that holds every
/// position.
#define impel_upper_bound(...) IMPEL_SEARCH(impel_upper_bound, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_upper_bound)(const impel_range *result, const impel_range *sorted,
                                                         const impel_range *queries, const impel_options *options);

/// Whether some element goes neither before nor after the query.
/// Requires: `sorted` is sorted by the call's order. `result` has an element for each query.
#define impel_binary_search(...) IMPEL_SEARCH(impel_binary_search, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_binary_search)(const impel_range *result, const impel_range *sorted,
                                                           const impel_range *queries, const impel_options *options);

#define IMPEL_RANGE_OR_VALUE(x)                                                  \
  IMPEL_ADDRESS(impel_range, storage,                                            \
                _Generic((x), impel_range                                        \
                         : (x), default                                          \
                         : impel_constant(_Generic((x), impel_range : 0, default \
                                                   : (x)),                       \
                                          1)))

#endif
