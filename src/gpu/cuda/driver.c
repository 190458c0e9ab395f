#include "gpu/cuda/driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 12, NEWEST_NVRTC_MAJOR = 13 };
static const char DRIVER_FILE[] = "libcuda.so.1";

driver_library driver;
nvrtc_library nvrtc;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_driver, has_nvrtc;

typedef struct symbol {
  const char *name;
  void *pointer; // the address of a function pointer
} symbol;

// Returns the name of a symbol that the library lacks, or null.
static const char *find_symbols(void *library, const symbol *symbols) {
  const char *missing = NULL;
  for (; symbols->name; symbols++) {
    void *address = dlsym(library, symbols->name);
    memcpy(symbols->pointer, (const void *)&address, sizeof address);
    if (!address) missing = symbols->name;
  }
  return missing;
}

#define DRIVER_SYMBOL(name, parameters) {#name, (void *)&driver.name},
#define NVRTC_SYMBOL(name, parameters) {#name, (void *)&nvrtc.name},
static const symbol driver_symbols[] = {EACH_DRIVER_FUNCTION(DRIVER_SYMBOL)
                                            EACH_EARLIER_DRIVER_FUNCTION(DRIVER_SYMBOL){0}};
static const symbol nvrtc_symbols[] = {EACH_NVRTC_FUNCTION(NVRTC_SYMBOL){0}};

static bool open_driver(failure *why) {
  // Looking for a missing library takes many system calls, and every impel_best() would repeat them.
  static char absence[256];
  void *library = absence[0] ? NULL : dlopen(DRIVER_FILE, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    if (!absence[0]) snprintf(absence, sizeof absence, "%s", dlerror());
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "There is no NVIDIA driver (%s). Install one, or set IMPEL_DEVICES=sim:1 for a simulated device.",
                absence);
  }
  const char *missing = find_symbols(library, driver_symbols);
  if (driver.cuDriverGetVersion && driver.cuGetErrorName && driver.cuGetErrorString) {
    if (!driver_check(driver.cuDriverGetVersion(&driver.version), "tell its version", why)) return false;
    if (cuda_major(driver.version) < OLDEST_MAJOR)
      return fail(why, IMPEL_ERROR_NO_DEVICE,
                  "The NVIDIA driver is too old: it supports CUDA %d.%d, and Impel needs %d.0. Update the driver.",
                  cuda_major(driver.version), cuda_minor(driver.version), OLDEST_MAJOR);
  }
  return !missing || fail(why, IMPEL_ERROR_NO_DEVICE, "%s lacks %s. Update the NVIDIA driver.", DRIVER_FILE, missing);
}

bool driver_load(failure *why) {
  if (has_driver) return true;
  pthread_mutex_lock(&loading);
  if (!has_driver) has_driver = open_driver(why);
  pthread_mutex_unlock(&loading);
  return has_driver;
}

static int read_load_count(struct dl_phdr_info *library, size_t size, void *count) {
  (void)size;
  *(unsigned long long *)count = library->dlpi_adds;
  return 1;
}

// The C library does not free its lock on the list of libraries in a forked child, so a fork waits for this one.
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static void begin_listing(void) { pthread_mutex_lock(&listing); }
static void end_listing(void) { pthread_mutex_unlock(&listing); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(begin_listing, end_listing, end_listing); }

bool driver_is_loaded(void) { return has_driver; }

bool driver_is_in_process(void) {
  if (has_driver) return true;

  // Asking for a library by name is slow, so ask only after the process has loaded a new one.
  static atomic_ullong loads_seen;
  unsigned long long loads = 0;
  begin_listing();
  dl_iterate_phdr(read_load_count, &loads);
  end_listing();
  if (loads == loads_seen) return false;
  void *library = dlopen(DRIVER_FILE, RTLD_NOW | RTLD_NOLOAD);
  if (library) {
    failure ignored = {.status = IMPEL_OK};
    driver_load(&ignored);
    dlclose(library);
  }
  if (!has_driver) loads_seen = loads;
  return has_driver;
}

