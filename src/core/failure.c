#include "core/failure.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[MESSAGE_BYTES + 512];

bool fail(failure *why, impel_status status, const char *format, ...) {
  if (why->status != IMPEL_OK) return false;
  why->status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(why->message, sizeof why->message, format, arguments);
  va_end(arguments);
  return false;
}

void failure_add(failure *why, const char *format, ...) {
  const size_t used = strlen(why->message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(why->message + used, sizeof why->message - used, format, arguments);
  va_end(arguments);
}

impel_status failure_publish(const failure *why, const char *name, const impel_site *site) {
  if (why->status == IMPEL_OK) return IMPEL_OK;
  if (site && site->file)
    snprintf(last_error, sizeof last_error, "%s:%d: %s: %s", site->file, site->line, name, why->message);
  else
    snprintf(last_error, sizeof last_error, "%s: %s", name, why->message);
  return why->status;
}

const char *impel_last_error(void) { return last_error; }

static atomic_bool is_exiting;

bool is_exiting_with_error(void) { return is_exiting; }

void impel_exit_with_error(void) {
  is_exiting = true;
  fprintf(stderr, "%s\n", last_error);
  exit(EXIT_FAILURE);
}

const char *impel_status_name(impel_status status) {
#define NAME(code) \
  case code: return #code
  switch (status) {
    NAME(IMPEL_OK);
    NAME(IMPEL_ERROR_ARGUMENT);
    NAME(IMPEL_ERROR_TYPE);
    NAME(IMPEL_ERROR_BOUNDS);
    NAME(IMPEL_ERROR_PLACE);
    NAME(IMPEL_ERROR_FREED);
    NAME(IMPEL_ERROR_READ_ONLY);
    NAME(IMPEL_ERROR_OVERLAP);
    NAME(IMPEL_ERROR_MEMORY);
    NAME(IMPEL_ERROR_LIMIT);
    NAME(IMPEL_ERROR_COMPILE);
    NAME(IMPEL_ERROR_NO_DEVICE);
    NAME(IMPEL_ERROR_DEVICE);
    NAME(IMPEL_ERROR_ASSERTION);
    NAME(IMPEL_ERROR_ACCESS);
    NAME(IMPEL_ERROR_UNSORTED);
    NAME(IMPEL_ERROR_COMPARATOR);
    NAME(IMPEL_ERROR_OPERATOR);
    NAME(IMPEL_ERROR_COLLISION);
    NAME(IMPEL_ERROR_UNWRITTEN);
    NAME(IMPEL_ERROR_MPI);
  }
  return "an unknown status";
}

log_setting known_log_setting;

bool read_log_setting(void) {
  const char *value = getenv("IMPEL_LOG");
  const bool is_on = value && *value && strcmp(value, "0") != 0;
  __atomic_store_n(&known_log_setting, is_on ? LOG_IS_ON : LOG_IS_OFF, __ATOMIC_RELAXED);
  return is_on;
}

void log_line(const char *format, ...) {
  if (!log_is_on()) return;
  char line[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  fprintf(stderr, "impel: %s\n", line);
}
