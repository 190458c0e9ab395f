// Calls that move elements to other positions.
#ifndef IMPEL_REARRANGE_H
#define IMPEL_REARRANGE_H

#include <impel/options.h>

/// out[i] = source[indices[i]]. Every index is checked.
/// Requires: The indices are integers within `source`. `out` is at least as long as `indices` or sizes itself, and lies
/// apart from `source`.
#define impel_gather(...) IMPEL_GATHER(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_GATHER(out, source, indices, ...) \
  (impel_gather)(IMPEL_OUTPUT(out), IMPEL_RANGE(source), IMPEL_RANGE(indices), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_gather)(const impel_range *out, const impel_range *source,
                                                    const impel_range *indices, const impel_options *options);

/// out[indices[i]] = in[i]. Every index is checked. Where two are equal, that element is unspecified.
/// Requires: `indices` holds an integer within `out` for each element of `in`, and no two are equal. `out` lies apart
/// from both.
#define impel_scatter(...) IMPEL_SCATTER(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SCATTER(out, in, indices, ...) \
  (impel_scatter)(IMPEL_RANGE(out), IMPEL_RANGE(in), IMPEL_RANGE(indices), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_scatter)(const impel_range *out, const impel_range *in,
                                                     const impel_range *indices, const impel_options *options);

/// Exchanges the elements of two ranges of one length.
/// Requires: The ranges have one type and one length, and lie apart.
#define impel_swap(...) IMPEL_SWAP(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SWAP(first, second, ...) (impel_swap)(IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_swap)(const impel_range *first, const impel_range *second,
                                                  const impel_options *options);

/// Reverses a range in place.
/// Requires: `range` is writable.
#define impel_reverse(...) IMPEL_REVERSE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REVERSE(range, ...) (impel_reverse)(IMPEL_RANGE(range), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_reverse)(const impel_range *range, const impel_options *options);

/// Rotates a range in place, so that the element at `middle` comes first.
/// Requires: `middle` is at most the length of `range`.
#define impel_rotate(...) IMPEL_ROTATE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_ROTATE(range, middle, ...) (impel_rotate)(IMPEL_RANGE(range), middle, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_rotate)(const impel_range *range, size_t middle,
                                                    const impel_options *options);

/// Copies `in` to `out`, which may be `in`, in a random order that depends only on `seed` and the length.
/// Requires: `out` is at least as long as `in`. It is `in` itself, or lies apart from it.
#define impel_shuffle(...) IMPEL_SHUFFLE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_SHUFFLE(out, in, seed, ...) \
  (impel_shuffle)(IMPEL_RANGE(out), IMPEL_RANGE(in), seed, IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_shuffle)(const impel_range *out, const impel_range *in, uint64_t seed,
                                                     const impel_options *options);

#endif
