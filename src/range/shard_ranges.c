// The shards of a range, as ordinary ranges.
#include "memory/shards.h"
#include "range/range.h"

#include <impel/shards.h>

impel_place impel_sharded(void) { return impel_best().kind == IMPEL_PLACE_HOST ? impel_host() : SHARDED_PLACE; }

// The first sharded array from `at` on that the range walks along, or null. An empty array has no shards.
static node *next_sharded(expression *whole, node *at) {
  for (; at < whole->nodes + whole->node_count; at = next_selected(at))
    if (at->kind == VIEW_STORED && at->place_kind == IMPEL_PLACE_SHARDED && at->stored.owner &&
        allocation_is_live(at->stored.owner))
      return at;
  return NULL;
}

size_t impel_shard_count(impel_range range) {
  const node *leader = range_error(&range) ? NULL : next_sharded(editable(&range), editable(&range)->nodes);
  return leader ? (size_t)shards_at(leader->stored.data)->count : 1;
}

static void bind_to_shard(node *leaf, const shard *part, int64_t length) {
  leaf->stored.data = length > 0 ? part->memory.begin + (leaf->stored.data - part->begin) : NULL;
  leaf->stored.owner = part->owner;
  leaf->place_kind = IMPEL_PLACE_DEVICE;
  leaf->device = (uint8_t)part->memory.place.device;
}

// An array that is cut elsewhere than the leading one stays sharded.
static void bind_if_in_one_shard(node *leaf, int64_t length) {
  const shard_table *table = shards_at(leaf->stored.data);
  for (const shard *part = table->shards; part < table->shards + table->count; part++) {
    int64_t begin, end;
    positions_in_shard(part, leaf->stored.data, leaf->stored.step, length, &begin, &end);
    if (end - begin < length) continue;
    bind_to_shard(leaf, part, length);
    return;
  }
}

impel_range impel_shard(impel_range range, size_t index) {
  if (range_error(&range)) return *range_error(&range);
  expression *whole = editable(&range);
  node *leader = next_sharded(whole, whole->nodes);
  // A range without elements has none in any shard, and a freed one says so where it is used.
  if (!leader && (index == 0 || whole->length == 0 || impel_place_of(range).kind == IMPEL_PLACE_SHARDED)) return range;
  const size_t count = impel_shard_count(range);
  if (index >= count)
    return range_failed(IMPEL_ERROR_BOUNDS, "asks for shard %zd of a range that has %zu. Count with impel_shard_count.",
                        (ssize_t)index, count);

  const shard *part = &shards_at(leader->stored.data)->shards[index];
  int64_t begin, end;
  positions_in_shard(part, leader->stored.data, leader->stored.step, whole->length, &begin, &end);
  range_select(&range, begin, 1, end - begin);
  bind_to_shard(leader, part, whole->length);
  for (node *at = next_sharded(whole, leader); at; at = next_sharded(whole, at + 1))
    bind_if_in_one_shard(at, whole->length);
  return range;
}
