// Sharded arrays. Each has a stretch of addresses to itself with no memory behind them, so that slices, fields and the
// search for overlap treat it as any other array. A table in front of the stretch says where each part really is.
#ifndef IMPEL_MEMORY_SHARDS_H
#define IMPEL_MEMORY_SHARDS_H

#include "memory/allocations.h"

enum { MAX_SHARDS = MAX_DEVICES };

#define SHARDED_PLACE ((impel_place){IMPEL_PLACE_SHARDED, 0})

typedef struct shard {
  const char *begin;        // among the array's addresses
  allocation_extent memory; // `begin` is null if the shard is empty
  ticket owner;
} shard;

typedef struct shard_table {
  int count;
  shard shards[MAX_SHARDS];
} shard_table;

typedef struct shard_layout {
  int count;
  int devices[MAX_SHARDS];
  size_t lengths[MAX_SHARDS];
} shard_layout;

// Sets the lengths of a layout that has its devices.
void layout_share_evenly(shard_layout *layout, size_t length);

// Allocates an array that is not empty. It is destroyed as any other.
bool shards_create(allocation *made, const shard_layout *layout, size_t element_bytes, const impel_site *site,
                   failure *why);

// For allocation_destroy: ends the shards with their array.
void shards_destroy(const allocation *array, const char *deed, const impel_site *site);

// The table of the live sharded array that holds `address`, or null.
const shard_table *shards_at(const void *address);

// The real memory from an address on a place to the end of its shard. Other places have no such end.
allocation_extent memory_behind(const void *address, impel_place place);

// Of the `length` elements at first, first + step, ..., those in a shard are at the positions from *begin to *end.
void positions_in_shard(const shard *part, const char *first, int64_t step, int64_t length, int64_t *begin,
                        int64_t *end);

// It has memory only, and no engines. move_bytes takes any other place too.
extern const backend sharded_backend;

#endif
