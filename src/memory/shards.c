#include "memory/shards.h"

#include <sys/mman.h>

enum { TABLE_BYTES = 64 << 10 }; // whole pages, whatever their size
_Static_assert(sizeof(shard_table) <= TABLE_BYTES, "the table lies in front of the array's addresses");

static shard_table *table_before(char *addresses) { return (shard_table *)(void *)(addresses - TABLE_BYTES); }

static void *reserve_addresses(impel_place place, size_t bytes, failure *why) {
  (void)place;
  char *table = mmap(NULL, TABLE_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (table != MAP_FAILED && mprotect(table, TABLE_BYTES, PROT_READ | PROT_WRITE) == 0) return table + TABLE_BYTES;
  if (table != MAP_FAILED) munmap(table, TABLE_BYTES + bytes);
  fail(why, IMPEL_ERROR_MEMORY, "The process has no %zu free addresses for a sharded array. Work in parts.", bytes);
  return NULL;
}

static void release_addresses(impel_place place, void *addresses, size_t bytes) {
  (void)place;
  munmap(table_before(addresses), TABLE_BYTES + bytes);
}

void layout_share_evenly(shard_layout *layout, size_t length) {
  const size_t count = (size_t)layout->count;
  for (size_t i = 0; i < count; i++) layout->lengths[i] = length / count + (i < length % count);
}

bool shards_create(allocation *made, const shard_layout *layout, size_t element_bytes, const impel_site *site,
                   failure *why) {
  size_t total = 0;
  for (int i = 0; i < layout->count; i++) total += layout->lengths[i] * element_bytes;
  if (!allocation_create(made, SHARDED_PLACE, total, total, site, why)) return false;

  // Neither the whole nor a shard hears when the other is written, so full checking takes both for written.
  allocation_may_be_written(made->owner);
  shard_table *table = table_before(made->extent.begin);
  for (const char *begin = made->extent.begin; table->count < layout->count;) {
    const size_t bytes = layout->lengths[table->count] * element_bytes;
    allocation part = {.extent.place = impel_device(layout->devices[table->count])};
    if (bytes > 0 && !allocation_create(&part, part.extent.place, bytes, bytes, site, why)) {
      allocation_destroy(made->owner, "freed", site);
      return false;
    }
    if (part.owner) allocation_may_be_written(part.owner);
    table->shards[table->count++] = (shard){begin, part.extent, part.owner};
    begin += bytes;
  }
  return true;
}

void shards_destroy(const allocation *array, const char *deed, const impel_site *site) {
  const shard_table *table = table_before(array->extent.begin);
  for (int i = 0; i < table->count; i++)
    if (table->shards[i].owner) allocation_destroy(table->shards[i].owner, deed, site);
}

const shard_table *shards_at(const void *address) {
  const allocation array = allocation_at(address);
  return array.extent.place.kind == IMPEL_PLACE_SHARDED ? table_before(array.extent.begin) : NULL;
}

allocation_extent memory_behind(const void *address, impel_place place) {
  if (place.kind != IMPEL_PLACE_SHARDED) return (allocation_extent){place, (char *)address, SIZE_MAX};
  const shard *part = shards_at(address)->shards;
  while ((size_t)((const char *)address - part->begin) >= part->memory.bytes) part++;
  const size_t offset = (size_t)((const char *)address - part->begin);
  return (allocation_extent){part->memory.place, part->memory.begin + offset, part->memory.bytes - offset};
}

// How many of the elements come before the walk crosses `border`.
static int64_t steps_to(const char *border, const char *first, int64_t step, int64_t length) {
  const int64_t distance = step > 0 ? border - first : first - border + 1, stride = step > 0 ? step : -step;
  const int64_t steps = distance > 0 ? (distance - 1) / stride + 1 : 0;
  return steps < length ? steps : length;
}

void positions_in_shard(const shard *part, const char *first, int64_t step, int64_t length, int64_t *begin,
                        int64_t *end) {
  const char *low = part->begin, *high = low + part->memory.bytes;
  *begin = steps_to(step > 0 ? low : high, first, step, length);
  *end = steps_to(step > 0 ? high : low, first, step, length);
}

static bool move_shard_by_shard(struct work *work, void *to, impel_place to_place, const void *from,
                                impel_place from_place, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const allocation_extent target = memory_behind((char *)to + done, to_place);
    const allocation_extent source = memory_behind((const char *)from + done, from_place);
    size_t stretch = bytes - done;
    if (target.bytes < stretch) stretch = target.bytes;
    if (source.bytes < stretch) stretch = source.bytes;
    if (!move_between(work, target.begin, target.place, source.begin, source.place, stretch)) return false;
    done += stretch;
  }
  return true;
}

const backend sharded_backend = {
    .allocate = reserve_addresses,
    .release = release_addresses,
    .move_bytes = move_shard_by_shard,
};
