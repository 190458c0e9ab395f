// Arrays that are cut into shards, each on a device. Views and lazy ranges take them like any other, and so do copies,
// transforms, reductions, scans, impel_copy_if, impel_histogram and impel_sort, with all devices working at once.
#ifndef IMPEL_SHARDS_H
#define IMPEL_SHARDS_H

#include <impel/range.h>

/// All usable devices together, else the host. An array there has a shard on each device, all about equally long.
/// As `.on`, it shares a call's work out among the devices.
IMPEL_API impel_place impel_sharded(void);

/// Allocates one array of `count` shards, up to 64: shard i has `lengths[i]` uninitialised elements, on `devices[i]`.
/// A shard may be empty, and a device may hold several.
#define impel_alloc_shards(devices, T, lengths, count) \
  impel_alloc_shards_typed(devices, impel_type_of(T), lengths, count, IMPEL_SITE(#T))
IMPEL_API impel_range impel_alloc_shards_typed(const impel_place *devices, const impel_type *type,
                                               const size_t *lengths, size_t count, const impel_site *site);

/// How many shards the first sharded array under a range has. Any other range, and an empty array, counts as one.
IMPEL_API size_t impel_shard_count(impel_range range);

/// The part of a range that lies in one shard of that array, as an ordinary view on that shard's device.
IMPEL_API impel_range impel_shard(impel_range range, size_t index);

#endif
