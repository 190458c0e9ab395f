#include "support.h"

#include <dlfcn.h>

enum { IS_OPEN, WAS_FORCED, FLAG_COUNT };

void *driver_symbol(const char *name) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return driver ? dlsym(driver, name) : NULL;
}

// The emulator runs kernels on the thread that waits for them, so it can do without a gate, and cannot wait at one.
static bool put_off_emulated_work(void) {
  void (*put_off)(bool);
  *(void **)&put_off = driver_symbol("emulator_put_off_work");
  if (put_off) put_off(true);
  return put_off != NULL;
}

impel_queue *test_queue(int which) {
  static impel_queue *queues[ON_THE_HOST + 1];
  impel_queue_free(queues[which]);
  OK(impel_queue_create(&queues[which], which == ON_THE_HOST ? impel_host() : place));
  put_off_emulated_work();
  return queues[which];
}

// A GPU's atomic updates of the host's memory could undo the host's own.
IMPEL_EFFECT_WITH(stand_at_gate, (impel_writable_span flags; int64_t patience; bool is_gpu;), (int64_t unused), {
  int32_t *is_open = &impel_at(int32_t, env.flags, unused);
  for (int64_t tries = 0; tries < env.patience; tries++)
    if (env.is_gpu ? *(volatile int32_t *)is_open : impel_atomic_add(is_open, 0)) return;
  impel_at(int32_t, env.flags, 1) = 1;
});

static gate make_gate(impel_queue *queue, int64_t milliseconds) {
  enum { GPU_TRIES = 1000, CPU_TRIES = 200000 }; // in about a millisecond
  const bool is_gpu = impel_queue_stream(queue) != NULL;
  const int64_t patience = !is_gpu ? milliseconds * CPU_TRIES : put_off_emulated_work() ? 1 : milliseconds * GPU_TRIES;
  const impel_range flags =
      owned(impel_alloc(place.kind == IMPEL_PLACE_HOST ? place : impel_pinned(), int32_t, FLAG_COUNT));
  gate made = {.queue = queue};
  OK(impel_host_pointer(&made.flags, flags));
  made.flags[IS_OPEN] = made.flags[WAS_FORCED] = 0;
  OK(impel_for_each(impel_bind(stand_at_gate, impel_writable_span_of(flags), patience, is_gpu), impel_iota(1),
                    .queue = queue));
  return made;
}

gate close_gate(impel_queue *queue) { return make_gate(queue, 5000); }
void dawdle(impel_queue *queue) { make_gate(queue, 3); }

impel_status open_gate(gate closed) {
  __atomic_store_n(&closed.flags[IS_OPEN], 1, __ATOMIC_RELAXED);
  const impel_status status = impel_queue_wait(closed.queue);
  EXPECT(!closed.flags[WAS_FORCED]);
  return status;
}

int64_t first_number(impel_range array) {
  int64_t number = -1;
  OK(impel_get(&number, array, 0));
  return number;
}

IMPEL_MAP_WITH(bool, is_multiple, (int32_t divisor;), (int32_t x), { return x % env.divisor == 0; });
IMPEL_MAP_WITH(int32_t, add, (int32_t addend;), (int32_t x), { return x + env.addend; });
IMPEL_MAP_WITH(int32_t, add_entry, (impel_span table; int32_t stride;), (int32_t x),
               { return x + impel_at(int32_t, env.table, x * env.stride); });

impel_function multiple_of(int32_t divisor) { return impel_bind(is_multiple, divisor); }
impel_function plus(int32_t addend) { return impel_bind(add, addend); }
impel_function plus_entry(impel_range table, int32_t stride) {
  return impel_bind(add_entry, impel_span_of(table), stride);
}
