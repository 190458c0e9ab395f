// The test runner. A test is a function that stops at its first failed expectation.
#ifndef IMPEL_TESTS_CHECK_H
#define IMPEL_TESTS_CHECK_H

#include <impel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The place under test: impel_best(), which IMPEL_DEVICES and the driver decide.
extern impel_place place;

// With IMPEL_TEST_QUEUE=1, a queue on that place. The calls of a program that defines CALLS_JOIN_THE_QUEUE go there,
// and each expectation of a status waits for it. A test that works on other places sets it to null.
extern impel_queue *queue_under_test;
#ifdef CALLS_JOIN_THE_QUEUE
#undef IMPEL_CALLED
#define IMPEL_CALLED(text) .queue = queue_under_test, .site = IMPEL_SITE_NOW(text)
#endif

void add_test(const char *name, int line, void (*run)(void));

#define TEST(name)                                                                               \
  static void name(void);                                                                        \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, __LINE__, name); } \
  static void name(void)

// Says which case is running, for the report of a failure.
__attribute__((format(printf, 1, 2))) void note_case(const char *format, ...);

__attribute__((noreturn, format(printf, 3, 4))) void test_failed(const char *file, int line, const char *format, ...);

void expect_status(const char *file, int line, impel_status got, impel_status wanted, const char *const *phrases);
void expect_number(const char *file, int line, const char *text, long double got, long double wanted);

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : test_failed(__FILE__, __LINE__, "expected %s", #__VA_ARGS__))
#define EXPECT_EQ(got, wanted) expect_number(__FILE__, __LINE__, #got, (got), (wanted))
#define OK(...) expect_status(__FILE__, __LINE__, __VA_ARGS__, IMPEL_OK, NULL)

// The call returns IMPEL_ERROR_<status>, with each of the phrases in its message.
#define REFUSED(call, status, ...) \
  expect_status(__FILE__, __LINE__, call, IMPEL_ERROR_##status, (const char *const[]){__VA_ARGS__, NULL})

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
