#include "checking/stored_pointers.h"

#include "call/run.h"
#include "memory/allocations.h"
#include "translator/translate.h"

#include <impel/span.h>

#include <stdio.h>
#include <stdlib.h>

enum { MAX_MAPPINGS = 1 << 12 };

// The memory that the process can write to. A device's functions hand out pointers to their constants, which lie in
// the rest.
typedef struct host_memory {
  size_t count;
  struct {
    unsigned long long begin, end;
  } mappings[MAX_MAPPINGS];
} host_memory;

static void list_mappings(host_memory *to) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char rights[8];
  for (to->count = 0; maps && to->count < MAX_MAPPINGS; to->count += rights[1] == 'w')
    if (fscanf(maps, "%llx-%llx %7s%*[^\n]", &to->mappings[to->count].begin, &to->mappings[to->count].end, rights) != 3)
      break;
  if (maps) fclose(maps);
}

// A pointer may also be the end of an array.
static bool is_host_pointer(const host_memory *host, const char *pointer) {
  if (!pointer || allocation_at(pointer).extent.place.kind != IMPEL_PLACE_HOST ||
      allocation_at(pointer - 1).extent.place.kind != IMPEL_PLACE_HOST)
    return false;
  for (size_t k = 0; k < host->count; k++)
    if ((uintptr_t)pointer >= host->mappings[k].begin && (uintptr_t)pointer < host->mappings[k].end) return true;
  return false;
}

static void check_pointers(call *c, const impel_declaration *follower, view *pointers) {
  struct {
    host_memory host;
    const char *values[];
  } *found = malloc(sizeof *found + (size_t)pointers->length * sizeof(char *));
  if (!found) {
    REFUSE(c, MEMORY, "the host has no room to check the pointers in %s.", argument_text(c, pointers->argument));
    return;
  }
  list_mappings(&found->host);
  view *packed = view_scratch(c, pointers->type, pointers->length);
  RUN(c, copy, .out = packed, .in = pointers);
  call_move(c, (void *)found->values, impel_host(), packed->data, c->place, (size_t)pointers->length * sizeof(char *));
  for (int64_t i = 0; i < pointers->length && call_is_ok(c); i++)
    if (is_host_pointer(&found->host, found->values[i]))
      REFUSE(c, ACCESS,
             "`%s` (%s:%d) follows a pointer in element %lld of %s: address %p is host memory, which %s cannot reach. "
             "Store an index instead, and capture a span of an array on the device.",
             follower->name, follower->file, follower->line, (long long)i, argument_text(c, pointers->argument),
             (const void *)found->values[i], impel_place_name(c->place));
  free(found);
}

// Checks the fields that `follower` follows in one of its parameters, which gets the elements of `input`.
static void check_input(call *c, const function *follower, int parameter, view *input) {
  const translation *read = follower->user && call_is_ok(c) ? translate_guarded(follower->user, &c->why) : NULL;
  if (!read || input->length == 0 || input->limit || input->type != follower->parameters[parameter]) return;
  for (int k = 0; k < read->addresses.followed_count; k++) {
    const followed_field *each = &read->addresses.followed[k];
    if (each->parameter != parameter) continue;
    const size_t offset = each->offset + (each->is_span ? offsetof(impel_span, memory.data) : 0);
    view *pointers = view_field(c, input, type_of_kind(IMPEL_KIND_UINT64), (int64_t)offset);
    if (pointers->kind == VIEW_STORED && call_is_ok(c)) check_pointers(c, follower->user->declaration, pointers);
  }
}

static void check_maps_in(call *c, const view *range) {
  for (int i = 0; i < range->child_count; i++) {
    if (range->kind == VIEW_MAP) check_input(c, range->function, i, range->children[i]);
    check_maps_in(c, range->children[i]);
  }
}

// It may get the elements of any input that has the right type.
static void check_function_argument(call *c, const function *follower) {
  for (const operand *each = c->operands; each; each = each->next)
    for (int k = 0; each->range && (each->mode & READS) && k < follower->arity; k++)
      check_input(c, follower, k, each->range);
}

bool check_stored_pointers(call *c) {
  for (const operand *each = c->operands; each; each = each->next)
    if (each->range)
      check_maps_in(c, each->range);
    else
      check_function_argument(c, each->function);
  return call_is_ok(c);
}
