#include "checking/guards/diagnosis.h"

#include "checking/guards/answers.h"
#include "gpu/memory/pool.h"
#include "memory/allocations.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
  FAR_REACH = 1 << 24, // an address in no allocation is told by its distance from an array that is this near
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

static void look_around(scene *around) {
  around->nearest.distance = UINT64_MAX;
  allocations_visit(look_at_array, around);
  guard_region freed;
  if (answers_recall_freed(around->device.device, around->address, &freed))
    snprintf(around->freed_title, TITLE_BYTES, "a CUDA allocation of %llu bytes", freed.bytes);
}

// ---- Host memory

// Null if the address is not the host's.
static const char *host_memory_kind(uint64_t address) {
  bool is_stack = false;
  Dl_info image;
  if (is_on_this_stack((void *)address)) return "stack";
  if (host_mapping_at(address, &is_stack).bytes == 0) return NULL;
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
  else
    text_add(to, "was in no allocation when the kernel ran. Keep its memory alive until the work is done.");
}

// Freed addresses come up again, and the host's mappings lie among the driver's, so the surest signs go first.
static void explain_unallocated(text *to, const scene *around) {
  const char *host_kind = host_memory_kind(around->address);
  if (around->freed_title[0] && !host_kind)
    say_freed(to, around);
  else if (around->nearest.distance <= (host_kind ? RED_ZONE_BYTES : FAR_REACH))
    say_nearest(to, around);
  else if (host_kind)
    text_add(to, "is host %s memory, which %s cannot reach. Capture a span instead.", host_kind,
             impel_place_name(around->device));
  else
    text_add(to, "is in no allocation. Check that the pointer was set, and the index.");
}

// The pointer's own array is known. Its bounds may be those of two that touch, so this looks at their nearer end.
static void explain_overrun(text *to, const scene *around, guard_region bounds) {
  const bool is_before = (int64_t)(around->address - bounds.begin) < 0;
  scene edge = {is_before ? bounds.begin : bounds.begin + bounds.bytes - 1, .device = around->device};
  look_around(&edge);
  allocation_extent extent;
  if (edge.nearest.distance > 0 && driver_find_allocation((void *)edge.address, &extent) &&
      pool_state_of(extent.begin) == POOL_FOREIGN)
    snprintf(edge.nearest.title, TITLE_BYTES, "a CUDA allocation of %zu bytes on %s", extent.bytes,
             impel_place_name(extent.place));
  else if (edge.nearest.distance > 0)
    snprintf(edge.nearest.title, TITLE_BYTES, "%s of %llu bytes",
             host_memory_kind(edge.address) ? "host memory" : "the device's copy of a captured span", bounds.bytes);
  say_beside(to, around, bounds, edge.nearest.title);
}

static void say_misaligned(text *to, refused_access access) {
  text_add(to, "is misaligned: its type needs a multiple of %d. Copy the bytes with memcpy.", (int)access.alignment);
}

// A variable may have no address at all, so the fault has only an offset from it.
static void explain_variable(text *to, const fault *met, refused_access access, const char *object) {
  const guard_region bounds = {0, (uint64_t)met->limit};
  char title[TITLE_BYTES];
  snprintf(title, sizeof title, "%s, which has %llu bytes", object, bounds.bytes);
  text_add(to, "the address ");
  if (access.object == NO_VARIABLE)
    text_add(to, "is on the thread's stack, but in no live local variable. Check the index, and return no pointer to a "
                 "helper's own variable.");
  else if (!region_holds(bounds, (uint64_t)met->value, (uint64_t)met->site))
    say_beside(to, &(scene){.address = (uint64_t)met->value}, bounds, title);
  else if (access.object < 0 && access.use != USE_READ)
    text_add(to, "is in %s, which cannot be changed. Copy it to a variable.", object);
  else
    say_misaligned(to, access);
}

void diagnose(text *to, const fault *met, refused_access access, const char *object, int device) {
  if (access.object) {
    explain_variable(to, met, access, object);
    return;
  }
  const guard_region bounds = {(uint64_t)met->position, (uint64_t)met->limit};
  scene around = {bounds.begin + (uint64_t)met->value, .device = {IMPEL_PLACE_DEVICE, device}};
  allocation_extent extent;
  text_add(to, "address 0x%llx ", (unsigned long long)around.address);
  if (around.address == 0) {
    text_add(to, "is null. Set the pointer, or test it first.");
  } else if (access.use == USE_CALL) {
    text_add(to,
             "is no function of this kernel. Take the address of a shared function, in the function that calls it.");
  } else if (around.address + NULL_REACH < 2 * (uint64_t)NULL_REACH) {
    text_add(to, "is %lld bytes from null. Set the pointer, or test it first.", (long long)around.address);
  } else if (region_holds(bounds, around.address, (uint64_t)met->site)) {
    say_misaligned(to, access);
  } else if (bounds.bytes > 0) {
    explain_overrun(to, &around, bounds);
  } else {
    look_around(&around);
    if (driver_find_allocation((void *)around.address, &extent))
      explain_allocated(to, &around, &extent);
    else
      explain_unallocated(to, &around);
  }
}
