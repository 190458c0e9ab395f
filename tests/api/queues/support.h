// Queues for tests, and ways to hold their work back.
#ifndef IMPEL_TESTS_QUEUES_SUPPORT_H
#define IMPEL_TESTS_QUEUES_SUPPORT_H

#include "arrays.h"

// One of two queues on the place under test, or one on the host, with no work or failure left from earlier tests.
enum { FIRST, SECOND, ON_THE_HOST };
impel_queue *test_queue(int which);

// A function of libcuda.so.1, or null.
void *driver_symbol(const char *name);

static inline bool is_emulated(void) { return driver_symbol("emulator_put_off_work") != NULL; }

// An array that is freed at the end of the test.
#define ARRAY(T, length) owned(impel_alloc(place, T, length))

// Holds a queue's later work back. A gate that stays closed gives way after some seconds.
typedef struct gate {
  int32_t *flags;
  impel_queue *queue;
} gate;
gate close_gate(impel_queue *queue);

// Opens it and waits for the queue. It fails if anything has waited for the gate before.
#define OPEN_GATE(closed) OK(open_gate(closed))
impel_status open_gate(gate closed);

// Holds a queue's later work back for long enough that a missing wait shows.
void dawdle(impel_queue *queue);

int64_t first_number(impel_range array);

impel_function multiple_of(int32_t divisor);
impel_function plus(int32_t addend);

// x plus the element of `table` at index x * `stride`.
impel_function plus_entry(impel_range table, int32_t stride);

#endif
