// Jagged data: one range of values, and offsets that cut it into segments.
#ifndef IMPEL_SEGMENTS_H
#define IMPEL_SEGMENTS_H

#include <impel/options.h>

/// A lazy range with an `impel_span` for each segment, so that a function can take whole segments.
/// Segments of bytes are strings. They have a built-in order, which is that of `memcmp` and then of their lengths.
IMPEL_API impel_range impel_segments(impel_range values, impel_range offsets);

/// The same with an `impel_writable_span` for each.
IMPEL_API impel_range impel_writable_segments(impel_range values, impel_range offsets);

/// Allocates `*values` and their `int64_t` `*offsets` on `place` from `count` host arrays of `T`.
/// `rows[i]` points to `lengths[i]` elements. Free both.
#define impel_jagged(values, offsets, place, T, rows, lengths, count)                                  \
  (IMPEL_REQUIRE(IMPEL_POINTS_TO(T, (rows)[0]), "impel_jagged: the rows must be pointers to " #T "."), \
   impel_jagged_typed(values, offsets, place, impel_type_of(T), rows, lengths, count,                  \
                      IMPEL_SITE(#values ", " #offsets ", " #place ", " #T ", " #rows ", " #lengths)))
IMPEL_API IMPEL_MUST_USE impel_status impel_jagged_typed(impel_range *values, impel_range *offsets, impel_place place,
                                                         const impel_type *type, const void *rows,
                                                         const size_t *lengths, size_t count, const impel_site *site);

/// Copies `rows`, a range of spans of `T`, one after another into `values`, and writes their `offsets`. Both outputs
/// can size themselves. With `impel_permute(impel_segments(...), indices)` for `rows`, it gathers a jagged column.
/// Requires: `values` has room for all the elements, and `offsets` for one more than there are rows, unless they size
/// themselves.
#define impel_flatten(...) IMPEL_FLATTEN(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_FLATTEN(values, offsets, T, rows, ...)                                                    \
  impel_flatten_typed(IMPEL_OUTPUT(values), IMPEL_OUTPUT(offsets), impel_type_of(T), IMPEL_RANGE(rows), \
                      IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status impel_flatten_typed(const impel_range *values, const impel_range *offsets,
                                                          const impel_type *type, const impel_range *rows,
                                                          const impel_options *options);

#endif
