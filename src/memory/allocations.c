#include "memory/allocations.h"

#include "memory/allocators.h"
#include "memory/shards.h"
#include "memory/slots.h"
#include "memory/watchers.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_ENDS = 256 };

static const char LOST_IN_RESET[] = "lost in a device reset";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
slot *slot_chunks[MAX_SLOTS / CHUNK_SLOTS];
static _Atomic uint32_t slot_count;
static slot *unused_slots;
// A user's allocator may carve its blocks out of an array, so those have a tree of their own, which is asked first.
static void *by_address, *lent_by_address;
// All arrays lie between these, which spares much other memory the lock.
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest;
// A ring of the latest arrays that ended, which explains a pointer that outlived one.
static array_record latest_ends[REMEMBERED_ENDS];
static uint64_t end_count;
static unsigned fork_count;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

static void start_child(void) {
  fork_count++;
  drop_lock();
}

__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, start_child); }

static bool is_current(ticket owner) {
  return atomic_load_explicit(&slot_of(owner)->current, memory_order_relaxed) == owner;
}

// Arrays that overlap compare equal, so a one-byte probe finds the array around it.
static int compare_addresses(const void *first, const void *second) {
  const allocation *a = first, *b = second;
  const uintptr_t a_begin = (uintptr_t)a->extent.begin, b_begin = (uintptr_t)b->extent.begin;
  return (a_begin >= b_begin + b->capacity) - (b_begin >= a_begin + a->capacity);
}

static void **tree_of(const allocation *array) { return array->is_lent ? &lent_by_address : &by_address; }

static bool add_slot(void) {
  if (slot_count == MAX_SLOTS) return false;
  slot **chunk = &slot_chunks[slot_count / CHUNK_SLOTS];
  if (!*chunk) *chunk = calloc(CHUNK_SLOTS, sizeof **chunk);
  if (!*chunk) return false;
  unused_slots = slot_of(slot_count);
  unused_slots->current = MAX_SLOTS + slot_count++;
  return true;
}

static void keep_site(kept_site *kept, const impel_site *site) {
  kept->line = site && site->file ? site->line : 0;
  if (!kept->line) return;
  const size_t bytes = strlen(site->file) + 1, fitting = bytes < sizeof kept->file ? bytes : sizeof kept->file;
  memcpy(kept->file, site->file + bytes - fitting, fitting);
}

static bool enter(allocation *array, uint64_t era, const impel_site *site) {
  if (!unused_slots && !add_slot()) return false;
  slot *taken = unused_slots;
  array->owner = taken->current;
  taken->array = *array;
  taken->era = era;
  if (!tsearch(&taken->array, tree_of(array), compare_addresses)) return false;
  unused_slots = taken->next_unused;
  taken->is_taken = true;
  taken->forks_before = fork_count;
  atomic_store_explicit(&taken->is_unwritten, !array->is_lent, memory_order_relaxed);
  keep_site(&taken->allocated, site);
  const uintptr_t begin = (uintptr_t)array->extent.begin;
  if (begin < lowest) lowest = begin;
  if (begin + array->capacity > highest) highest = begin + array->capacity;
  return true;
}

static void end_ticket(slot *held, const char *deed, const impel_site *site) {
  held->ended.owner = held->current;
  held->ended.deed = deed;
  keep_site(&held->ended.site, site);
  held->current += MAX_SLOTS;
}

static void forget(slot *held, const char *deed, const impel_site *site) {
  end_ticket(held, deed, site);
  if (held->array.extent.place.kind != IMPEL_PLACE_HOST)
    latest_ends[end_count++ % REMEMBERED_ENDS] =
        (array_record){held->array, held->allocated, held->ended.site, deed, false};
  held->is_taken = false;
  tdelete(&held->array, tree_of(&held->array), compare_addresses);
  held->next_unused = unused_slots;
  unused_slots = held;
}

void allocation_move_bound(const allocation *array, size_t from, size_t to) {
  if (!memory_is_watched || array->extent.place.kind == IMPEL_PLACE_DEVICE) return;
  if (to < from) watcher_forbid(array->extent.begin + to, from - to);
  if (to > from) watcher_allow(array->extent.begin + from, to - from, array->extent.place.kind != IMPEL_PLACE_HOST);
}

bool allocation_create(allocation *made, impel_place place, size_t bytes, size_t capacity, const impel_site *site,
                       failure *why) {
  const backend *owner = backend_of(place);
  char *memory = (owner->allocate_array ? owner->allocate_array : owner->allocate)(place, capacity, why);
  if (!memory) return false;
  *made = (allocation){.extent = {place, memory, bytes}, .capacity = capacity, .is_lent = allocator_has_lent(memory)};
  const uint64_t era = backend_of(place) == gpu_devices.engines ? gpu_devices.era(place) : 0;
  take_lock();
  // After the application resets a device, its addresses are handed out again: the arrays that had them are gone.
  for (allocation **old; !made->is_lent && (old = tfind(made, &by_address, compare_addresses));) {
    const allocation lost = **old;
    forget(slot_of(lost.owner), LOST_IN_RESET, NULL);
    gpu_devices.engines->release(lost.extent.place, lost.extent.begin, lost.capacity);
  }
  const bool entered = enter(made, era, site);
  drop_lock();
  if (entered) allocation_move_bound(made, capacity, bytes);
  if (entered) return true;
  backend_of(place)->release(place, memory, capacity);
  return fail(why, IMPEL_ERROR_MEMORY, "the host has no memory left to keep track of another array.");
}

