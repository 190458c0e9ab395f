// The test runner. A test is a function that stops at its first failed expectation.
#ifndef IMPEL_TESTS_CHECK_H
#define IMPEL_TESTS_CHECK_H

#include "expect.h"

// The place under test: impel_best(), which IMPEL_DEVICES and the driver decide.
extern impel_place place;

// With IMPEL_TEST_QUEUE=1, queue_under_test is a queue on that place. The calls of a program that defines
// CALLS_JOIN_THE_QUEUE go there. A test that works on other places sets it to null.
#ifdef CALLS_JOIN_THE_QUEUE
#undef IMPEL_CALLED
#define IMPEL_CALLED(text) .queue = queue_under_test, .site = IMPEL_SITE_NOW(text)
// These two take any number of inputs, so they pass their options in another way.
#undef impel_transform
#undef impel_for_each
#define impel_transform(...) IMPEL_TRANSFORM(IMPEL_SITE(#__VA_ARGS__), __VA_ARGS__, .queue = queue_under_test, 0)
#define impel_for_each(...) IMPEL_FOR_EACH(IMPEL_SITE(#__VA_ARGS__), __VA_ARGS__, .queue = queue_under_test, 0)
#endif

void add_test(const char *name, int line, void (*run)(void));

#define TEST(name)                                                                               \
  static void name(void);                                                                        \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, __LINE__, name); } \
  static void name(void)

// Seeded by IMPEL_TEST_SEED and the test's name, so that a test repeats when run alone.
uint64_t random_bits(void);
size_t random_below(size_t limit);

// Zeroed host memory that is freed at the end of the case or test.
void *host_bytes(size_t bytes);
#define HOST(T, length) ((T *)host_bytes(sizeof(T) * (length)))

// Frees a range at the end of the case or test.
impel_range owned(impel_range array);

// Frees what host_bytes and owned were given.
void end_case(void);

#endif
