#include "checking/guards/regions.h"

#include "checking/guards/shown.h"
#include "gpu/runtime/pool.h"
#include "memory/allocations.h"

#include <impel/span.h>

#include <stdlib.h>

typedef struct collector {
  region_table *table;
  impel_place device;
  int likely_count;
  void (*take_captured)(struct collector *all, const char *address, size_t bytes); // a pointer has no bytes
} collector;

static void add_region(region_table *table, const char *begin, size_t bytes) {
  if (bytes == 0) return;
  if (table->count == table->capacity) {
    const size_t capacity = 2 * table->capacity + LIKELY_REGIONS;
    guard_region *grown = realloc(table->regions, capacity * sizeof *grown);
    table->is_out_of_memory |= !grown;
    if (!grown) return;
    table->regions = grown;
    table->capacity = capacity;
  }
  table->regions[table->count++] = (guard_region){(uintptr_t)begin, bytes};
}

static void add_extent(const allocation_extent *extent, bool is_freed, void *context) {
  collector *all = context;
  if (!is_freed && processor_reaches(all->device, extent->place)) add_region(all->table, extent->begin, extent->bytes);
}

static void add_array(const array_record *record, void *context) {
  add_extent(&record->array.extent, record->deed != NULL, context);
}

// This is for the copies that `.on` makes, which are no arrays.
static void add_span(collector *all, const char *address, size_t bytes) {
  allocation_extent extent;
  if (bytes > 0 && driver_find_allocation(address, &extent) && pool_state_of(extent.begin) != POOL_FREED)
    add_region(all->table, address, bytes);
}

// ---- The addresses that a program's functions captured

static void visit_captured(collector *all, const impel_type *type, const char *object) {
  if (!type->has_addresses) return;
  if (type->class == TYPE_SPAN || type->class == TYPE_WRITABLE_SPAN) {
    const impel_span *span = (const impel_span *)object;
    all->take_captured(all, span->memory.data, (size_t)span->length * (span->memory.element >> CHAR_BIT));
  } else if (type->class == TYPE_POINTER) {
    all->take_captured(all, *(char *const *)object, 0);
  } else if (type->class == TYPE_STRUCT) {
    for (const field *part = type->fields; part < type->fields + type->field_count; part++)
      for (size_t i = 0; i < part->count; i++)
        visit_captured(all, part->type, object + part->offset + i * part->type->size);
  }
}

static void visit_function(collector *all, const function *bound) {
  if (bound && bound->user && bound->user->captures) visit_captured(all, bound->user->captures, bound->captures);
  for (int k = 0; bound && k < part_count(bound); k++) visit_function(all, bound->parts[k]);
}

static void visit_view(collector *all, const view *range) {
  visit_function(all, range->function);
  for (int k = 0; k < range->child_count; k++) visit_view(all, range->children[k]);
}

static void visit_program(collector *all, const program *kernels) {
  for (const binding *bound = kernels->bindings; bound < kernels->bindings + kernels->binding_count; bound++) {
    if (bound->subject && bound->kind == BINDING_VIEW) visit_view(all, bound->subject);
    if (bound->subject && bound->kind == BINDING_FUNCTION) visit_function(all, bound->subject);
  }
}

// ---- Ordering

static int compare_beginnings(const void *first, const void *second) {
  const guard_region *a = first, *b = second;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

// Regions that only touch stay apart, so that an access across the seam is refused.
static void sort_and_join(region_table *table) {
  if (table->count == 0) return;
  qsort(table->regions, table->count, sizeof *table->regions, compare_beginnings);
  guard_region *last = table->regions;
  for (const guard_region *next = last + 1; next < table->regions + table->count; next++) {
    const unsigned long long offset = next->begin - last->begin;
    if (offset >= last->bytes)
      *++last = *next;
    else if (offset + next->bytes > last->bytes)
      last->bytes = offset + next->bytes;
  }
  table->count = (size_t)(last - table->regions) + 1;
}

static bool is_likely(const collector *all, const guard_region *region) {
  for (int k = 0; k < all->likely_count; k++)
    if (all->table->likely[k].begin == region->begin) return true;
  return false;
}

static void prefer_captured(collector *all, const char *address, size_t bytes) {
  (void)bytes;
  region_table *table = all->table;
  for (size_t i = 0; i < table->count && all->likely_count < LIKELY_REGIONS; i++)
    if ((uintptr_t)address - table->regions[i].begin < table->regions[i].bytes && !is_likely(all, &table->regions[i]))
      table->likely[all->likely_count++] = table->regions[i];
}

static void prefer_largest(collector *all) {
  region_table *table = all->table;
  while (all->likely_count < LIKELY_REGIONS) {
    guard_region largest = {0};
    for (size_t i = 0; i < table->count; i++)
      if (table->regions[i].bytes > largest.bytes && !is_likely(all, &table->regions[i])) largest = table->regions[i];
    table->likely[all->likely_count++] = largest;
  }
}

bool regions_collect(region_table *table, const program *kernels, int device, failure *why) {
  collector all = {table, {IMPEL_PLACE_DEVICE, device}, .take_captured = add_span};
  allocations_visit(add_array, &all);
  shown_visit(add_extent, &all);
  visit_program(&all, kernels);
  if (table->is_out_of_memory)
    return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the list of arrays that guards check against.");
  sort_and_join(table);
  all.take_captured = prefer_captured;
  visit_program(&all, kernels);
  prefer_largest(&all);
  return true;
}

void regions_free(region_table *table) { free(table->regions); }
