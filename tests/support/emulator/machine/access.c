// Sees every load and store of a kernel before it happens: it checks the address, looks for races in shared memory,
// and ends the block's turn when that is used up.
//
// The compiler makes these calls for its address and alignment sanitizers, and the linker's --wrap sends them here.
#include "machine/memory.h"
#include "machine/state.h"

#include <string.h>

typedef enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC_READ, ACCESS_ATOMIC_WRITE } access_kind;

typedef struct extent {
  const char *begin;
  size_t bytes;
} extent;

enum { RECENT_EXTENTS = 8 };
static extent recent[RECENT_EXTENTS]; // global memory that this grid was found to reach
static unsigned next_recent;

static bool is_touched[MOST_SHARED_VARIABLES + 1];
static size_t shared_bytes_in_use;

void access_start_grid(void) {
  memset(recent, 0, sizeof recent);
  memset(is_touched, 0, sizeof is_touched);
  shared_bytes_in_use = machine.job.dynamic_shared;
}

static bool is_write(access_kind kind) { return kind == ACCESS_WRITE || kind == ACCESS_ATOMIC_WRITE; }
static const char *verb(access_kind kind) { return is_write(kind) ? "writes" : "reads"; }

static size_t offset_in(const void *begin, const void *address) { return (uintptr_t)address - (uintptr_t)begin; }

static bool holds(extent memory, const void *address, size_t bytes) {
  const size_t offset = offset_in(memory.begin, address);
  return offset < memory.bytes && bytes <= memory.bytes - offset;
}

// Whether a barrier lies between another thread's access and now.
static bool is_ordered(uint16_t other, block_time when) {
  const thread *self = machine.thread;
  return when < machine.block->barrier_ended || other == self->number ||
         (other / WARP_SIZE == self->number / WARP_SIZE && when < self->warp_synced);
}

__attribute__((noreturn)) static void report_race(access_kind kind, uint16_t other, const char *deed) {
  thread_fail(OUTCOME_FAILED, "%s shared memory that thread %d %s, with no barrier between: a race.", verb(kind), other,
              deed);
}

// Two plain writes do not count as a race, since threads often set one flag to the same value. Atomics leave no
// history, since threads may use them to order their other accesses.
static void check_race(byte_history *history, size_t bytes, access_kind kind) {
  const uint16_t self = machine.thread->number;
  const block_time now = machine.block->now;
  for (byte_history *byte = history; byte < history + bytes; byte++) {
    if (kind != ACCESS_WRITE && !is_ordered(byte->writer, byte->written_at)) report_race(kind, byte->writer, "wrote");
    if (is_write(kind) && !is_ordered(byte->reader, byte->read_at)) report_race(kind, byte->reader, "read");
    if (kind == ACCESS_READ) {
      byte->reader = self;
      byte->read_at = now;
    } else if (kind == ACCESS_WRITE) {
      byte->writer = self;
      byte->written_at = now;
    }
  }
}

static void touch_variable(const module *code, int variable) {
  is_touched[variable] = true;
  shared_bytes_in_use += code->variable_bytes[variable];
  if (shared_bytes_in_use > machine.job.most_shared_bytes)
    thread_fail(OUTCOME_FAILED, "brings the block's shared memory to %zu bytes, and the device has %zu.",
                shared_bytes_in_use, machine.job.most_shared_bytes);
}

// Null if the address is not in shared memory.
static byte_history *check_shared(const void *address, size_t bytes, access_kind kind) {
  const module *code = machine.job.code->module;
  size_t offset = offset_in(code->shared, address);
  if (offset < STATIC_SHARED_SPACE) {
    const int variable = code->variable_at[offset];
    if (!variable || bytes > STATIC_SHARED_SPACE - offset || code->variable_at[offset + bytes - 1] != variable)
      thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s %zu bytes outside a __shared__ variable.", verb(kind), bytes);
    if (!is_touched[variable]) touch_variable(code, variable);
    return &machine.block->static_history[offset];
  }
  offset = offset_in(machine.block->dynamic_shared, address);
  if (offset >= DYNAMIC_SHARED_SPACE) return NULL;
  if (!holds((extent){machine.block->dynamic_shared, machine.job.dynamic_shared}, address, bytes))
    thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s %zu bytes at offset %zu of %zu bytes of dynamic shared memory.",
                verb(kind), bytes, offset, machine.job.dynamic_shared);
  return &machine.block->dynamic_history[offset];
}

static extent find_global(const void *address, size_t bytes, access_kind kind) {
  const module *code = module_at(address);
  const extent image = code ? (extent){code->image_begin, offset_in(code->image_begin, code->image_end)} : (extent){0};
  const extent registers = {(const char *)&emulated_now, sizeof emulated_now};
  if (holds(image, address, bytes)) return image;
  if (holds(registers, address, bytes)) return registers;

  if (machine.job.reaches_pageable_memory && !memory_find(address)) return (extent){address, bytes};

  allocation *below = memory_find_below(address);
  if (!below) thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s %zu bytes at %p, in no allocation.", verb(kind), bytes, address);
  const extent found = {below->begin, below->bytes};
  if (!holds(found, address, bytes))
    thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s %zu bytes at %p, which is offset %zu from an allocation of %zu bytes.",
                verb(kind), bytes, address, offset_in(found.begin, address), found.bytes);
  if (below->kind == MEMORY_DEVICE && below->device != machine.job.device)
    thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s memory of device %d from device %d.", verb(kind), below->device,
                machine.job.device);
  if (below->device_address)
    thread_fail(OUTCOME_ILLEGAL_ADDRESS, "%s registered memory at the host's address, %p.", verb(kind), address);
  memory_open(below);
  return found;
}

