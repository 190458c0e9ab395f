// The memory that the driver hands out.
#ifndef IMPEL_EMULATOR_MEMORY_H
#define IMPEL_EMULATOR_MEMORY_H

#include "machine/support.h"

// Fills all fresh memory. As an integer it is huge, and none of its bytes looks like a cleared flag.
enum { POISON = 0xa5 };

typedef enum memory_kind { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED } memory_kind;

typedef struct allocation {
  char *begin;
  size_t bytes;
  memory_kind kind;
  int device;
  const void *owner; // what takes it along when it goes: a context, or a pool
  bool is_open;
  bool is_borrowed;     // the application registered or mapped it, and it is never closed
  char *device_address; // of registered memory that kernels reach only there, else null
  char *reserved;       // the reservation that it is mapped into, or null
  size_t reserved_bytes;
} allocation;

// Device memory is closed: the host crashes if it touches it, as with a real GPU.
char *memory_allocate(size_t bytes, memory_kind kind, int device, const void *owner);
void memory_add(allocation block);
void memory_free(allocation *block);
void memory_free_all_of(const void *owner);

// Kernels run under the driver's lock, but a real driver describes memory meanwhile. So this second lock is held to
// change or to read the lists of allocations and modules, unless the reader has the first.
void memory_lock(void);
void memory_unlock(void);

// The allocation that holds `address`, or null. It is valid until the next allocation or free.
allocation *memory_find(const void *address);

// The last allocation that starts at or below `address`, or null.
allocation *memory_find_below(const void *address);

// Lets a kernel or a copy touch an allocation, until memory_close_all.
void memory_open(allocation *block);
void memory_close_all(void);

// While managed memory is withheld, it is closed as device memory is.
void memory_withhold_managed(bool withholds);

// The bytes in use that count against a device, or with -1 all the bytes of every kind.
size_t memory_in_use(int device);

#endif