static void *search_nvrtc(int newest_major) {
  const struct {
    const char *root, *folder;
  } places[] = {
      {"", ""}, // wherever the system's loader looks
      {secure_getenv("CUDA_HOME"), "/lib64/"},
      {secure_getenv("CUDA_PATH"), "/lib64/"},
      {secure_getenv("CONDA_PREFIX"), "/lib/"},
      {"/usr/local/cuda", "/lib64/"},
      {"/opt/cuda", "/lib64/"},
  };
  for (int major = newest_major; major >= OLDEST_MAJOR; major--) {
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
      if (!places[k].root) continue;
      char path[PATH_MAX];
      snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", places[k].root, places[k].folder, major);
      void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
      if (library) return library;
    }
  }
  return NULL;
}

// NVRTC opens a second library by name alone, and so misses it in a folder that the loader does not search.
static void open_nvrtc_builtins(void) {
  const char *slash = strrchr(nvrtc.path, '/');
  if (!slash) return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc.path), nvrtc.path,
           cuda_major(nvrtc.version), cuda_minor(nvrtc.version));
  dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static bool open_nvrtc(int newest_major, failure *why) {
  if (newest_major > NEWEST_NVRTC_MAJOR) newest_major = NEWEST_NVRTC_MAJOR;
  const char *chosen = secure_getenv("IMPEL_NVRTC");
  const bool is_chosen = chosen && *chosen;
  void *library = is_chosen ? dlopen(chosen, RTLD_NOW | RTLD_LOCAL) : search_nvrtc(newest_major);
  if (!library && is_chosen)
    return fail(why, IMPEL_ERROR_NO_DEVICE, "IMPEL_NVRTC names no NVRTC that can be loaded (%s). Mend it or unset it.",
                dlerror());
  if (!library)
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "NVRTC, which compiles for the GPU, was not found. Install libnvrtc.so.%d from the CUDA toolkit, or "
                "set IMPEL_NVRTC to its path.",
                newest_major);

  struct link_map *map = NULL;
  dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
  nvrtc.path = map->l_name;
  int major = 0, minor = 0;
  if (find_symbols(library, nvrtc_symbols) || nvrtc.nvrtcVersion(&major, &minor) != NVRTC_SUCCESS ||
      major < OLDEST_MAJOR)
    return fail(why, IMPEL_ERROR_NO_DEVICE, "%s is not NVRTC %d or later. Set IMPEL_NVRTC to the path of one that is.",
                nvrtc.path, OLDEST_MAJOR);
  nvrtc.version = major * CUDA_MAJOR_UNIT + minor * CUDA_MINOR_UNIT;
  open_nvrtc_builtins();
  return true;
}

bool nvrtc_load(int newest_major, failure *why) {
  if (has_nvrtc) return true;
  pthread_mutex_lock(&loading);
  if (!has_nvrtc) has_nvrtc = open_nvrtc(newest_major, why);
  pthread_mutex_unlock(&loading);
  return has_nvrtc;
}

bool driver_check(cuda_result result, const char *action, failure *why) {
  if (result == CUDA_SUCCESS) return true;
  const char *name = NULL, *sentence = NULL;
  driver.cuGetErrorName(result, &name);
  driver.cuGetErrorString(result, &sentence);
  return fail(why, result == CUDA_ERROR_OUT_OF_MEMORY ? IMPEL_ERROR_MEMORY : IMPEL_ERROR_DEVICE,
              "The CUDA driver failed to %s: %s (%s).%s", action, sentence ? sentence : "no reason given",
              name ? name : "an unknown error",
              is_bad_address(result) ? " An earlier kernel made that access, and the CUDA context is lost. Restart "
                                       "the process to use the GPU again."
                                     : "");
}
