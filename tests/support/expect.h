// The assertions of every test. A failed one ends the running TEST of check.h, or else the process.
#ifndef IMPEL_TESTS_EXPECT_H
#define IMPEL_TESTS_EXPECT_H

#include <impel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : test_failed(__FILE__, __LINE__, "expected %s", #__VA_ARGS__))
#define EXPECT_EQ(got, wanted) expect_number(__FILE__, __LINE__, #got, (got), (wanted))
#define OK(...) expect_status(__FILE__, __LINE__, __VA_ARGS__, IMPEL_OK, NULL)

// The call returns IMPEL_ERROR_<status>, with each of the phrases in its message.
#define REFUSED(call, status, ...) \
  expect_status(__FILE__, __LINE__, call, IMPEL_ERROR_##status, (const char *const[]){__VA_ARGS__, NULL})

// Ends a test that cannot run here. It is reported with its reason, and does not count as passed.
#define SKIP_IF(condition, reason) ((condition) ? test_skipped(reason) : (void)0)

// Says which case is running, for the report of a failure.
__attribute__((format(printf, 1, 2))) void note_case(const char *format, ...);

bool last_error_has(const char *words);

__attribute__((noreturn, format(printf, 3, 4))) void test_failed(const char *file, int line, const char *format, ...);
__attribute__((noreturn)) void test_skipped(const char *reason);
void expect_status(const char *file, int line, impel_status got, impel_status wanted, const char *const *phrases);
void expect_number(const char *file, int line, const char *text, long double got, long double wanted);

// If this is not null, each expectation of a status waits for it. See check.h.
extern impel_queue *queue_under_test;

// These are also the exit statuses that CTest expects.
typedef enum test_outcome { TEST_PASSED = 0, TEST_FAILED = 1, TEST_SKIPPED = 77 } test_outcome;
test_outcome run_test(void (*test)(void));

#ifdef __cplusplus
}
#endif

#endif
