#include "gpu/engines/parts/aliasing.h"

#include "core/process/checking.h"
#include "gpu/memory/foreign_memory.h"
#include "memory/allocations.h"
#include "translator/translate.h"

#include <impel/span.h>

#include <limits.h>
#include <string.h>

// The kernel copies the captures, and a longer array would keep that copy out of registers.
enum { LONGEST_ARRAY = 4 };

// The kernel holds several more copies of such a body.
enum { HEAVIEST_BODY = 32768 };

enum { CHUNK_BYTES = 16 };

static bool add_pointer(loop_pointers *to, size_t offset, char *address, size_t bytes) {
  if (to->count == MOST_POINTERS || offset % sizeof address != 0) return false;
  to->offsets[to->count] = offset;
  to->addresses[to->count] = address;
  to->bytes[to->count++] = bytes;
  return true;
}

static bool add_pointers(loop_pointers *to, const impel_type *type, const char *captures, size_t offset) {
  if (type->class == TYPE_POINTER) {
    char *address;
    memcpy((void *)&address, captures + offset, sizeof address);
    return add_pointer(to, offset, address, SIZE_MAX);
  }
  if (type->class == TYPE_SPAN || type->class == TYPE_WRITABLE_SPAN) {
    impel_span span;
    memcpy(&span, captures + offset, sizeof span);
    return add_pointer(to, offset + offsetof(impel_span, memory.data), span.memory.data,
                       (size_t)span.length * (span.memory.element >> CHAR_BIT));
  }
  if (type->class != TYPE_STRUCT) return type->class == TYPE_NUMBER;
  for (const field *part = type->fields; part < type->fields + type->field_count; part++) {
    if (part->name && strcmp(part->name, "impel_element") == 0) continue; // it only gives a grid its type
    if (part->count > (part->type->has_addresses ? 1 : LONGEST_ARRAY) ||
        !add_pointers(to, part->type, captures, offset + part->offset))
      return false;
  }
  return true;
}

loop_pointers pointers_of_loop(const function *body, const struct work *work) {
  failure ignored = {.status = IMPEL_OK}; // the program reports it
  const translation *facts = translate_guarded(body->user, &ignored);
  loop_pointers found = {0};
  if (!facts || facts->looks_up || !add_pointers(&found, body->user->captures, body->captures, 0))
    return (loop_pointers){0};
  found.promise = facts->has_loops ? PROMISE_ALIGNED : PROMISE_APART;
  found.is_light = !facts->has_local_arrays && facts->weight <= HEAVIEST_BODY;
  found.have_one_proof = !facts->has_loose_guards;
  found.stay_in_arrays = found.have_one_proof && !work->skips_guards && !process_skips_guards();
  const bool gains =
      facts->has_loops ? found.count > 0 : found.count > 1 && facts->has_effects && facts->weight <= HEAVIEST_BODY;
  return gains ? found : (loop_pointers){0};
}

typedef struct reach {
  uintptr_t begin, end;
} reach;

// A raw pointer reaches all of its array. One at the start may also be meant as the end of the array before.
static reach reach_of(char *address, size_t bytes, bool stays_in_array) {
  if (bytes != SIZE_MAX || !address) return (reach){(uintptr_t)address, (uintptr_t)address + (address ? bytes : 0)};
  const allocation found = allocation_at(address);
  allocation_extent own = found.extent;
  if (!own.begin) return (reach){0, UINTPTR_MAX};
  if (!found.owner && own.place.kind == IMPEL_PLACE_DEVICE) join_reservations(&own);
  const allocation_extent before = own.begin == address && !stays_in_array ? allocation_at(address - 1).extent : own;
  const bool adjoins = before.begin && before.begin + before.bytes == address;
  return (reach){(uintptr_t)(adjoins ? before.begin : own.begin), (uintptr_t)own.begin + own.bytes};
}

static bool lie_apart(const loop_pointers *all) {
  reach reaches[MOST_POINTERS];
  for (int k = 0; k < all->count; k++) {
    reaches[k] = reach_of(all->addresses[k], all->bytes[k], all->stay_in_arrays);
    for (int j = 0; j < k; j++)
      if (reaches[j].begin < reaches[k].end && reaches[k].begin < reaches[j].end) return false;
  }
  return true;
}

bool keep_promise(const loop_pointers *all) {
  if (all->promise == PROMISE_APART) return lie_apart(all);
  for (int k = 0; k < all->count; k++)
    if ((uintptr_t)all->addresses[k] % CHUNK_BYTES != 0) return false;
  return true;
}
