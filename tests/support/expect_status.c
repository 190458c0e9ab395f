// This is apart from expect.c because it needs the library.
#include "expect.h"

impel_queue *queue_under_test;

void expect_status(const char *file, int line, impel_status got, impel_status wanted, const char *const *phrases) {
  const impel_status late = queue_under_test ? impel_queue_wait(queue_under_test) : IMPEL_OK;
  if (late != IMPEL_OK) got = late;
  if (got != wanted) test_failed(file, line, "got %s, not %s", impel_status_name(got), impel_status_name(wanted));
  for (; phrases && *phrases; phrases++)
    if (!last_error_has(*phrases)) test_failed(file, line, "the message lacks \"%s\"", *phrases);
}
