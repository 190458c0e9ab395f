#include "holdings.h"

#include "harness.h"
#include "host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

// The emulator is not linked, since the same programs test the host where it cannot be built.
#define CALL_EMULATOR(function, otherwise, ...) \
  (emulator() ? (__extension__(__typeof__(function) *) dlsym(emulator(), #function))(__VA_ARGS__) : otherwise)

static void *emulator(void) {
  static void *library;
  if (!library && getenv("IMPEL_IS_EMULATED")) EXPECT((library = dlopen("libcuda.so.1", RTLD_NOW)));
  return library;
}

emulator_census driver_census(void) { return CALL_EMULATOR(emulator_take_census, (emulator_census){0}, ); }
void driver_fail_call(long count, bool lasts) { CALL_EMULATOR(emulator_fail_call, (void)0, count, lasts); }
const char *driver_failed_call(void) { return CALL_EMULATOR(emulator_failed_call, NULL, ); }
void driver_reset(int device) { EXPECT(CALL_EMULATOR(cuDevicePrimaryCtxReset_v2, -1, device) == 0); }

holdings take_holdings(void) {
  const emulator_census census = driver_census();
  holdings held = {0};
  snprintf(held.text, sizeof held.text,
           "%ld heap blocks, %ld mapped bytes, %d files, %zu driver bytes, %ld streams, %ld modules, %ld programs, "
           "%ld pushed contexts",
           host_blocks(), host_mapped_bytes(), count_open_files(), census.memory_bytes, census.streams, census.modules,
           census.programs, census.pushed_contexts);
  return held;
}
