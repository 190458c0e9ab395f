// Memory that the application got from CUDA by itself, and the last thing that can go wrong with it.
#include "arrays.h"

#include <dlfcn.h>

#define DRIVER(name, ...) (__extension__(int (*)(__VA_ARGS__)) dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

TEST(the_driver_knows_the_place_and_the_length) {
  void *context, *current;
  uint32_t *memory;
  EXPECT(DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0) == 0 &&
         DRIVER("cuCtxPushCurrent_v2", void *)(context) == 0);
  EXPECT(DRIVER("cuMemAlloc_v2", uint32_t **, size_t)(&memory, 1024 * sizeof *memory) == 0);
  EXPECT(DRIVER("cuCtxPopCurrent_v2", void **)(&current) == 0);

  uint32_t sum;
  EXPECT(impel_place_of(impel_wrap(uint32_t, memory, 1024)).kind == IMPEL_PLACE_DEVICE);
  OK(impel_fill(impel_wrap(uint32_t, memory, 1024), 3));
  REFUSED(impel_reduce(&sum, impel_wrap(uint32_t, memory, 2048)), BOUNDS, "has 2048", "device 0 has room for 1024");
  REFUSED(impel_reduce(&sum, impel_wrap(uint32_t, memory + 24, 1024)), BOUNDS, "room for 1000");
  OK(impel_reduce(&sum, impel_wrap(uint32_t, memory, 1024)));
  EXPECT_EQ(sum, 3072);
  // The thread had no current context, so there is none to pop.
  EXPECT(DRIVER("cuCtxPopCurrent_v2", void **)(&current) != 0);
}

IMPEL_MAP(int32_t, follow, (uint64_t address), { return *(const int32_t *)address; });

// This loses the CUDA context, so it is the last test here.
TEST(an_illegal_address_names_the_call_and_the_function) {
  const int32_t *on_host = HOST(int32_t, 1);
  const impel_range addresses = LIST(uint64_t, (uintptr_t)on_host);
  REFUSED(impel_transform(ROOM(int32_t, 1), follow, addresses), ACCESS, "host heap memory");
  REFUSED(impel_transform(ROOM(int32_t, 1), follow, addresses, .check = IMPEL_CHECK_UNGUARDED), DEVICE,
          "foreign_memory.c", "impel_transform", "`follow`", "Rerun with guards");
  int total;
  OK(impel_reduce(&total, impel_iota(4)));
  EXPECT_EQ(total, 6);
}
