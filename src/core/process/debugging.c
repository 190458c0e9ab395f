#include "core/process/debugging.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool has_debug_info, has_line_info, has_background;

static bool is_on(const char *variable, bool by_default) {
  const char *value = getenv(variable);
  return value && *value ? strcmp(value, "0") != 0 : by_default;
}

static void read_settings(void) {
  has_debug_info = is_on("IMPEL_DEBUG", false);
  has_line_info = has_debug_info || is_on("IMPEL_LINE_INFO", false);
  // NVIDIA's profilers and its sanitizer set these, and their users expect to see every kernel run.
  const bool is_watched =
      getenv("CUDA_INJECTION64_PATH") || getenv("NVTX_INJECTION64_PATH") || getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR");
  has_background = is_on("IMPEL_BACKGROUND", !is_watched) && !has_line_info;
}

bool wants_debug_info(void) {
  pthread_once(&once, read_settings);
  return has_debug_info;
}

bool wants_line_info(void) {
  pthread_once(&once, read_settings);
  return has_line_info;
}

bool wants_background_compiles(void) {
  pthread_once(&once, read_settings);
  return has_background;
}
