#include "nvrtc/real.h"

#include "gpu/cuda/driver.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>

static nvrtc_library load(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) give_up("%s", dlerror());
  nvrtc_library real = {.path = path};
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
  return real;
}

bool real_nvrtc_accepts(compilation *job, int option_count, const char *const *options) {
  const char *path = getenv("IMPEL_EMULATOR_REAL_NVRTC");
  if (!path) return true;
  const nvrtc_library real = load(path);
  nvrtc_program program;
  if (real.nvrtcCreateProgram(&program, job->source, "impel.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
    give_up("%s cannot make a program.", path);
  size_t bytes = 0;
  const bool accepts = real.nvrtcCompileProgram(program, option_count, options) == NVRTC_SUCCESS &&
                       real.nvrtcGetCUBINSize(program, &bytes) == NVRTC_SUCCESS && bytes > 0;
  if (!accepts && real.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS) {
    job->log = (blob){.data = resize_array(NULL, bytes, 1), .bytes = bytes - 1};
    real.nvrtcGetProgramLog(program, job->log.data);
  }
  real.nvrtcDestroyProgram(&program);
  return accepts;
}
