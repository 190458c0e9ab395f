// Joins, and hash tables from keys to positions. The values stay in ordinary ranges, at those positions.
// Keys are numbers, structs of numbers, or strings. Those that the built-in order treats as equal are one key.
#ifndef IMPEL_TABLE_H
#define IMPEL_TABLE_H

#include <impel/detail/table_access.h>
#include <impel/options.h>

/// A table owns a copy of its keys. It is a value of 128 bytes that a function can capture. Two members are public:
/// `int64_t length` counts the keys that it was given, and `int64_t distinct` counts them without their repeats.
typedef struct impel_table impel_table;

/// Makes a table on the place where the call runs. A key's position is that of its first occurrence in `keys`.
/// `*table` must be empty or freed. Options: `.hash` together with `.equal`, both without captures.
/// Requires: The keys have a built-in order, or `.hash` gives one value for keys that `.equal` calls equal.
#define impel_table_create(...) IMPEL_TABLE_CALL(impel_table_create, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_TABLE_CALL(call, table, keys, ...) (call)(table, IMPEL_RANGE(keys), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_table_create)(impel_table *table, const impel_range *keys,
                                                          const impel_options *options);

/// Adds keys from any place, in amortised time proportional to their number. Their positions go on from
/// `table->length`. Older copies of the table become stale. A failed call leaves the table as it was.
/// Requires: The keys fit the table's key type, and `*table` is its latest copy.
#define impel_table_append(...) IMPEL_TABLE_CALL(impel_table_append, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_table_append)(impel_table *table, const impel_range *keys,
                                                          const impel_options *options);

/// Frees a table. One that is all zeroes is left alone, and a second free is refused.
#define impel_table_free(table) (impel_table_free)((const impel_table[]){table}, IMPEL_SITE(#table))
IMPEL_API impel_status(impel_table_free)(const impel_table *table, const impel_site *site);

/// A lazy range of `int64_t`: the position of each key, or -1 if the table lacks it. Numbers are compared by value.
IMPEL_API impel_range impel_lookup(impel_table table, impel_range keys);

/// The position of one key, or -1, inside a function. Host code can also use it on a table on the host.
#define impel_find_in(table, key) IMPEL_FIND_IN(table, key)

/// The same for a table with your own `.hash` and `.equal`, which are named again here.
#define impel_find_by(table, key, hash, equal) IMPEL_FIND_BY(table, key, hash, equal)

/// Writes the two positions of each pair of equal keys, ordered by the first and then by the second. The keys may be in
/// any order. Options: `.hash` together with `.equal`; or `.less`, which makes it sort and search; `.descending`.
/// If an output is too short, the error and the count say how much room is needed.
/// Requires: The two key types can be compared. `.hash` agrees with `.equal`. The outputs have room for the pairs or
/// size themselves, and their types hold every position.
#define impel_join(...) IMPEL_JOIN_KEYS(impel_join, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_JOIN_KEYS(call, first_positions, second_positions, count, first, second, ...)                       \
  (call)(IMPEL_OUTPUT(first_positions), IMPEL_OUTPUT(second_positions), IMPEL_COUNTER(count), IMPEL_RANGE(first), \
         IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_join)(const impel_range *first_positions,
                                                  const impel_range *second_positions, size_t *count,
                                                  const impel_range *first, const impel_range *second,
                                                  const impel_options *options);

/// The same, but a key of `first` that has no match gives one pair too, whose second position is -1.
/// Requires: The two key types can be compared. `.hash` agrees with `.equal`. The outputs have room for the pairs or
/// size themselves, and their types hold every position. The type of `second_positions` is signed.
#define impel_left_join(...) IMPEL_JOIN_KEYS(impel_left_join, __VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_left_join)(const impel_range *first_positions,
                                                       const impel_range *second_positions, size_t *count,
                                                       const impel_range *first, const impel_range *second,
                                                       const impel_options *options);

#endif