static void check_global(const void *address, size_t bytes, access_kind kind) {
  for (int i = 0; i < RECENT_EXTENTS; i++)
    if (holds(recent[i], address, bytes)) return;
  recent[next_recent++ % RECENT_EXTENTS] = find_global(address, bytes, kind);
}

__attribute__((noinline)) static void check_beyond_stack(const void *address, size_t bytes, access_kind kind) {
  if (!machine.thread) return; // a module is loading
  if (--machine.turn_left <= 0) thread_end_turn();
  machine.made_progress |= is_write(kind);
  byte_history *history = check_shared(address, bytes, kind);
  if (!history)
    check_global(address, bytes, kind);
  else if (machine.checks_races)
    check_race(history, bytes, kind);
}

static void check_access(const void *address, size_t bytes, access_kind kind) {
  if (offset_in(machine.stack, address) >= FIBER_STACK_BYTES && bytes > 0) check_beyond_stack(address, bytes, kind);
}

#define WRAPPER(Result, name, wrapped, ...)                     \
  EXPORTED Result name(__VA_ARGS__) __asm__("__wrap_" wrapped); \
  Result name(__VA_ARGS__)

#define CHECKS_OF_SIZE(size)                                                          \
  WRAPPER(void, check_load_##size, "__asan_load" #size "_noabort", void *address) {   \
    check_access(address, size, ACCESS_READ);                                         \
  }                                                                                   \
  WRAPPER(void, check_store_##size, "__asan_store" #size "_noabort", void *address) { \
    check_access(address, size, ACCESS_WRITE);                                        \
  }
CHECKS_OF_SIZE(1)
CHECKS_OF_SIZE(2)
CHECKS_OF_SIZE(4)
CHECKS_OF_SIZE(8)
CHECKS_OF_SIZE(16)

WRAPPER(void, check_load, "__asan_loadN_noabort", void *address, size_t bytes) {
  check_access(address, bytes, ACCESS_READ);
}

WRAPPER(void, check_store, "__asan_storeN_noabort", void *address, size_t bytes) {
  check_access(address, bytes, ACCESS_WRITE);
}

WRAPPER(void *, checked_memcpy, "memcpy", void *to, const void *from, size_t bytes) {
  check_access(from, bytes, ACCESS_READ);
  check_access(to, bytes, ACCESS_WRITE);
  return memmove(to, from, bytes);
}

WRAPPER(void *, checked_memset, "memset", void *to, int value, size_t bytes) {
  check_access(to, bytes, ACCESS_WRITE);
  return memset(to, value, bytes);
}

WRAPPER(void, ignore_no_return, "__asan_handle_no_return", void) {}
WRAPPER(void, ignore_start_of_initialisers, "__asan_before_dynamic_init", void) {}
WRAPPER(void, ignore_end_of_initialisers, "__asan_after_dynamic_init", void) {}

// What the alignment sanitizer says about a site.
typedef struct mismatch {
  const char *file;
  uint32_t line, column;
  const void *type;
  uint8_t alignment_bits, check;
} mismatch;

WRAPPER(void, report_misalignment, "__ubsan_handle_type_mismatch_v1", const mismatch *site, void *address) {
  thread_fail(OUTCOME_MISALIGNED_ADDRESS, "uses %p, which is not aligned to %d bytes, at %s:%u.", address,
              1 << site->alignment_bits, site->file, site->line);
}

void emulated_begin_atomic(const volatile void *address, unsigned long bytes, int writes) {
  if ((uintptr_t)address % bytes != 0)
    thread_fail(OUTCOME_MISALIGNED_ADDRESS, "makes a misaligned atomic access of %lu bytes.", bytes);
  check_access((const void *)address, bytes, writes ? ACCESS_ATOMIC_WRITE : ACCESS_ATOMIC_READ);
}

// Until the thread waits for it, the target of a copy holds poison.
void emulated_start_copy(void *shared, const void *global, unsigned long bytes) {
  if (((uintptr_t)shared | (uintptr_t)global) % bytes != 0)
    thread_fail(OUTCOME_MISALIGNED_ADDRESS, "starts a misaligned copy of %lu bytes.", bytes);
  if (machine.thread->copy_count == MOST_STARTED_COPIES) emulated_await_copies();
  check_access(global, bytes, ACCESS_READ);
  checked_memset(shared, POISON, bytes);
  machine.block->copies[machine.thread->copy_count++][machine.thread->number] = (started_copy){shared, global, bytes};
}

void emulated_await_copies(void) {
  for (int i = 0; i < machine.thread->copy_count; i++) {
    const started_copy *copy = &machine.block->copies[i][machine.thread->number];
    checked_memcpy(copy->to, copy->from, copy->bytes);
  }
  machine.thread->copy_count = 0;
}
