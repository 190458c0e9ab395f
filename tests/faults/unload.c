// Loads and unloads two plug-ins in turn. They bring the library and OpenMP with them, and have a function and a struct
// of the same name, which may come to lie at the same address.
//
//   unload host|device
#include "expect.h"

#include <dlfcn.h>

enum { ROUNDS = 6, LENGTH = 100000 };

static const struct {
  const char *path;
  int64_t factor;
} plugins[] = {{PLUGIN_2, 2}, {PLUGIN_3, 3}};

// LeakSanitizer misreads where glibc keeps the thread-local variables of a library that was loaded late, and crashes.
const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "intercept_tls_get_addr=0"; }

int main(int count, char **arguments) {
  EXPECT(count == 2);
  for (int round = 0; round < ROUNDS; round++) {
    const char *path = plugins[round % 2].path;
    note_case("round %d, with %s", round, path);
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    EXPECT(plugin);
    int64_t (*sum)(const char *, size_t);
    *(void **)&sum = dlsym(plugin, "plugin_sum");
    EXPECT_EQ(sum(arguments[1], LENGTH), plugins[round % 2].factor * LENGTH * (LENGTH - 1) / 2);
    EXPECT(dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  }
  return 0;
}
