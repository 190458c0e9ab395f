#include "memory/allocators.h"

#include "memory/devices.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

// A block goes back to the allocator that it came from, even if the place has another by then.
typedef struct loan {
  void *memory;
  size_t bytes;
  impel_allocator lender;
} loan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static impel_allocator allocators[IMPEL_PLACE_MANAGED + 1][MAX_DEVICES];
static void *loans;
static atomic_bool was_ever_set;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(take_lock, drop_lock, drop_lock); }

static impel_allocator *allocator_of(impel_place place) { return &allocators[place.kind][processor_of(place).device]; }

static int compare_loans(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const loan *)first)->memory, b = (uintptr_t)((const loan *)second)->memory;
  return (a > b) - (a < b);
}

static bool record(const loan *made) {
  loan *kept = malloc(sizeof *kept);
  if (!kept) return false;
  *kept = *made;
  take_lock();
  loan *const *entry = tsearch(kept, &loans, compare_loans);
  const bool is_new = entry && *entry == kept;
  drop_lock();
  if (!is_new) free(kept);
  return is_new;
}

bool allocator_take(impel_place place, size_t bytes, void **memory, failure *why) {
  if (!was_ever_set) return false;
  take_lock();
  loan made = {.bytes = bytes, .lender = *allocator_of(place)};
  drop_lock();
  if (!made.lender.allocate) return false;

  *memory = made.memory = made.lender.allocate(bytes, made.lender.context);
  const bool is_aligned = (uintptr_t)made.memory % ALIGNMENT == 0;
  if (made.memory && is_aligned && record(&made)) return true;
  if (is_aligned)
    fail(why, IMPEL_ERROR_MEMORY, "Your allocator for %s has no room for %zu bytes.", impel_place_name(place), bytes);
  else
    fail(why, IMPEL_ERROR_ARGUMENT, "Your allocator for %s returned %p, which is not aligned to %d bytes.",
         impel_place_name(place), made.memory, ALIGNMENT);
  if (made.memory) made.lender.release(made.memory, bytes, made.lender.context);
  *memory = NULL;
  return true;
}

bool allocator_has_lent(void *memory) {
  if (!was_ever_set) return false;
  take_lock();
  const bool is_lent = tfind(&(loan){.memory = memory}, &loans, compare_loans) != NULL;
  drop_lock();
  return is_lent;
}

bool allocator_give_back(void *memory) {
  if (!was_ever_set) return false;
  take_lock();
  loan *const *entry = tfind(&(loan){.memory = memory}, &loans, compare_loans);
  loan *ended = entry ? *entry : NULL;
  if (ended) tdelete(ended, &loans, compare_loans);
  drop_lock();
  if (!ended) return false;
  ended->lender.release(memory, ended->bytes, ended->lender.context);
  free(ended);
  return true;
}

impel_status impel_set_allocator(impel_place place, const impel_allocator *allocator) {
  failure why;
  why.status = IMPEL_OK;
  if (allocator && (!allocator->allocate || !allocator->release))
    fail(&why, IMPEL_ERROR_ARGUMENT, "an allocator needs both `allocate` and `release`. Pass null for Impel's own.");
  else if (place_check(place, &why)) {
    take_lock();
    *allocator_of(place) = allocator ? *allocator : (impel_allocator){0};
    was_ever_set = true;
    drop_lock();
    impel_release_scratch();
  }
  return failure_publish(&why, "impel_set_allocator", NULL);
}