bool allocation_destroy(ticket owner, const char *deed, const impel_site *site) {
  take_lock();
  const bool is_live = is_current(owner);
  const allocation array = slot_of(owner)->array;
  if (is_live) forget(slot_of(owner), deed, site);
  drop_lock();
  if (is_live) gpu_devices.forget_array(array.extent.begin);
  if (is_live && array.extent.place.kind == IMPEL_PLACE_SHARDED) shards_destroy(&array, deed, site);
  if (is_live) allocation_move_bound(&array, array.extent.bytes, array.capacity);
  if (is_live) backend_of(array.extent.place)->release(array.extent.place, array.extent.begin, array.capacity);
  return is_live;
}

bool allocation_resize(allocation *array, size_t bytes, const impel_site *site) {
  take_lock();
  const bool is_live = is_current(array->owner);
  if (is_live) {
    slot *held = slot_of(array->owner);
    end_ticket(held, "resized", site);
    held->array.owner = held->current;
    held->array.extent.bytes = bytes;
    *array = held->array;
  }
  drop_lock();
  if (is_live) gpu_devices.forget_array(array->extent.begin);
  return is_live;
}

size_t allocations_most_live(void) { return slot_count; }

bool allocation_is_live(ticket owner) {
  const slot *held = slot_of(owner);
  if (!is_current(owner)) return false;
  if (held->era == 0 || held->era == gpu_devices.era(held->array.extent.place)) return true;
  allocation_destroy(owner, LOST_IN_RESET, NULL);
  return false;
}

bool allocation_of(ticket owner, allocation *found) {
  take_lock();
  const bool is_live = is_current(owner);
  *found = slot_of(owner)->array;
  drop_lock();
  return is_live;
}

void allocation_may_be_written(ticket owner) {
  // Threads that write one array leave its cache line shared.
  if (allocation_is_unwritten(owner)) atomic_store_explicit(&slot_of(owner)->is_unwritten, false, memory_order_relaxed);
}

bool allocation_is_unwritten(ticket owner) {
  return atomic_load_explicit(&slot_of(owner)->is_unwritten, memory_order_relaxed) && is_current(owner);
}

const char *allocation_origin(ticket owner, char *buffer, size_t size) {
  take_lock();
  deed_at("allocated", is_current(owner) ? &slot_of(owner)->allocated : &(kept_site){0}, buffer, size);
  drop_lock();
  return buffer;
}

const char *allocation_end(ticket owner, char *buffer, size_t size) {
  take_lock();
  const slot *held = slot_of(owner);
  if (held->ended.owner != owner)
    snprintf(buffer, size, "freed or resized");
  else
    deed_at(held->ended.deed, &held->ended.site, buffer, size);
  drop_lock();
  return buffer;
}

const char *deed_at(const char *deed, const kept_site *site, char *buffer, size_t size) {
  if (site->line == 0)
    snprintf(buffer, size, "%s", deed);
  else
    snprintf(buffer, size, "%s at %s:%d", deed, site->file, site->line);
  return buffer;
}

void allocations_visit(void (*visit)(const array_record *record, void *context), void *context) {
  take_lock();
  for (uint32_t i = 0; i < slot_count; i++) {
    const slot *held = slot_of(i);
    if (!held->is_taken) continue;
    const bool is_inherited = held->forks_before != fork_count;
    visit(&(array_record){.array = held->array, .allocated = held->allocated, .is_inherited = is_inherited}, context);
  }
  for (uint64_t age = 1; age <= end_count && age <= REMEMBERED_ENDS; age++)
    visit(&latest_ends[(end_count - age) % REMEMBERED_ENDS], context);
  drop_lock();
}

typedef struct stack_extent {
  uintptr_t lowest, bytes;
  bool is_known;
} stack_extent;

static _Thread_local stack_extent this_stack;

GENERAL_CASE static const stack_extent *measure_this_stack(void) {
  void *lowest_byte = NULL;
  size_t bytes = 0;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest_byte, &bytes);
    pthread_attr_destroy(&attributes);
  }
  this_stack = (stack_extent){(uintptr_t)lowest_byte, bytes, true};
  return &this_stack;
}

bool is_on_this_stack(const void *address) {
  const stack_extent *stack = this_stack.is_known ? &this_stack : measure_this_stack();
  // With no limit on its size, a stack's range reaches over other mappings, but never above the running frame.
  const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  return frame >= stack->lowest && (uintptr_t)address >= frame && (uintptr_t)address - stack->lowest < stack->bytes;
}

allocation allocation_at(const void *address) {
  allocation array = {.extent.place = {IMPEL_PLACE_HOST, 0}};
  if (is_on_this_stack(address)) return array;
  if ((uintptr_t)address >= lowest && (uintptr_t)address < highest) {
    const allocation probe = {.extent.begin = (char *)address, .capacity = 1};
    take_lock();
    allocation *const *found = tfind(&probe, &lent_by_address, compare_addresses);
    if (!found) found = tfind(&probe, &by_address, compare_addresses);
    if (found) array = **found;
    drop_lock();
  }
  allocation_extent foreign;
  if (!array.owner && gpu_devices.find_allocation(address, &foreign)) array.extent = foreign;
  return array;
}

allocation allocation_for(const void *address, size_t bytes) {
  allocation array = allocation_at(address);
  if (!array.owner && array.extent.begin) gpu_devices.fit_allocation(address, bytes, &array.extent);
  return array;
}
