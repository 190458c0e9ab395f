#include "gpu/cuda/nvrtc.h"

#include "gpu/cuda/nvrtc_search.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_MAJOR = 13, MAX_ARCHITECTURES = 64, FIRST_TO_LEAVE_GLOBAL_LOCALE = 12040 };

nvrtc_library nvrtc;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_nvrtc;
static int architectures[MAX_ARCHITECTURES], architecture_count; // ascending

#define NVRTC_SYMBOL(name, parameters) {#name, (void *)&nvrtc.name},
static const library_symbol nvrtc_symbols[] = {EACH_NVRTC_FUNCTION(NVRTC_SYMBOL){0}};

// A driver runs the code of its own major version and of earlier ones.
static int newest_useful_major(void) {
  failure ignored;
  ignored.status = IMPEL_OK;
  return driver_load(&ignored) && cuda_major(driver.version) < NEWEST_MAJOR ? cuda_major(driver.version) : NEWEST_MAJOR;
}

static void *find_library(failure *why) {
  const char *chosen = secure_getenv("IMPEL_NVRTC");
  void *library = NULL;
  if (chosen && *chosen) {
    library = dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
    if (!library)
      fail(why, IMPEL_ERROR_NO_DEVICE, "IMPEL_NVRTC names no NVRTC that can be loaded (%s). Mend it or unset it.",
           dlerror());
    return library;
  }
  const int newest = newest_useful_major();
  for (int major = newest; !library && major >= OLDEST_CUDA_MAJOR; major--) library = search_nvrtc(major);
  if (!library)
    fail(why, IMPEL_ERROR_NO_DEVICE,
         "NVRTC, which compiles for the GPU, was not found. Install libnvrtc.so.%d from the CUDA toolkit or with `pip "
         "install %s`, or set IMPEL_NVRTC to its path.",
         newest, newest == OLDEST_CUDA_MAJOR ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc");
  return library;
}

// NVRTC opens a second library by name alone, and so misses it in a folder that the loader does not search.
static void open_builtins(void) {
  const char *slash = strrchr(nvrtc.path, '/');
  if (!slash) return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc.path), nvrtc.path,
           cuda_major(nvrtc.version), cuda_minor(nvrtc.version));
  dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static bool read_architectures(void) {
  return nvrtc.nvrtcGetNumSupportedArchs(&architecture_count) == NVRTC_SUCCESS && architecture_count > 0 &&
         architecture_count <= MAX_ARCHITECTURES && nvrtc.nvrtcGetSupportedArchs(architectures) == NVRTC_SUCCESS;
}

static bool open_nvrtc(failure *why) {
  void *library = find_library(why);
  if (!library) return false;
  struct link_map *map = NULL;
  dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
  nvrtc.path = map->l_name;
  int major = 0, minor = 0;
  if (find_symbols(library, nvrtc_symbols) || nvrtc.nvrtcVersion(&major, &minor) != NVRTC_SUCCESS ||
      major < OLDEST_CUDA_MAJOR || !read_architectures())
    return fail(why, IMPEL_ERROR_NO_DEVICE, "%s is not NVRTC %d or later. Set IMPEL_NVRTC to the path of one that is.",
                nvrtc.path, OLDEST_CUDA_MAJOR);
  nvrtc.version = major * CUDA_MAJOR_UNIT + minor * CUDA_MINOR_UNIT;
  open_builtins();
  return true;
}

bool nvrtc_load(failure *why) {
  if (has_nvrtc) return true;
  pthread_mutex_lock(&loading);
  if (!has_nvrtc) has_nvrtc = open_nvrtc(why);
  pthread_mutex_unlock(&loading);
  return has_nvrtc;
}

bool nvrtc_suits_driver(failure *why) {
  if (!nvrtc_load(why)) return false;
  return cuda_major(nvrtc.version) <= cuda_major(driver.version) ||
         fail(why, IMPEL_ERROR_NO_DEVICE,
              "%s is NVRTC %d, but the NVIDIA driver only runs code from CUDA %d. Update the driver, or set "
              "IMPEL_NVRTC to an older NVRTC.",
              nvrtc.path, cuda_major(nvrtc.version), cuda_major(driver.version));
}

int nvrtc_architecture_for(int compute_capability, failure *why) {
  for (int k = architecture_count - 1; k >= 0; k--)
    if (architectures[k] <= compute_capability) return architectures[k];
  return fail(why, IMPEL_ERROR_NO_DEVICE,
              "NVRTC %d.%d no longer compiles for compute capability %d.%d. Set IMPEL_NVRTC to an older NVRTC.",
              cuda_major(nvrtc.version), cuda_minor(nvrtc.version), compute_capability / 10, compute_capability % 10);
}

// NVRTC reads numbers by the thread's locale, and before version 12.6 it leaves a locale of its own behind.
static cuda_result compile_in_c_locale(nvrtc_program unit, int option_count, const char *const *options) {
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return NVRTC_ERROR_OUT_OF_MEMORY;
  const locale_t callers = uselocale(plain);
  const cuda_result result = nvrtc.nvrtcCompileProgram(unit, option_count, options);
  uselocale(callers);
  freelocale(plain);
  return result;
}

// An early NVRTC also sets the whole process's LC_NUMERIC. The last of the compiles that overlap puts it back.
static void count_compiles(int change) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int running;
  static char before[NAME_MAX + 1];
  if (nvrtc.version >= FIRST_TO_LEAVE_GLOBAL_LOCALE) return;
  pthread_mutex_lock(&lock);
  if (running == 0) snprintf(before, sizeof before, "%s", setlocale(LC_NUMERIC, NULL));
  running += change;
  if (running == 0 && strcmp(before, setlocale(LC_NUMERIC, NULL)) != 0) setlocale(LC_NUMERIC, before);
  pthread_mutex_unlock(&lock);
}

cuda_result nvrtc_compile(nvrtc_program unit, int option_count, const char *const *options) {
  count_compiles(1);
  const cuda_result result = compile_in_c_locale(unit, option_count, options);
  count_compiles(-1);
  return result;
}
