// The memory that a queue's unfinished work may use. It errs on the side of too much.
#ifndef IMPEL_EXEC_QUEUED_BUSY_H
#define IMPEL_EXEC_QUEUED_BUSY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_BUSY_ENTRIES = 64 };

typedef struct footprint {
  uintptr_t begin, end;
  bool is_written;
} footprint;

typedef struct busy_memory {
  int count;
  struct busy_entry {
    uintptr_t begin, end;
    uint64_t last_use, last_write; // positions
  } entries[MAX_BUSY_ENTRIES];
} busy_memory;

// How many queues have busy memory. While none has, a call without a queue pays one load for them.
extern atomic_int busy_queue_count;
static inline bool queues_are_busy(void) { return atomic_load_explicit(&busy_queue_count, memory_order_acquire) > 0; }

void busy_add(busy_memory *busy, const footprint *used, uint64_t position);

// Forgets the uses up to a position.
void busy_drop(busy_memory *busy, uint64_t position);

// The position that must be reached before `wanted` is safe, or 0.
uint64_t busy_until(const busy_memory *busy, const footprint *wanted);

#endif
