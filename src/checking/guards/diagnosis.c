#include "checking/guards/diagnosis.h"

#include "checking/guards/shown.h"
#include "gpu/runtime/pool.h"
#include "memory/allocations.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
  NULL_REACH = 1 << 20, // no memory lies this near to null
  FAR_REACH = 1 << 24,  // an address in no allocation is told by its distance from an array that is this near
  TITLE_BYTES = 320,
};

// What the host knows about the surroundings of an access.
typedef struct scene {
  uint64_t address;
  impel_place device;
  struct {
    guard_region region;
    uint64_t distance; // 0 if the access starts inside
    char title[TITLE_BYTES];
  } nearest;
  char freed_title[TITLE_BYTES]; // of what last held the address, or empty
  bool was_lent;
} scene;

static uint64_t distance_to(guard_region region, uint64_t address) {
  const uint64_t offset = address - region.begin;
  return address < region.begin ? -offset : offset < region.bytes ? 0 : offset - region.bytes + 1;
}

static bool comes_nearer(scene *around, guard_region region) {
  const uint64_t distance = distance_to(region, around->address);
  if (distance >= around->nearest.distance) return false;
  around->nearest.region = region;
  around->nearest.distance = distance;
  return true;
}

static guard_region region_of(const allocation_extent *extent) {
  return (guard_region){(uintptr_t)extent->begin, extent->bytes};
}

static bool is_latest_holder(const scene *around, const allocation_extent *freed) {
  return !around->freed_title[0] && distance_to(region_of(freed), around->address) == 0;
}

static void look_at_array(const array_record *record, void *context) {
  scene *around = context;
  const allocation_extent *extent = &record->array.extent;
  if (extent->place.kind == IMPEL_PLACE_HOST) return;
  if (record->deed ? !is_latest_holder(around, extent) : !comes_nearer(around, region_of(extent))) return;
  char allocated[TITLE_BYTES / 2 - 32], ended[TITLE_BYTES / 2 - 32];
  snprintf(record->deed ? around->freed_title : around->nearest.title, TITLE_BYTES,
           "the array of %zu bytes on %s that was %s%s%s", extent->bytes, impel_place_name(extent->place),
           deed_at("allocated", &record->allocated, allocated, sizeof allocated), record->deed ? " and " : "",
           record->deed ? deed_at(record->deed, &record->ended, ended, sizeof ended) : "");
  around->was_lent |= record->deed && record->array.is_lent;
}

static void look_at_shown(const allocation_extent *extent, bool is_freed, void *context) {
  scene *around = context;
  if (is_freed ? is_latest_holder(around, extent) : comes_nearer(around, region_of(extent)))
    snprintf(is_freed ? around->freed_title : around->nearest.title, TITLE_BYTES,
             "a CUDA allocation of %zu bytes on %s that was wrapped or captured%s", extent->bytes,
             impel_place_name(extent->place), is_freed ? ", and then freed" : "");
}

static void look_around(scene *around, const region_table *table) {
  around->nearest.distance = UINT64_MAX;
  allocations_visit(look_at_array, around);
  shown_visit(look_at_shown, around);
  for (size_t i = 0; i < table->count; i++)
    if (comes_nearer(around, table->regions[i]))
      snprintf(around->nearest.title, TITLE_BYTES, "the device's copy of a captured span of %llu bytes",
               table->regions[i].bytes);
}

// ---- Host memory

// Whether the host may read the address, by the kernel's list of mappings. The driver's own do not count.
static bool read_mapping(uint64_t address, bool *is_stack) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return false;
  bool is_readable = false;
  unsigned long long begin, end;
  char rest[256];
  while (!is_readable && fscanf(maps, "%llx-%llx %255[^\n]%*[^\n]", &begin, &end, rest) == 3) {
    is_readable = address >= begin && address < end && rest[0] == 'r' && !strstr(rest, "/dev/nvidia");
    *is_stack = strstr(rest, "[stack]") != NULL;
  }
  fclose(maps);
  return is_readable;
}

// Null if the address is not the host's.
static const char *host_memory_kind(uint64_t address) {
  bool is_stack = false;
  Dl_info image;
  if (is_on_this_stack((void *)address)) return "stack";
  if (!read_mapping(address, &is_stack)) return NULL;
  return is_stack ? "stack" : dladdr((void *)address, &image) ? "static" : "heap";
}

// ---- Sentences

