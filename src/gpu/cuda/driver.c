#include "gpu/cuda/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const char DRIVER_FILE[] = "libcuda.so.1";

driver_library driver;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_driver;

const char *find_symbols(void *library, const library_symbol *symbols) {
  const char *missing = NULL;
  for (; symbols->name; symbols++) {
    void *address = dlsym(library, symbols->name);
    memcpy(symbols->pointer, (const void *)&address, sizeof address);
    if (!address) missing = symbols->name;
  }
  return missing;
}

#define DRIVER_SYMBOL(name, parameters) {#name, (void *)&driver.name},
static const library_symbol driver_symbols[] = {EACH_DRIVER_FUNCTION(DRIVER_SYMBOL)
                                                    EACH_EARLIER_DRIVER_FUNCTION(DRIVER_SYMBOL){0}};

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
    if (cuda_major(driver.version) < OLDEST_CUDA_MAJOR)
      return fail(why, IMPEL_ERROR_NO_DEVICE,
                  "The NVIDIA driver is too old: it supports CUDA %d.%d, and Impel needs %d.0. Update the driver.",
                  cuda_major(driver.version), cuda_minor(driver.version), OLDEST_CUDA_MAJOR);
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
