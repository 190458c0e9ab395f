// Small programs with one planted fault each. A program is its own corrected twin when `is_faulty` is false.
#ifndef IMPEL_TESTS_PLANTED_H
#define IMPEL_TESTS_PLANTED_H

#include <impel.h>

#include <stdlib.h>
#include <string.h>

enum { LENGTH = 100, MOST_PHRASES = 6 };

typedef struct planted {
  const char *name;
  impel_status (*run)(bool is_faulty);
  const char *description;
  impel_status status;               // what the call returns,
  const char *phrases[MOST_PHRASES]; // with these in its message
  int least_devices;
  bool needs_full_checking; // by default it need only leave the device usable
  bool needs_no_guards;     // a simulated device finds it too
} planted;

void add_program(const planted *program);

#define PLANTED(name_, ...)                                                     \
  static impel_status name_(bool is_faulty);                                    \
  __attribute__((constructor)) static void add_##name_(void) {                  \
    static const planted program = {#name_, name_, .description = __VA_ARGS__}; \
    add_program(&program);                                                      \
  }                                                                             \
  static impel_status name_(bool is_faulty)

// A program that must end in a report about a pointer.
#define BAD_POINTER(name, description, ...) PLANTED(name, description, IMPEL_ERROR_ACCESS, {__VA_ARGS__})

// The same, if the memory of a freed array must not be reused for that.
#define STALE_POINTER(name, description, ...) \
  PLANTED(name, description, IMPEL_ERROR_ACCESS, {__VA_ARGS__}, .needs_full_checking = true)

// Frees an array at the end of the program.
impel_range kept(impel_range array);

// An array of 0, 1, 2, ..., which runs no kernel. It is not kept.
impel_range counting(impel_place place, size_t length);

#define DEVICE impel_device(0)
#define NUMBERS(length) kept(counting(DEVICE, length))
#define ROOM(length) kept(impel_alloc(DEVICE, int, length))
#define LIST(T, ...) \
  kept(impel_clone(DEVICE, impel_wrap(T, ((T[]){__VA_ARGS__}), sizeof((T[]){__VA_ARGS__}) / sizeof(T))))

// Memory on device 0 that does not come from Impel.
int *cuda_allocate(size_t length);
void cuda_free(int *memory);

#endif
