#include "arena.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *const backend_names[BACKEND_COUNT] = {[GPU] = "gpu", [CPU] = "cpu"};

static const char *const module_names[BACKEND_COUNT][MAX_MODULES] = {
    [GPU] = {"cub", "cub_numbers", "thrust_cuda"},
    [CPU] = {"vqsort", "ips4o", "serial", "sums", "thrust_tbb", "thrust_omp", "par_unseq", "gnu_parallel"},
};

double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void *left_out(const char *name, const char *reason) {
  printf("left out: %s (%s)\n", name, reason);
  return NULL;
}

// What a module exports starts with the version of its interface.
static const void *load(const char *name, const char *symbol) {
  char runner[PATH_MAX], path[PATH_MAX];
  if (realpath("/proc/self/exe", runner) == NULL) return left_out(name, strerror(errno));
  snprintf(path, sizeof path, "%s/peer_%s.so", dirname(runner), name); // $ORIGIN fails under Nsight Compute
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const int *interface = library == NULL ? NULL : dlsym(library, symbol);
  if (interface == NULL) return left_out(name, dlerror());
  return *interface == PEER_INTERFACE ? interface : left_out(name, "built for another version of the benchmark");
}

static int vector_bits_here(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 512;
  if (__builtin_cpu_supports("avx2")) return 256;
#endif
  return 0;
}

static void add_peers(arena *self, const char *name) {
  const peer_module *module = load(name, "bench_module");
  if (module != NULL && module->vector_bits > vector_bits_here()) module = left_out(name, "built for a newer CPU");
  if (module == NULL) return;
  if (self->backend == CPU && module->vector_bits < vector_bits_here())
    printf("note: %s was built for narrower vectors than this CPU has\n", name);
  self->modules[self->module_count++] = module;
  for (int k = 0; k < MODULE_PEERS && module->peers[k].name != NULL; k++)
    self->peers[self->peer_count++] = &module->peers[k];
}

bool arena_open(arena *self, int backend) {
  *self = (arena){.backend = backend, .place = impel_host(), .tools = &host_workbench};
  if (backend == GPU) {
    self->place = impel_device(0);
    self->tools = impel_device_count() == 0 ? left_out("gpu", "no usable device; impel-info says why")
                                            : load("cuda_workbench", "bench_workbench");
    if (self->tools == NULL) return false;
    self->tools->reset_peak(); // Any call shows whether the CUDA runtime can use the device too.
    const char *trouble = self->tools->trouble();
    if (trouble != NULL) return left_out("gpu", trouble);
  }
  for (int k = 0; k < MAX_MODULES && module_names[backend][k] != NULL; k++) add_peers(self, module_names[backend][k]);
  return true;
}

void arena_use_threads(arena *self, int threads) {
  if (threads == self->threads) return;
  self->threads = threads;
  self->copy_rate = 0;
  omp_set_num_threads(threads);
  for (int k = 0; k < self->module_count; k++)
    if (self->modules[k]->use_threads != NULL) self->modules[k]->use_threads(threads);
}

static double best_copy_rate(const arena *self) {
  enum { COPIES = 5 };
  const size_t bytes = (size_t)1 << (self->backend == GPU ? 30 : 27);
  const impel_range both = impel_alloc(self->place, uint8_t, 2 * bytes);
  IMPEL_CHECK(impel_validate(both));
  char *from = impel_address(both);
  self->tools->poison(from, bytes);
  double best = 0;
  for (int run = 0; run < COPIES; run++) {
    const double start = now_us();
    self->tools->copy_at_full_speed(from + bytes, from, bytes);
    best = fmax(best, 2.0 * (double)bytes / (now_us() - start));
  }
  impel_free(both);
  return best;
}

double arena_floor_us(arena *self, double bytes) {
  if (self->copy_rate == 0) self->copy_rate = best_copy_rate(self);
  return bytes / self->copy_rate;
}
