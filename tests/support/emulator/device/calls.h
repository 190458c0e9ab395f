// What a compiled kernel asks of the machine that runs it. Both sides include this, and kernels have no other headers.
#ifndef IMPEL_EMULATOR_CALLS_H
#define IMPEL_EMULATOR_CALLS_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct emulated_index {
  unsigned x, y, z;
} emulated_index;

// The special registers of the thread that is running.
typedef struct emulated_registers {
  emulated_index thread, block, block_size, grid_size;
} emulated_registers;
extern emulated_registers emulated_now;

// A module's initialisers make these calls while it loads.
int emulated_declare_architecture(int compute_capability, const void *image_begin, const void *image_end);
int emulated_declare_kernel(const char *name, void (*run)(void **arguments), const unsigned long *parameter_bytes,
                            int most_threads);
void *emulated_declare_shared(unsigned long bytes, unsigned long alignment);

typedef enum emulated_warp_operation {
  WARP_SYNC,
  WARP_SHUFFLE, // takes the value of lane `source`
  WARP_BALLOT,
  WARP_MATCH,
  WARP_ADD,
  WARP_MIN, // of signed 64-bit values
  WARP_MAX,
  WARP_AND,
  WARP_OR,
  WARP_XOR,
} emulated_warp_operation;

// Waits for every lane in `mask` that has not exited, and returns this lane's result.
unsigned long long emulated_meet_warp(emulated_warp_operation operation, unsigned mask, unsigned long long value,
                                      unsigned source);

// Waits for every thread of the block that has not exited, and returns how many voted.
int emulated_meet_block(int vote);

unsigned emulated_lane(void);

// What stands for an `extern __shared__` array.
void *emulated_dynamic_shared_memory(void);

// Checks the address of an atomic operation. No other thread runs between this and the operation.
void emulated_begin_atomic(const volatile void *address, unsigned long bytes, int writes);

// What stands for cp.async and the wait for it.
void emulated_start_copy(void *shared, const void *global, unsigned long bytes);
void emulated_await_copies(void);

// Lets another block run: always, or now and then.
void emulated_pause(void);
void emulated_fence(void);

// The same for a thread that waits for the host, which is no deadlock.
void emulated_pause_for_host(void);

// Whether the address is on the running thread's stack.
int emulated_is_local(const void *address);

__attribute__((noreturn)) void emulated_trap(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
