// Sorts. All are stable. In the built-in order -0.0 equals +0.0, and NaNs go last in either direction.
#ifndef IMPEL_SORT_H
#define IMPEL_SORT_H

#include <impel/options.h>

/// Sorts `keys` in place. Options: `.less`, `.descending`, `.values`, and `.segments` or `.axis`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `.values` is as long as `keys`, and lies
/// apart from them. `.segments` ascend and lie within the input.
#define impel_sort(...) IMPEL_SORT(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SORT(keys, ...) (impel_sort)(IMPEL_RANGE(keys), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_sort)(const impel_range *keys, const impel_options *options);

/// Writes the positions of `keys` in the order that sorts them. Options: `.less`, `.descending`, and `.segments`
/// or `.axis`. With `.axis`, they are indices along it.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `positions` is at least as long as
/// `keys` or sizes itself, and its type holds every position. `.segments` ascend and lie within the input.
#define impel_argsort(...) IMPEL_ARGSORT(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_ARGSORT(positions, keys, ...) \
  (impel_argsort)(IMPEL_OUTPUT(positions), IMPEL_RANGE(keys), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_argsort)(const impel_range *positions, const impel_range *keys,
                                                     const impel_options *options);

/// Fills `out` with the largest elements of `in`, as a descending sort would start.
/// Options: `.less`, `.smallest`, `.k`, `.values`, and `.segments` or `.axis`.
/// With `.k` it writes that many, or all of a shorter input, and `out` can size itself. With `.values` it writes the
/// values of those elements in their place. With `.segments` it writes those of one segment after another, each an
/// equal share of `out` unless there is a `.k`.
/// With `.axis`, each line gets an equal share of `out`, which has the shape of `in` but for that axis.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. Without `.k`, the input or each of its
/// segments has as many elements as its share of `out`. `.values` is as long as `in`. `.axis` goes with neither `.k`
/// nor `.segments`.
#define impel_top_k(...) IMPEL_TOP_K(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_TOP_K(out, in, ...) (impel_top_k)(IMPEL_OUTPUT(out), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_top_k)(const impel_range *out, const impel_range *in,
                                                   const impel_options *options);

/// Puts the first `count` elements where a sort would, and the rest behind them. Options: `.less`, `.descending`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `count` is at most the length of `keys`.
#define impel_partial_sort(...) IMPEL_SORT_PART(impel_partial_sort, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SORT_PART(call, keys, count, ...) (call)(IMPEL_RANGE(keys), count, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_partial_sort)(const impel_range *keys, size_t count,
                                                          const impel_options *options);

/// Puts at `position` the element that a sort would, with those that go before it to its left.
/// Options: `.less`, `.descending`.
/// Requires: The type has a built-in order, or `.less` is a strict weak order. `position` is less than the length of
/// `keys`.
#define impel_nth_element(...) IMPEL_SORT_PART(impel_nth_element, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_nth_element)(const impel_range *keys, size_t position,
                                                         const impel_options *options);

#endif
