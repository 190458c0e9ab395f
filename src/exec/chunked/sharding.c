#include "exec/chunked/sharding.h"

#include "exec/chunked/plan.h"

bool check_takes_shards(call *c, const use *sharded) {
  if (c->chunking.may_shard) return true;
  return REFUSE(c, PLACE,
                "%s is sharded, and this call cannot work across shards. Those that can are " CHUNKED_CALLS
                ". Call it on each impel_shard, or on one device with `.on`.",
                argument_text(c, sharded ? sharded->source->argument : OPTION_ON));
}

// The real memory of what a use has in one shard.
static use part_in(const use *sharded, const shard *part) {
  const char *limit = part->begin + part->memory.bytes;
  const char *begin = sharded->begin > part->begin ? sharded->begin : part->begin;
  const char *end = sharded->end < limit ? sharded->end : limit;
  if (begin >= end) return (use){0};
  return (use){.begin = part->memory.begin + (begin - part->begin), .end = part->memory.begin + (end - part->begin)};
}

bool check_shards_of(call *c, const use *sharded) {
  const shard_table *table = shards_at(sharded->begin);
  char name[USE_TEXT_BYTES], end[160];
  for (int i = 0; i < table->count; i++) {
    const use real = part_in(sharded, &table->shards[i]);
    if (!real.begin) continue;
    if (!allocation_is_live(table->shards[i].owner))
      return REFUSE(c, FREED, "shard %d of %s was %s. Allocate the array again.", i, use_text(c, sharded, name),
                    allocation_end(table->shards[i].owner, end, sizeof end));
    for (const use *other = c->uses; other; other = other->next)
      if (((sharded->mode | other->mode) & WRITES) && uses_overlap(&real, other))
        return REFUSE(c, OVERLAP,
                      "%s is a part of shard %d of %s, and one of the two is written. Take both from impel_shard, or "
                      "both from the whole array.",
                      use_text(c, other, name), i, argument_text(c, sharded->source->argument));
  }
  return true;
}

// Each device gets a copy of a table that is out of its reach, which only `.on` asks for.
static bool check_table(call *c, const use *table) {
  if (table->is_raw_pointer || table->place.kind == IMPEL_PLACE_PINNED || table->place.kind == IMPEL_PLACE_MANAGED)
    return true;
  char name[USE_TEXT_BYTES];
  if (table->mode & WRITES)
    return REFUSE(c, PLACE,
                  "several devices would write anywhere in %s, which is on %s. Keep it in managed or pinned memory, or "
                  "work on each impel_shard.",
                  use_text(c, table, name), impel_place_name(table->place));
  return c->moves_data ||
         REFUSE(
             c, PLACE,
             "%s reads anywhere in a sharded array, so each device needs all of it. Ask for those copies with `.on = "
             "impel_sharded()`.",
             use_text(c, table, name));
}

bool place_on_shards(call *c) {
  const use *first = NULL;
  for (const use *each = c->uses; each; each = each->next) {
    if (!use_can_be_cut(each) && !check_table(c, each)) return false;
    if (each->place.kind != IMPEL_PLACE_SHARDED) continue;
    if (!check_shards_of(c, each)) return false;
    if (!first) first = each;
  }
  int devices[MAX_DEVICES];
  if (usable_devices(devices, &c->why) == 0) return false;
  c->place = first ? memory_behind(first->begin, first->place).place : impel_device(devices[0]);
  c->moves_data = c->chunking.spans_devices = true;
  return true;
}
