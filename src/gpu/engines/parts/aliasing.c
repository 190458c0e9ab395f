#include "gpu/engines/parts/aliasing.h"

#include "memory/allocations.h"
#include "translator/translate.h"

#include <impel/span.h>

#include <limits.h>
#include <string.h>

// The kernel copies the captures, and a longer array would keep that copy out of registers.
enum { LONGEST_ARRAY = 4 };

// The kernel holds several more copies of such a body.
enum { HEAVIEST_BODY = 32768 };

static bool add_pointer(apart_pointers *to, size_t offset, char *address, size_t bytes) {
  if (to->count == MOST_APART || offset % sizeof address != 0) return false;
  to->offsets[to->count] = offset;
  to->addresses[to->count] = address;
  to->bytes[to->count++] = bytes;
  return true;
}

static bool add_pointers(apart_pointers *to, const impel_type *type, const char *captures, size_t offset) {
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

apart_pointers pointers_to_restrict(const function *body) {
  failure ignored = {.status = IMPEL_OK}; // the program reports it
  const translation *facts = translate_guarded(body->user, &ignored);
  apart_pointers found = {0};
  const bool gains = facts && facts->has_effects && !facts->has_loops && !facts->looks_up &&
                     facts->weight <= HEAVIEST_BODY && add_pointers(&found, body->user->captures, body->captures, 0) &&
                     found.count > 1;
  return gains ? found : (apart_pointers){0};
}

typedef struct reach {
  uintptr_t begin, end;
} reach;

// A raw pointer reaches all of its array. One at the start may also be meant as the end of the array before.
static reach reach_of(char *address, size_t bytes) {
  if (bytes != SIZE_MAX || !address) return (reach){(uintptr_t)address, (uintptr_t)address + (address ? bytes : 0)};
  const allocation_extent own = allocation_at(address).extent;
  if (!own.begin) return (reach){0, UINTPTR_MAX};
  const allocation_extent before = own.begin == address ? allocation_at(address - 1).extent : own;
  const bool adjoins = before.begin && before.begin + before.bytes == address;
  return (reach){(uintptr_t)(adjoins ? before.begin : own.begin), (uintptr_t)own.begin + own.bytes};
}

bool lie_apart(const apart_pointers *all) {
  reach reaches[MOST_APART];
  for (int k = 0; k < all->count; k++) {
    reaches[k] = reach_of(all->addresses[k], all->bytes[k]);
    for (int j = 0; j < k; j++)
      if (reaches[j].begin < reaches[k].end && reaches[k].begin < reaches[j].end) return false;
  }
  return true;
}
