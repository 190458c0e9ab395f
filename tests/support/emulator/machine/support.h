// The emulator's own needs. It is a test tool, so where it cannot go on it says why and aborts.
#ifndef IMPEL_EMULATOR_SUPPORT_H
#define IMPEL_EMULATOR_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

__attribute__((format(printf, 1, 2), noreturn)) void give_up(const char *format, ...);

// realloc, mmap and asprintf that do not fail.
void *resize_array(void *array, size_t count, size_t item_bytes);
void *map_memory(size_t bytes);
__attribute__((format(printf, 1, 2))) char *new_string(const char *format, ...);

// The number in an environment variable, or `otherwise` if it is not set.
long setting(const char *name, long otherwise);

// The next of the seeded numbers that decide the schedule. Callers hold the driver's lock.
uint32_t random_below(uint32_t limit);

#endif
