// What a test can ask of the emulator beside CUDA's own calls.
#ifndef IMPEL_EMULATOR_CONTROL_H
#define IMPEL_EMULATOR_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(default)

// Makes the `count`th call from now to the driver or NVRTC fail, and if it `lasts`, every later call of that function.
// 0 calls that off.
void emulator_fail_call(long count, bool lasts);

// The name of the call that was made to fail, or null if its turn has not come.
const char *emulator_failed_call(void);

// Whether all work on streams is put off until something waits for it, and not only some.
void emulator_put_off_work(bool all);

// What the process holds of the driver and NVRTC, and what it has asked of them.
typedef struct emulator_census {
  size_t memory_bytes; // device, managed and pinned
  long streams, modules, programs;
  long pushed_contexts; // on the calling thread
  long compiles;
  long waits;        // of the host, for a stream or an event
  size_t peer_bytes; // copied from device to device without passing the host
  size_t prefetched_bytes;
  int prefetch_target; // the latest one: a device, or -1 for the host
} emulator_census;
emulator_census emulator_take_census(void);

// What cudaDeviceReset does.
int cuDevicePrimaryCtxReset_v2(int device);

#pragma GCC visibility pop

#endif
