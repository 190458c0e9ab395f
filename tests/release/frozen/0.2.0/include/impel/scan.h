// Scans. A built-in operator computes in a type that holds both the input and the output. The output may be the input.
// Options: `.op`, `.init`, and either `.keys` with `.equal`, `.segments` or `.axis`.
// Each run, segment or line starts afresh.
#ifndef IMPEL_SCAN_H
#define IMPEL_SCAN_H

#include <impel/options.h>

/// out[i] = in[0] op ... op in[i].
/// Requires: `.op` is associative. `out` is at least as long as `in`. It is `in` itself, or lies apart from it. `.keys`
/// is as long as `in`. `.segments` ascend and lie within the input.
#define impel_inclusive_scan(...) IMPEL_SCAN(impel_inclusive_scan, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_inclusive_scan)(const impel_range *out, const impel_range *in,
                                                            const impel_options *options);

/// out[i] = init op in[0] op ... op in[i - 1]. Your own operator needs `.init`.
/// Requires: `.op` is associative. `out` is at least as long as `in`. It is `in` itself, or lies apart from it. `.keys`
/// is as long as `in`. `.segments` ascend and lie within the input.
#define impel_exclusive_scan(...) IMPEL_SCAN(impel_exclusive_scan, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_exclusive_scan)(const impel_range *out, const impel_range *in,
                                                            const impel_options *options);

/// Turns the lengths of segments into their offsets: 0, then each running total, so one more than there are lengths.
/// It takes no options of its own.
/// Requires: The lengths are integers from 0 to 2^48. `out` has room for one more element, of a type that holds their
/// sum.
#define impel_offsets(...) IMPEL_OFFSETS(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_OFFSETS(out, lengths, ...) \
  (impel_offsets)(IMPEL_RANGE(out), IMPEL_RANGE(lengths), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_offsets)(const impel_range *out, const impel_range *lengths,
                                                     const impel_options *options);

#define IMPEL_SCAN(call, out, in, ...) (call)(IMPEL_RANGE(out), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))

#endif
