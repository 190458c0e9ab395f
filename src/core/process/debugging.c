#include "core/process/debugging.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool has_debug_info, has_line_info;

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value && strcmp(value, "0") != 0;
}

static void read_settings(void) {
  has_debug_info = is_set("IMPEL_DEBUG");
  has_line_info = has_debug_info || is_set("IMPEL_LINE_INFO");
}

bool wants_debug_info(void) {
  pthread_once(&once, read_settings);
  return has_debug_info;
}

bool wants_line_info(void) {
  pthread_once(&once, read_settings);
  return has_line_info;
}
