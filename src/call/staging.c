#include "call/staging.h"

#include "call/footprint.h"
#include "call/run.h"
#include "memory/shards.h"

enum {
  KEPT_ALIGNMENT = 64,
  SMALLEST_PREFETCH_BYTES = 256 << 10,
  MIGRATION_BYTES = 64 << 10, // about what a touch of managed memory brings along
};

// Uses that overlap share one copy, so that they overlap there too.
typedef struct region {
  char *begin, *end;
  impel_place place;
} region;

static bool region_meets(const region *area, const use *used) {
  return !used->is_raw_pointer && (uintptr_t)used->begin < (uintptr_t)area->end &&
         (uintptr_t)area->begin < (uintptr_t)used->end;
}

static region region_around(const call *c, const use *first) {
  region area = {first->begin, first->end, first->place};
  for (const use *each = c->uses; each;) {
    const bool grows = region_meets(&area, each) && (each->begin < area.begin || each->end > area.end);
    if (grows && each->begin < area.begin) area.begin = each->begin;
    if (grows && each->end > area.end) area.end = each->end;
    each = grows ? c->uses : each->next;
  }
  return area;
}

// Such an output is filled from its start with no gaps, so its old contents need not travel.
static bool is_overwritten(const use *used) {
  return used->mode == WRITES && !used->permute && view_is_contiguous(used->leaf);
}

static void redirect(use *used, const region *area, char *stand_in, impel_place place) {
  *used->address = stand_in + (*used->address - area->begin);
  if (used->leaf) ((view *)used->leaf)->place = place;
}

// Sharded data that lies in one shard on the call's device stays there.
static bool use_shard_in_place(call *c, const region *area) {
  const allocation_extent real = memory_behind(area->begin, area->place);
  if (!places_equal(real.place, c->place) || real.bytes < (size_t)(area->end - area->begin)) return false;
  for (use *each = c->uses; each; each = each->next) {
    if (!region_meets(area, each)) continue;
    redirect(each, area, real.begin, real.place);
    each->place = real.place;
  }
  return true;
}

static bool move_region_in(call *c, const use *first) {
  const region area = region_around(c, first);
  if (use_shard_in_place(c, &area)) return true;
  const size_t bytes = (size_t)(area.end - area.begin), lead = (uintptr_t)area.begin % KEPT_ALIGNMENT;
  char *copy = call_memory_on(c, c->place, lead + bytes);
  if (!copy) return false;
  copy += lead;

  bool is_needed = false;
  for (use *each = c->uses; each; each = each->next) {
    if (!region_meets(&area, each)) continue;
    is_needed |= !is_overwritten(each);
    each->moved_to = copy + (each->begin - area.begin);
    redirect(each, &area, copy, c->place);
  }
  return !is_needed || call_move(c, copy, c->place, area.begin, area.place, bytes);
}

static bool must_move(const call *c, const use *used) {
  if (used->moved_to || used->is_raw_pointer || processor_reaches(c->place, used->place)) return false;
  return !call_streams(c) || (!c->chunking.spans_devices && !use_can_be_cut(used));
}

bool move_in(call *c) {
  for (const use *each = c->uses; each; each = each->next)
    if (must_move(c, each) && !move_region_in(c, each)) return false;
  return true;
}

// The host cannot follow such an address, so a view that gets one counts as the device's from then on.
static bool use_device_address(call *c, impel_place place, char **address, view *holder) {
  if (place.kind != IMPEL_PLACE_PINNED) return true;
  char *mapped = devices_in_use()->address_of_pinned(c->place.device, *address, &c->why);
  if (!mapped) return false;
  if (holder && mapped != *address) holder->place = c->place;
  *address = mapped;
  return true;
}

// The call keeps a copy with the host's address, by which its queue knows the count.
static bool use_device_address_of_limit(call *c) {
  view *used = (view *)c->limit, *kept = call_memory(c, sizeof *kept);
  if (!kept) return false;
  *kept = *used;
  if (!use_device_address(c, used->place, &used->data, used)) return false;
  if (used->data != kept->data) c->limit = kept;
  return true;
}

// Chunks are calls of their own, which find the addresses for their own devices.
bool use_device_addresses(call *c) {
  if (c->place.kind != IMPEL_PLACE_DEVICE || call_is_chunked(c) || !devices_in_use()->address_of_pinned) return true;
  for (const use *each = c->uses; each; each = each->next)
    if (!use_device_address(c, each->place, each->address, (view *)each->leaf)) return false;
  for (caller_scalar *each = c->scalars; each; each = each->next)
    if (each->is_direct && !use_device_address(c, each->place, &each->view.data, &each->view)) return false;
  return !c->limit || use_device_address_of_limit(c);
}

void move_back(call *c) {

  for (const use *each = c->uses; each && call_is_ok(c); each = each->next) {
    if (!each->moved_to || !(each->mode & WRITES)) continue;
    const size_t bytes = is_overwritten(each) ? (size_t)each->source->written * each->leaf->type->size
                                              : (size_t)(each->end - each->begin);
    call_move(c, each->begin, each->place, each->moved_to, c->place, bytes);
  }
}

// A few elements that look into a large table fetch less than all of it.
static bool is_worth_prefetching(const call *c, const use *used) {
  const int64_t bytes = used->end - used->begin;
  if (used->place.kind != IMPEL_PLACE_MANAGED || bytes < SMALLEST_PREFETCH_BYTES) return false;
  for (const use *earlier = c->uses; earlier != used; earlier = earlier->next)
    if (earlier->begin == used->begin && earlier->end == used->end) return false;
  return !c->chunking.may_stream || bytes / MIGRATION_BYTES <= c->chunking.length;
}

bool prefetch_managed(call *c) {
  for (const use *each = c->uses; each && devices_in_use()->prefetch; each = each->next) {
    if (!is_worth_prefetching(c, each)) continue;
    const allocation_extent managed = {each->place, each->begin, (size_t)(each->end - each->begin)};
    log_line("prefetches %zu bytes to %s", managed.bytes, impel_place_name(c->place));
    if (!devices_in_use()->prefetch(&c->work, c->place, &managed)) return false;
  }
  return true;
}
