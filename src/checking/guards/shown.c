#include "checking/guards/shown.h"

#include "gpu/runtime/pool.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct record {
  allocation_extent extent;
  bool is_freed;
  struct record *next, **link;
} record;

// A forked child never gets here, since it finds no allocations.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_address;
static record *records;

bool driver_find_allocation(const void *address, allocation_extent *found) {
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned memory_type = 0, is_managed = 0;
  int device = 0;
  allocation_extent extent = {0};
  void *values[] = {&memory_type, &is_managed, &device, (void *)&extent.begin, &extent.bytes};
  // A driver that nobody started refuses, and one that does not know the address answers with zeroes.
  if (driver.cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values, address) != CUDA_SUCCESS ||
      memory_type == 0)
    return false;
  if (is_managed)
    extent.place = (impel_place){IMPEL_PLACE_MANAGED, device < 0 ? 0 : device};
  else if (memory_type == CU_MEMORYTYPE_HOST)
    extent.place = (impel_place){IMPEL_PLACE_PINNED, 0};
  else
    extent.place = (impel_place){IMPEL_PLACE_DEVICE, device};
  *found = extent;
  return true;
}

// Extents that overlap compare equal.
static int compare_extents(const void *first, const void *second) {
  const allocation_extent *a = first, *b = second;
  const uintptr_t a_begin = (uintptr_t)a->begin, b_begin = (uintptr_t)b->begin;
  return (a_begin >= b_begin + b->bytes) - (b_begin >= a_begin + a->bytes);
}

static bool is_same_block(const allocation_extent *a, const allocation_extent *b) {
  return a->begin == b->begin && a->bytes == b->bytes;
}

static void drop_record(record *old) {
  tdelete(old, &by_address, compare_extents);
  *old->link = old->next;
  if (old->next) old->next->link = old->link;
  free(old);
}

static void add_record(const allocation_extent *extent) {
  record *added = malloc(sizeof *added);
  if (added) *added = (record){.extent = *extent, .next = records, .link = &records};
  if (!added || !tsearch(added, &by_address, compare_extents)) {
    free(added);
    return;
  }
  if (records) records->link = &added->next;
  records = added;
}

void shown_add(const allocation_extent *extent) {
  if (extent->bytes == 0) return;
  pthread_mutex_lock(&lock);
  record **found;
  while ((found = tfind(extent, &by_address, compare_extents)) && !is_same_block(&(*found)->extent, extent))
    drop_record(*found);
  if (found)
    (*found)->is_freed = false;
  else if (pool_state_of(extent->begin) == POOL_FOREIGN)
    add_record(extent);
  pthread_mutex_unlock(&lock);
}

static bool is_still_there(record *known) {
  allocation_extent now;
  if (!driver_find_allocation(known->extent.begin, &now) || !is_same_block(&now, &known->extent)) return false;
  known->extent.place = now.place;
  return pool_state_of(now.begin) == POOL_FOREIGN;
}

void shown_visit(shown_visitor *visit, void *context) {
  pthread_mutex_lock(&lock);
  for (record *each = records; each; each = each->next) {
    each->is_freed = each->is_freed || !is_still_there(each);
    visit(&each->extent, each->is_freed, context);
  }
  pthread_mutex_unlock(&lock);
}
