// All that the upper layers need of a kind of device, beyond the engines of its back end.
#ifndef IMPEL_DEVICE_H
#define IMPEL_DEVICE_H

#include "engine.h"

// Which call it was. It lasts as long as the call's queue.
typedef struct call_origin {
  const char *name;
  impel_site site;
} call_origin;

// What came to light in a wait for a queue: a fault, or else `why`. Start it with late_begin.
typedef struct late_failure {
  const call_origin *culprit; // null if the wait itself failed
  fault fault;
  const char *fault_scene; // as in a `work`
  failure why;
} late_failure;

static inline void late_begin(late_failure *late) {
  late->culprit = NULL;
  late->fault.kind = FAULT_NONE;
  late->fault_scene = NULL;
  late->why.status = IMPEL_OK;
}

static inline bool late_is_ok(const late_failure *late) {
  return late->fault.kind == FAULT_NONE && late->why.status == IMPEL_OK;
}

// A queue on a device's stream. A position counts the queue's calls and marks, from 1.
typedef struct gpu_queue gpu_queue;

// The position of everything on the stream, the application's own work included.
#define WHOLE_STREAM UINT64_MAX

// One thread at a time uses a queue. The exceptions are `await`, `keep_mark`, and `follow` for its `other`.
typedef struct stream_table {
  // `handle` points to the application's stream, or is null for a new one.
  gpu_queue *(*open)(int device, void *const *handle, failure *why);
  void (*close)(gpu_queue *queue);
  void *(*handle)(const gpu_queue *queue);

  // A call lies between these two. The first gives the stream for its `work`, and says whether a graph captures it.
  // The second gives the call's position, or 0 if it left nothing on the stream to run.
  struct queued_stream *(*begin)(gpu_queue *queue, const call_origin *call, bool *is_captured, failure *why);
  uint64_t (*end)(gpu_queue *queue, struct queued_stream *call, failure *why);

  // Whether the job can run with no help from the host.
  bool (*can_enqueue)(const any_job *job);

  // Device memory that lasts until the call's work is done.
  void *(*scratch)(struct queued_stream *call, size_t bytes, failure *why);

  // Keeps the array at this address for as long as the graph that captures the call.
  bool (*keep_for_graph)(struct queued_stream *call, uintptr_t address, failure *why);

  // Names a call that follows raw pointers. It is blamed if the device meets a bad address.
  void (*suspect)(gpu_queue *queue, const call_origin *call);

  // Gives the position of the stream's end, or 0 on failure.
  uint64_t (*mark)(gpu_queue *queue, const struct queued_stream *call, failure *why);

  // Marks a position now, so that a later wait for it leaves out the work that is still to come.
  bool (*keep_mark)(gpu_queue *queue, uint64_t position, failure *why);

  // Puts the call's stream behind a position of another queue.
  bool (*follow)(struct queued_stream *call, gpu_queue *other, uint64_t position, failure *why);

  // Waits for a position, and finds any failure so far. Returns whether the work is over; only a capture prevents that.
  bool (*await)(gpu_queue *queue, uint64_t position, late_failure *late);

  // After a wait for all the queue's calls, this forgets the failure and hands scratch back.
  void (*refresh)(gpu_queue *queue);
} stream_table;

// What a driver knows about an address.
typedef struct allocation_extent {
  impel_place place;
  char *begin;
  size_t bytes;
} allocation_extent;

// Stands for memory in a rehearsal, where nothing is read or written.
#define PRETENDED_MEMORY ((char *)(uintptr_t)SPARE_ALIGNMENT) // NOLINT(performance-no-int-to-ptr)

typedef struct device_table {
  // The back end for device, pinned and managed memory.
  const backend *engines;

  // Null if the devices have no streams. A queue on one of them is then a thread.
  const stream_table *streams;

  // Starts the driver. Returns 0 with `why` set if no device can be used.
  int (*count)(failure *why);

  // Whether Impel can run on a device below `count`.
  bool (*is_usable)(int device, failure *why);

  // Whether a usable device's kernels can follow pointers into ordinary host memory.
  bool (*reaches_pageable_memory)(int device);

  // How much a usable device could still allocate, blocks kept for reuse included. SIZE_MAX if that is unknown.
  size_t (*spare_bytes)(int device);

  // Brings managed memory to the host or to a device, ahead of the work on it. Null if such memory never moves.
  bool (*prefetch)(struct work *work, impel_place processor, const allocation_extent *managed);

  // The next three are null if the host and the devices share pinned and managed memory with no conditions.

  // Comes before the host touches such memory. It waits for the application's default stream, as work on a device does.
  bool (*await_host_access)(impel_place memory, failure *why);

  // Whether the host may touch managed memory while a kernel runs.
  bool (*shares_managed_memory)(int device);

  // The address by which a usable device reaches pinned memory. Null on failure.
  char *(*address_of_pinned)(int device, char *address, failure *why);

  // These three are null if the devices compile nothing. `rehearse` finds a job's kernels without running it. It
  // records them if the process `is_recording`. Otherwise it lists them in the work, and `load_rehearsed` loads them
  // side by side.
  bool (*is_recording)(void);
  bool (*rehearse)(struct work *work, const any_job *job, failure *why);
  void (*load_rehearsed)(struct work *work);

  // The rest is for real GPUs only, and is asked of them whatever devices are in use.

  // Names the life of the context that holds a place's memory. A reset of the device destroys that memory, and begins
  // a new era. It is never 0, and it stays the same if the driver cannot tell.
  uint64_t (*era)(impel_place place);

  // Finds the allocation that holds `address`. It never starts the driver, and without one it takes nanoseconds.
  bool (*find_allocation)(const void *address, allocation_extent *found);

  // Corrects an allocation that was found, for a range of `bytes` at `address`. The driver's allocation may be a
  // reservation of addresses that is only partly mapped, or the registered part of a larger buffer on the host.
  void (*fit_allocation)(const char *address, size_t bytes, allocation_extent *found);

  // Says that the array that starts here is about to be freed or to change its size.
  void (*forget_array)(const void *begin);

  // Compiles a function for a compute capability. It needs no driver.
  bool (*compile_function)(const user_function *function, int compute_capability, failure *why);
} device_table;

extern const device_table gpu_devices;

// These run the CPU's engines, on memory that is limited and sealed as a GPU's is.
extern const device_table simulated_devices;

#endif
