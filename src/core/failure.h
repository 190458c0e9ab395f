// A failure in the making: the first status and sentence reported to it stay, and later ones are dropped.
#ifndef IMPEL_CORE_FAILURE_H
#define IMPEL_CORE_FAILURE_H

#include <impel/error.h>

// Marks the general form of a step, so that its commonest case pays for neither its registers nor its frame.
#define GENERAL_CASE __attribute__((noinline))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { MESSAGE_BYTES = 2048 };

typedef struct failure {
  impel_status status; // set this to IMPEL_OK to start; the message needs no clearing
  char message[MESSAGE_BYTES];
} failure;

// Records a failure, and returns false so that callers can `return fail(...)`.
// The message is one or more whole sentences: the cause, the numbers, the way out.
PRINTF_LIKE(3) __attribute__((cold)) bool fail(failure *why, impel_status status, const char *format, ...);

// Adds sentences, which start with a space, to a failure that was recorded.
PRINTF_LIKE(2) __attribute__((cold)) void failure_add(failure *why, const char *format, ...);

// Makes a failure the thread's last error, behind "file:line: name: ", and returns its status.
impel_status failure_publish(const failure *why, const char *name, const impel_site *site);

// Whether the process is ending by impel_exit_with_error.
bool is_exiting_with_error(void);

typedef enum log_setting { LOG_IS_UNREAD, LOG_IS_OFF, LOG_IS_ON } log_setting;
extern log_setting known_log_setting;
__attribute__((cold)) bool read_log_setting(void);

static inline bool log_is_on(void) {
  const log_setting known = __atomic_load_n(&known_log_setting, __ATOMIC_RELAXED);
  return known == LOG_IS_UNREAD ? read_log_setting() : known == LOG_IS_ON;
}

// With IMPEL_LOG=1, prints a line to standard error.
PRINTF_LIKE(1) void log_line(const char *format, ...);

#endif
