#include "expect.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/types.h>
#include <unistd.h>

// Some tests do not link the library.
#pragma weak impel_last_error

// Another thread or a forked child has no test to go back to.
static _Thread_local struct {
  jmp_buf end;
  pid_t process;
  test_outcome outcome;
} running;

static char current_case[256];

void note_case(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(current_case, sizeof current_case, format, arguments);
  va_end(arguments);
}

test_outcome run_test(void (*test)(void)) {
  current_case[0] = '\0';
  running.process = getpid();
  running.outcome = TEST_PASSED;
  if (setjmp(running.end) == 0) test();
  running.process = 0;
  return running.outcome;
}

// Exit handlers are passed over, since some are under test and would change the status.
_Noreturn static void end_test(test_outcome outcome) {
  fflush(NULL);
  if (running.process != getpid()) _exit(outcome);
  running.outcome = outcome;
  longjmp(running.end, 1);
}

void test_failed(const char *file, int line, const char *format, ...) {
  fflush(stdout);
  fprintf(stderr, "%s:%d: [%s] ", file, line, current_case);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputs("\n", stderr);
  if (impel_last_error && *impel_last_error()) fprintf(stderr, "The last error: %s\n", impel_last_error());
  end_test(TEST_FAILED);
}

void test_skipped(const char *reason) {
  printf("Skipped: %s\n", reason);
  end_test(TEST_SKIPPED);
}

bool last_error_has(const char *words) { return strstr(impel_last_error(), words) != NULL; }

void expect_number(const char *file, int line, const char *text, long double got, long double wanted) {
  if (got != wanted) test_failed(file, line, "%s is %.20Lg, not %.20Lg", text, got, wanted);
}
