#include "nvrtc/real.h"

#include <dlfcn.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>

static nvrtc_library real;

static void load(void) {
  const char *path = real.path = getenv("IMPEL_EMULATOR_REAL_NVRTC");
  if (!path) return;
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) give_up("%s", dlerror());
#define FIND(symbol, parameters) *(void **)&real.symbol = dlsym(library, #symbol);
  EACH_NVRTC_FUNCTION(FIND)

  // NVRTC opens a second library by name alone, and so misses it in a folder that the loader does not search.
  int major, minor;
  real.nvrtcVersion(&major, &minor);
  char *copy = new_string("%s", path);
  char *builtins = new_string("%s/libnvrtc-builtins.so.%d.%d", dirname(copy), major, minor);
  dlopen(builtins, RTLD_NOW | RTLD_LOCAL);
  free(builtins);
  free(copy);
}

const nvrtc_library *real_nvrtc(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return real.path ? &real : NULL;
}

bool real_nvrtc_accepts(compilation *job, int option_count, const char *const *options) {
  if (!real_nvrtc()) return true;
  nvrtc_program program;
  if (real.nvrtcCreateProgram(&program, job->source, "impel.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
    give_up("%s cannot make a program.", real.path);
  size_t bytes = 0;
  const bool accepts =
      real.nvrtcCompileProgram(program, option_count, options) == NVRTC_SUCCESS &&
      (job->makes_ptx ? real.nvrtcGetPTXSize : real.nvrtcGetCUBINSize)(program, &bytes) == NVRTC_SUCCESS && bytes > 0;
  if (!accepts && real.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS) {
    job->log = (blob){.data = resize_array(NULL, bytes, 1), .bytes = bytes - 1};
    real.nvrtcGetProgramLog(program, job->log.data);
  }
  real.nvrtcDestroyProgram(&program);
  return accepts;
}