static void say_beside(text *to, const scene *around, guard_region region, const char *title) {
  const uint64_t offset = around->address - region.begin;
  if ((int64_t)offset < 0)
    text_add(to, "is %llu bytes before %s. Check the index.", (unsigned long long)-offset, title);
  else if (offset >= region.bytes)
    text_add(to, "is %llu bytes past the end of %s. Check the index.", offset - region.bytes, title);
  else
    text_add(to, "is only %llu bytes from the end of %s. Check the size.", region.bytes - offset, title);
}

static void say_nearest(text *to, const scene *around) {
  say_beside(to, around, around->nearest.region, around->nearest.title);
}

static void say_freed(text *to, const scene *around) {
  text_add(to, "is freed memory, in %s. Keep it alive, or take its address again.",
           around->freed_title[0] ? around->freed_title : "an array that Impel no longer remembers");
}

// The address is in an allocation that the driver knows.
static void explain_allocated(text *to, const scene *around, const allocation_extent *extent) {
  const pool_state state = pool_state_of(extent->begin);
  const bool has_nearest = distance_to(region_of(extent), around->nearest.region.begin) == 0;
  if (state == POOL_FREED || (around->was_lent && around->nearest.distance > 0))
    say_freed(to, around);
  else if (!processor_reaches(around->device, extent->place))
    text_add(to, "is memory of %s%s%s, which %s cannot reach. Copy it over with impel_copy.",
             impel_place_name(extent->place), around->nearest.distance == 0 ? ", in " : "",
             around->nearest.distance == 0 ? around->nearest.title : "", impel_place_name(around->device));
  else if (has_nearest && (state == POOL_IN_USE || around->nearest.distance <= RED_ZONE_BYTES))
    say_nearest(to, around);
  else if (state == POOL_IN_USE && around->freed_title[0])
    say_freed(to, around);
  else if (state == POOL_IN_USE)
    text_add(to, "is in Impel's own scratch memory. Check how the pointer was made.");
  else
    text_add(to,
             "is in a valid CUDA allocation of %zu bytes on %s, which Impel was never shown. Show it by impel_wrap "
             "before the call, or capture a pointer to it.",
             extent->bytes, impel_place_name(extent->place));
}

// Freed addresses come up again, and the host's mappings lie among the driver's, so the surest signs go first.
static void explain_unallocated(text *to, const scene *around, bool is_local) {
  const char *host_kind = is_local ? NULL : host_memory_kind(around->address);
  if (around->freed_title[0] && !host_kind)
    say_freed(to, around);
  else if (around->nearest.distance <= (host_kind || is_local ? RED_ZONE_BYTES : FAR_REACH))
    say_nearest(to, around);
  else if (is_local)
    text_add(to, "is on the thread's stack, but in no live local variable. Check the index, and return no pointer to a "
                 "helper's own variable.");
  else if (host_kind)
    text_add(to, "is host %s memory, which %s cannot reach. Capture a span instead.", host_kind,
             impel_place_name(around->device));
  else
    text_add(to, "is in no allocation. Check that the pointer was set, and the index.");
}

void diagnose(text *to, const guard_report *report, const region_table *table, int device) {
  scene around = {(uint64_t)report->first.value, .device = {IMPEL_PLACE_DEVICE, device}};
  allocation_extent extent;
  if (report->verdict == VERDICT_BESIDE) {
    char title[TITLE_BYTES];
    snprintf(title, sizeof title, "%s, which has %llu bytes", report->title, report->object_bytes);
    say_beside(to, &around, (guard_region){around.address - (uint64_t)report->detail, report->object_bytes}, title);
  } else if (around.address == 0) {
    text_add(to, "is null. Set the pointer, or test it first.");
  } else if (report->verdict == VERDICT_NO_FUNCTION) {
    text_add(to,
             "is no function of this kernel. Take the address of a shared function, in the function that calls it.");
  } else if (around.address + NULL_REACH < 2 * NULL_REACH) {
    text_add(to, "is %lld bytes from null. Set the pointer, or test it first.", report->first.value);
  } else if (report->verdict == VERDICT_MISALIGNED) {
    text_add(to, "is misaligned: its type needs a multiple of %lld. Copy the bytes with memcpy.", report->detail);
  } else if (report->verdict == VERDICT_CONSTANT) {
    text_add(to, "is in %s, which cannot be changed. Copy it to a variable.", report->title);
  } else {
    look_around(&around, table);
    if (driver_find_allocation((void *)around.address, &extent))
      explain_allocated(to, &around, &extent);
    else
      explain_unallocated(to, &around, report->verdict == VERDICT_LOCAL);
  }
}
