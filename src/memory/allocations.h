// The arrays that users allocated. A view names its array by a ticket, which no later array ever shares.
#ifndef IMPEL_MEMORY_ALLOCATIONS_H
#define IMPEL_MEMORY_ALLOCATIONS_H

#include "memory/devices.h"

typedef uint64_t ticket; // 0 stands for borrowed memory

typedef struct allocation {
  allocation_extent extent; // the part in use
  size_t capacity;
  ticket owner;
  bool is_lent; // by a user's allocator
} allocation;

// Allocates `capacity` bytes, which is not 0, of which `bytes` are in use.
bool allocation_create(allocation *made, impel_place place, size_t bytes, size_t capacity, const impel_site *site,
                       failure *why);

// These two end the ticket, and return false if it had ended before. `deed` is "freed" or "resized".
bool allocation_destroy(ticket owner, const char *deed, const impel_site *site);
bool allocation_resize(allocation *array, size_t bytes, const impel_site *site);

// An array's spare room is out of bounds to AddressSanitizer and Valgrind. A resize moves that bound with this.
void allocation_move_bound(const allocation *array, size_t from, size_t to);

// The most arrays that were ever live at once.
size_t allocations_most_live(void);

bool allocation_is_live(ticket owner);
bool allocation_of(ticket owner, allocation *found);

// An array counts as written once it was an output, or once anyone could learn its address.
void allocation_may_be_written(ticket owner);
bool allocation_is_unwritten(ticket owner);

// Such as "allocated at app.c:12".
const char *allocation_origin(ticket owner, char *buffer, size_t size);

// What ended a ticket, such as "freed at app.c:12".
const char *allocation_end(ticket owner, char *buffer, size_t size);

// A copy of a site, since the caller's code may be unloaded. A long file name keeps its end.
typedef struct kept_site {
  int line; // 0 if unknown
  char file[100];
} kept_site;

// An array's life, for reports.
typedef struct array_record {
  allocation array;
  kept_site allocated, ended;
  const char *deed;  // what ended it, such as "freed"; null while it lives
  bool is_inherited; // a live array that was allocated before the fork that made this process
} array_record;

// Shows `visit` the live arrays, and then the latest ones that ended on places other than the host, newest first.
// It runs under the lock of this file, so it calls nothing here.
void allocations_visit(void (*visit)(const array_record *record, void *context), void *context);

// A deed and its site, such as "allocated at app.c:12".
const char *deed_at(const char *deed, const kept_site *site, char *buffer, size_t size);

bool is_on_this_stack(const void *address);

// What Impel or a started driver knows about an address. Otherwise it is taken for the host's, and `begin` is null.
allocation allocation_at(const void *address);

// The same for a range that the program wraps. Its extent ends early if the memory does.
allocation allocation_for(const void *address, size_t bytes);

#endif
