// What the host and every kernel agree on. Both compile this file, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_PROTOCOL_H
#define IMPEL_GPU_KERNELS_PROTOCOL_H

#include "core/fault.h"

enum {
  WARP = 32,
  MAX_SMALL_BYTES = 64, // larger elements stay out of registers and shared memory
  MAILBOX_RESULT_WORDS = 32,
};

// The progress of a kernel that uses phases.cuh, which leaves it zero.
typedef struct phase_state {
  unsigned long long current;
  unsigned drawn_tasks, done_tasks;
} phase_state;

// A kernel that the host does not wait for, by two of the host's addresses.
typedef struct kernel_name {
  const void *origin, *module;
} kernel_name;

// The rest of what is known about a fault that a user's function met.
typedef struct fault_report {
  unsigned long long launch, latest_launch; // the first and the last program that met any
  unsigned long long count;                 // in the first
  unsigned long long precedence; // the complement of the lowest element's position; of 2^63 for an operator or an order
  unsigned long long refusals;   // by the host
  unsigned long long access;     // of a FAULT_POINTER; see pack_access
  unsigned statement, lock;
} fault_report;

// Device memory that a stream keeps between kernels. It starts as zeroes.
typedef struct stream_state {
  unsigned long long ticket;   // the next tile in the low half, and the generation in the high half
  unsigned long long finished; // how many blocks are done; the last one zeroes it
  unsigned long long best;     // a kernel's own, which it leaves zero
  phase_state phases;
  fault first_fault;
  fault_report report;
  unsigned long long faulted_call; // the latest that met any
  kernel_name suspect;             // the latest one that began before there was a fault
} stream_state;

// Pinned memory through which a stream's kernels answer the host.
typedef struct mailbox {
  unsigned long long result[MAILBOX_RESULT_WORDS];
  fault first_fault;
  unsigned long long signal;
} mailbox;

// The start of every kernel's first parameter. The words of its views and functions follow.
typedef struct launch_header {
  stream_state *state;
  mailbox *mail;
  unsigned long long *board; // for look-back
  unsigned long long signal; // what the last block posts when all is written, or 0 if the host does not poll
  unsigned long long call;   // numbers the calls of a queue or a graph, from 1
  kernel_name name;          // all null if the host waits
} launch_header;

// Look-back folds tiles in groups of a warp. Each tile and each group has a slot, with a word for each 4 bytes of
// carry.
enum { SLOT_ALIGNMENT_WORDS = 4 };
#define SLOT_WORDS(carry_bytes) \
  (((carry_bytes) + 4 * SLOT_ALIGNMENT_WORDS - 1) / (4 * SLOT_ALIGNMENT_WORDS) * SLOT_ALIGNMENT_WORDS)

#endif
