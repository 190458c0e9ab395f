// The grid that is running, as the scheduler, the barriers and the memory checks share it.
#ifndef IMPEL_EMULATOR_STATE_H
#define IMPEL_EMULATOR_STATE_H

#include "machine/fiber.h"
#include "machine/grid.h"

#include <stdint.h>

// A block counts its barriers of both kinds, and that count is its time. It goes on from one block to the next.
typedef uint32_t block_time;

typedef struct thread {
  fiber fiber;
  emulated_index index;
  uint16_t number;
  int copy_count;
  block_time warp_synced; // when its latest __syncwarp ended

  // The warp operation that it waits in.
  emulated_warp_operation operation;
  uint32_t mask, source;
  uint64_t value, result;
} thread;

// Sets of lanes. A live lane that is neither ready nor meeting waits at the block's barrier.
typedef struct warp {
  uint32_t live, ready, meeting;
} warp;

// The latest read and write of one byte of shared memory.
typedef struct byte_history {
  block_time read_at, written_at;
  uint16_t reader, writer;
} byte_history;

enum { MOST_STARTED_COPIES = 256 }; // of one thread

typedef struct started_copy {
  void *to;
  const void *from;
  size_t bytes;
} started_copy;

// Only the pages that are touched take memory.
typedef struct block {
  emulated_index index;
  int live_threads;
  bool is_stalled; // its latest turn made no progress

  int arrivals, votes, final_votes;
  const void *barrier_site;
  block_time now, barrier_ended;

  warp warps[MOST_BLOCK_THREADS / WARP_SIZE];
  thread threads[MOST_BLOCK_THREADS];
  started_copy copies[MOST_STARTED_COPIES][MOST_BLOCK_THREADS];

  _Alignas(4096) char dynamic_shared[DYNAMIC_SHARED_SPACE];
  char parked_shared[STATIC_SHARED_SPACE]; // its __shared__ variables while another block runs
  byte_history dynamic_history[DYNAMIC_SHARED_SPACE], static_history[STATIC_SHARED_SPACE];

  // A thread that outgrows its stack is stopped at its next checked access to it.
  _Alignas(16) char stacks[MOST_BLOCK_THREADS][FIBER_STACK_BYTES];
} block;

typedef struct machine_state {
  launch job;
  block *block;
  thread *thread;    // null between grids
  const char *stack; // the thread's
  int warp_count;
  int turn_left;      // memory accesses until another block gets a turn
  bool made_progress; // in this turn a thread wrote to memory, reached a barrier or exited
  bool checks_races;
  outcome outcome;
} machine_state;

extern machine_state machine;

static inline warp *running_warp(void) { return &machine.block->warps[machine.thread->number / WARP_SIZE]; }
static inline uint32_t running_lane_bit(void) { return 1u << machine.thread->number % WARP_SIZE; }

// Hands the processor to the scheduler, which resumes the thread some time after it is ready.
void thread_pause(void);

// The same, and the block's turn ends.
void thread_end_turn(void);

// Ends the grid, and says what the running thread did wrong.
__attribute__((format(printf, 2, 3), noreturn)) void thread_fail(outcome kind, const char *format, ...);

// Lets go whoever waited only for the running thread, which is exiting.
void meetings_leave(void);

// Forgets which allocations the previous grid could reach.
void access_start_grid(void);

#endif
